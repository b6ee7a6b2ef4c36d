import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { sweepFaults } from "../support/sweep.ts";

test("8 processes making 25 writes each lose none", { timeout: 280_000 }, async () => {
  const project = await createProject();
  const writer = async (name) => {
    for (let write = 0; write < 25; write++) await project.ok("task", "add", `${name} ${write}`);
  };

  await Promise.all([..."abcdefgh"].map(writer));

  expect(new Set((await project.json("task", "list")).map(({ title }) => title)).size).toBe(200);
  expect((await project.stateGit("log", "--grep=^Operation: task add", "--format=%h")).split("\n")).toHaveLength(200);
  expect(await project.sh("cd .agentstate && git fsck --no-dangling && git status --porcelain")).toMatchObject({
    code: 0,
    stdout: "",
    stderr: "",
  });
});

test("kill -9 at random moments, git included, leaves the old state or the new", async () => {
  const project = await createProject();
  const started = Date.now();
  await project.ok("task", "add", "Task 0");
  const usual = Date.now() - started;
  const acknowledged = ["Task 0"];

  for (let round = 1; round <= 20; round++) {
    const running = project.run("task", "add", `Task ${round}`, { detached: true });
    await Promise.race([running, sleep(usual * (0.3 + ((round * 0.618) % 0.8)))]);
    if (running.child.exitCode === null) process.kill(-running.child.pid, "SIGKILL");
    if ((await running).code === 0) acknowledged.push(`Task ${round}`);

    const tasks = await project.json("task", "list");
    expect(tasks.map(({ title }) => title)).toEqual(expect.arrayContaining(acknowledged));
    expect(project.read(".agentstate/PROGRESS.md")).toContain(
      tasks.length > 6 ? `and ${tasks.length - 6} more` : tasks.at(-1).id,
    );
  }
  await project.ok("task", "add", "Last");
  expect(await project.sh("cd .agentstate && git fsck --no-dangling && git status --porcelain")).toMatchObject({
    code: 0,
    stdout: "",
  });
});

test("a sample of the full fault sweep", async () => {
  const project = await createProject();
  const { injected, lost, wrong } = await sweepFaults(project, { args: ["task", "add", "New"] }, { sample: 8 });
  expect([...lost, ...wrong]).toEqual([]);
  expect(injected.length).toBeGreaterThan(4);
});
