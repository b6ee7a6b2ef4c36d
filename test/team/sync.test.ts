import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openState } from "../../src/records/state.ts";
import { takeNextTask } from "../../src/team/sync/claim.ts";
import { withSyncLock } from "../../src/team/sync/exchange.ts";
import { createProject } from "../support/sandbox.ts";
import { createClones, syncAll, treeOf } from "./clones.ts";

const TASK = ".agentstate/tasks/login.md";

test("edits to different parts of a record survive, a conflict waits in review, and a cycle is reported", async () => {
  const [a, b] = await createClones();
  a.write({
    [TASK]: "---\nlabels: [ui, old]\nticket: 012\n---\n# Login\n",
    ".agentstate/tasks/logout.md": "# Logout\n",
  });
  await syncAll(a, b);
  a.write({ [TASK]: "---\nlabels: [ui]\nticket: 012\npriority: 0\nafter: [logout]\n---\n# Login\n" });
  await b.ok("task", "edit", "login", "--title", "Sign in", "--priority", "1");
  await b.ok("task", "edit", "logout", "--after", "login");
  await Promise.all([a.ok("progress", "From a"), b.ok("progress", "From b")]);

  const [, merged] = await syncAll(a, b, a);
  expect(merged).toMatchObject({ conflicts: ["tasks/login.md"], cycle: expect.arrayContaining(["login", "logout"]) });
  expect(await treeOf(a)).toBe(await treeOf(b));
  expect(a.read(TASK)).toMatch(/labels: \[ui\]\nticket: 012\n.*# Sign in/s);
  for (const text of ["From a", "From b", "2 tasks waiting on others"])
    expect(a.read(".agentstate/PROGRESS.md")).toContain(text);

  const { priority } = await a.json("task", "show", "login");
  const [conflict] = await a.json("review");
  expect(conflict.detail).toContain(`Set aside:\n  priority: ${1 - priority}`);
  await a.ok("task", "edit", "login", "--body", "Written later");
  await a.ok("review", "approve", conflict.id);
  const [, last] = await syncAll(a, b);
  expect(await b.json("task", "show", "login")).toMatchObject({ priority: 1 - priority, body: "Written later" });
  expect([last.sent, await b.json("review"), await b.stateGit("status", "--porcelain")]).toEqual([false, [], ""]);
});

test("states that were started apart join, through a hidden ref in the project's own remote", async () => {
  const a = await createProject();
  const b = await createProject({ sandbox: a.sandbox, name: "other" });
  await a.git("clone", "-q", "--bare", ".", "../code.git");
  await Promise.all([a, b].map((clone) => clone.git("remote", "add", "origin", "../code.git")));
  await Promise.all([a, b].map((clone, index) => clone.ok("task", "add", `Task ${index}`)));
  await b.ok("config", "lease-minutes", "5");
  expect((await a.run("sync")).stderr).toContain("No remote is set");
  expect((await a.run("sync", "--remote", "origin", { env: { CLAUDECODE: "1" } })).stderr).toContain("Only the person");
  expect((await a.run("sync", "--remote", "https://me:secret@127.0.0.1/x")).stderr).toContain(
    "must not hold a password",
  );

  await a.ok("sync", "--remote", "origin");
  await b.ok("sync", "--remote", "../code.git");
  await a.ok("sync");
  expect(await a.json("task", "list")).toHaveLength(2);
  expect(a.read(".agentstate/config.yaml")).toContain("lease-minutes: 5");
  expect([await treeOf(a), await a.json("review")]).toEqual([await treeOf(b), []]);
  expect(await a.git("-C", "../code.git", "for-each-ref", "--format=%(refname)")).toBe(
    "refs/agentstate/state\nrefs/heads/main",
  );

  a.write({ "half.txt": "unfinished\n" });
  const { snapshots } = await a.json("sync", "--snapshots");
  expect((await b.json("sync")).snapshots).toBeUndefined();
  expect((await b.json("sync", "--snapshots")).snapshots.received).toEqual(snapshots.sent);
  await b.ok("restore", snapshots.sent[0]);
  expect([b.read("half.txt"), await b.git("rev-list", "--all", "--count")]).toEqual(["unfinished\n", "1"]);
});

test("one push carries the holds of all seats that wait, and each start is noted once, by its own seat", async () => {
  const { 0: clone, remote } = await createClones(1);
  const seats = ["ann", "bob", "cat"];
  clone.write(Object.fromEntries(seats.map((_, index) => [`.agentstate/tasks/job-${index}.md`, "# Job\n"])));
  await clone.git("-C", remote, "config", "core.logAllRefUpdates", "always");
  const states = await Promise.all(seats.map((seat) => openState(clone.dir, { seat })));
  const requests = join(states[0].history, "take-requests");
  const { taking } = await withSyncLock(
    states[0],
    async () => {
      const taking = Promise.all(states.map((state) => takeNextTask(state)));
      await expect.poll(() => existsSync(requests) && readdirSync(requests).length, { timeout: 60_000 }).toBe(3);
      return { taking };
    },
    {},
  );
  const taken = await taking;
  expect([taken.map(({ seat }) => seat), new Set(taken.map(({ id }) => id)).size]).toEqual([seats, 3]);
  expect(await clone.git("-C", remote, "rev-list", "-g", "--count", "agentstate-state")).toBe("1");
  expect(await clone.git("-C", remote, "grep", "-l", "status: doing", "agentstate-state")).toMatch(
    /job-0.*job-1.*job-2/s,
  );
  const noted = await clone.stateGit("log", "--format=%(trailers:key=Seat,valueonly)", "--", "frozen");
  expect([noted.split(/\s+/).sort(), readdirSync(requests)]).toEqual([seats, []]);
});

test("a hold on another machine lasts while syncs say that its seat is active", async () => {
  const [a, b] = await createClones();
  a.write({ [TASK]: "---\nstatus: doing\nseat: api\nchanged: 2020-01-01T00:00:00Z\n---\n# Login\n" });
  await syncAll(a, b);
  expect(await b.json("task", "ready")).toHaveLength(1);
  await a.ok("--seat", "api", "next", "Still here");
  await syncAll(a, b);
  expect((await b.run("--seat", "api", "task", "start", "login")).stderr).toContain("on another machine");
  expect(await b.ok("--seat", "api", "brief")).toContain("In progress: «login");
  expect(await b.ok("seats")).toContain("Doing on another machine: login");
});
