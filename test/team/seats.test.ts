import { rmSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { openState } from "../../src/records/state.ts";
import { startNextTask } from "../../src/tasks/lifecycle.ts";
import { describeIdentity } from "../../src/team/identity.ts";
import { AS_AGENT } from "../support/evaluator.ts";
import { createProject } from "../support/sandbox.ts";

test("of the seats that race for a task, one wins", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Fix login");
  const seats = ["a", "b", "c", "d", "e", "f"];
  const results = await Promise.all(seats.map((seat) => project.run("--seat", seat, "task", "start", id)));
  const winners = seats.filter((_, index) => results[index].code === 0);
  expect(winners).toEqual([(await project.json("task", "show", id)).seat]);
  expect(results.filter(({ stderr }) => stderr.includes(`held by the seat ${winners[0]}`))).toHaveLength(5);
});

test("a hold lasts while its seat is active, and comes back when it falls silent", async () => {
  const project = await createProject();
  const held = (extra) => `---\nstatus: doing\nseat: api\nchanged: 2020-01-01T00:00:00Z\n${extra}---\n# Old\n`;
  project.write({ ".agentstate/tasks/old.md": held(""), ".agentstate/tasks/mail.md": held("once: true\n") });
  await project.ok("--seat", "api", "next", "Carry on");
  expect(await project.json("task", "ready")).toEqual([]);
  expect((await project.run("--seat", "ui", "task", "start", "old")).code).toBe(1);

  utimesSync(`${project.dir}/.git/agentstate/seats/api.active`, 0, 0);
  expect(await project.json("task", "ready")).toMatchObject([{ id: "old" }]);
  expect(await project.json("status")).toMatchObject({ counts: { ready: 1 }, ready: [{ id: "old" }] });
  expect(await project.ok("brief")).toContain("Ready: «old Old»");
  expect(await project.json("--seat", "ui", "task", "start", "old")).toMatchObject({ seat: "ui", previousSeat: "api" });
  for (const seat of ["ui", "api"]) expect((await project.run("--seat", seat, "task", "start", "mail")).code).toBe(1);
});

test("whoever takes a dead seat's task is briefed with its handoff, and can restore its snapshot", async () => {
  const project = await createProject();
  project.write({ ".agentstate/tasks/login.md": "# Login\n" });
  await project.ok("--seat", "api", "task", "start", "login");
  project.write({ "half.txt": "unfinished\n" });
  const { id } = await project.json(
    "--seat",
    "api",
    "handoff",
    "--did",
    "Built the router",
    "--next",
    "Finish half.txt with rate limits",
  );
  project.write({
    ".agentstate/tasks/login.md": project
      .read(".agentstate/tasks/login.md")
      .replace(/changed: .*/, "changed: 2020-01-01T00:00:00Z"),
  });
  utimesSync(`${project.dir}/.git/agentstate/seats/api.active`, 0, 0);
  rmSync(`${project.dir}/half.txt`);

  expect(await project.ok("--seat", "ui", "brief")).not.toContain("Built the router");
  await project.ok("--seat", "ui", "task", "take");
  const briefing = await project.ok("--seat", "ui", "brief");
  for (const text of ["Built the router", "rate limits", "The seat «api» left it", `agentstate restore ${id} --code`])
    expect(briefing).toContain(text);
  await project.ok("restore", id, "--code");
  expect(project.read("half.txt")).toBe("unfinished\n");
});

test("a seat takes its queue first, and leaves other queues alone", async () => {
  const project = await createProject();
  await project.ok("seats", "add", "api", "--role", "Owns the server");
  const urgent = await project.json("task", "add", "Urgent", "--priority", "0");
  const queued = await project.json("task", "add", "Queued", "--check", "true");
  expect((await project.run("task", "assign", queued.id, "apu")).stderr).toContain("The seats are api");
  await project.ok("task", "assign", queued.id, "api");
  expect(await project.json("seats")).toMatchObject([{ name: "api", queue: [{ id: queued.id }] }]);
  expect((await project.run("--seat", "ui", "task", "start", queued.id)).stderr).toContain("queue of the seat api");

  const next = async (seat) => (await startNextTask(await openState(project.dir, { seat })))?.id;
  expect([await next("api"), await next("api"), await next("ui"), await next("docs")]).toEqual([
    queued.id,
    queued.id,
    urgent.id,
    undefined,
  ]);

  await project.ok("task", "done", queued.id);
  const copy = await project.json("task", "show", (await project.json("task", "repeat", queued.id)).id);
  expect(copy).toMatchObject({ status: "todo", title: "Queued", assignee: "api", criteria: [{ text: "true" }] });
  expect(copy.id).not.toBe(queued.id);
  expect(copy.seat).toBeUndefined();
});

test("a removed seat keeps no task, not even one that comes back later", async () => {
  const project = await createProject({ init: ["--agent", "none"] });
  const task = (status) => `---\nstatus: ${status}\nassignee: api\n---\n# Serve\n`;
  project.write(Object.fromEntries(["todo", "blocked", "done"].map((id) => [`.agentstate/tasks/${id}.md`, task(id)])));
  await project.ok("seats", "add", "api");

  await project.ok("seats", "remove", "api");

  await project.ok("answer", "blocked", "Go on");
  const copy = await project.json("task", "repeat", "done");
  for (const id of ["todo", "blocked", copy.id]) await project.ok("task", "start", id);
});

test("an unnamed session is told to pick a seat, and its choice holds for it alone", async () => {
  const project = await createProject();
  await project.ok("seats", "add", "api", "--role", "Owns the server");
  const identity = async (session) => describeIdentity(await openState(project.dir, { session, byAgent: true }));
  expect(await identity("s-one")).toContain("seats take NAME --session s-one");
  await project.ok("seats", "take", "api", "--session", "s-one");
  expect(await identity("s-one")).toBe("You are the seat api. Its role: «Owns the server»");
  expect(await identity("s-two")).toContain("seats take");

  const session = { env: { CLAUDE_CODE_SESSION_ID: "abc" } };
  await project.ok("seats", "take", "api", session);
  await project.ok("seats", "status", "Halfway", session);
  expect(await project.json("seats")).toMatchObject([{ name: "api", status: "Halfway" }]);
});

test("a once task that has begun stays so through edits of its file, until the person lifts it", async () => {
  const project = await createProject({ init: ["--agent", "none"] });
  const { id } = await project.json("task", "add", "Send the issue", "--once");
  await project.ok("task", "start", id, AS_AGENT);

  project.write({ [`.agentstate/tasks/${id}.md`]: "# Send the issue\r\n" });

  expect((await project.run("task", "start", id, AS_AGENT)).stderr).toContain("must happen only once");
  expect((await project.run("task", "edit", id, "--no-once", AS_AGENT)).stderr).toContain("Only the person");
  expect(await project.json("task", "edit", id, "--priority", "1")).toMatchObject({ status: "blocked", once: true });
  await project.ok("task", "edit", id, "--no-once");
  await project.ok("task", "start", id, AS_AGENT);
});
