import { expect, test } from "vitest";
import { expectExit, processesIn, standIn, until } from "./support.ts";

const HANGS_ONCE = `if [ $N = 1 ]; then echo half > half.txt; setsid sleep 600 & touch $OUT/busy; sleep 600; else build; fi`;

test.each([
  ["stop --now", (project) => project.ok("stop", "--now"), 7],
  ["Ctrl-C", (_, child) => child.kill("SIGINT"), 7],
  ["kill -9", (_, child) => child.kill("SIGKILL"), null],
])("after %s no process is left, and the next run carries on with the work", async (_, end, code) => {
  const project = await standIn(HANGS_ONCE, { a: {} });
  const running = project.start();
  await project.reached("busy");

  await end(project, running.child);
  expectExit(await running, code);
  await until(() => processesIn(project.sandbox).length === 0);
  expect(await project.snapshotGit("for-each-ref")).not.toBe("");
  project.write({ "mine.txt": "Written between the runs.\n" });
  const output = expectExit(await project.start(), 0);

  expect(output).toContain(code ? "in 1 session," : "in 2 sessions");
  expect(await project.git("show", "--name-only", "--format=")).toBe("a.txt\nhalf.txt");
  expect(await project.git("status", "--porcelain")).toBe("?? mine.txt");
});

test("a detached run can be listed and steered, admits no second, and stops after its session", async () => {
  const project = await standIn("touch $OUT/$T; await go-$T; build", { a: {}, b: {}, c: {} });

  const { id } = JSON.parse(expectExit(await project.start("--detach", "--json"), 0));
  await project.reached("a");
  expect(await project.ok("run", "--list")).toContain("main: working a Make a");
  expect(await project.json("seats")).toMatchObject([{ run: "working", sessions: [{ status: "busy" }] }]);
  expect((await project.start()).stderr).toContain("A run is already going");
  await project.ok("steer", "Use tabs");
  project.signal("go-a");
  await project.reached("b");
  await project.ok("stop");
  await until(async () => (await project.json("run", "--list"))[0].workers[0].stopping);
  project.signal("go-b");
  await until(() => processesIn(project.sandbox).length === 0);

  expect(project.output("prompt-b-1")).toContain("> Use tabs");
  expect(await project.statuses()).toEqual({ a: "verified", b: "verified", c: "todo" });
  expect(project.read(`.agentstate/runs/${id}.md`)).toMatch(/status: stopped.*to main: Use tabs/s);
});
