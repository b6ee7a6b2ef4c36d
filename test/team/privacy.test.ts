import { chmodSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hookedMarker } from "../../src/setup/launcher-files.ts";
import { locate } from "../../src/store/location.ts";
import { findMergeBase } from "../../src/team/sync/merge-base.ts";
import { playSession } from "../continuity/support.ts";
import { createProject } from "../support/sandbox.ts";
import { createClones, syncAll } from "./clones.ts";
import { objectsIn, playPrivateWork } from "./private-work.ts";

test("no private text reaches a remote, a teammate or the shared page, and all shared text does", () =>
  playPrivateWork({ seed: Number(process.env.PRIVACY_SEED ?? 1), rounds: 1 }));

test("the first sync says what it sends, and a private remote carries the rest between one person's machines", async () => {
  const { 0: desk, 1: laptop, remote, sandbox } = await createClones();
  const own = join(sandbox.root, "own.git");
  await desk.git("init", "-q", "--bare", own);
  const session = playSession(desk, "one");
  await session.prompt("Zebrafinch is leaving");
  await session.end();
  await desk.ok("note", "add", "Salary talk", "--personal");
  const { id } = await desk.json("task", "add", "Shared task");

  expect(await desk.ok("sync", "--private-remote", own)).toMatch(/1 session.*gets your prompts and personal notes/s);
  expect(await laptop.ok("sync", "--private-remote", own)).not.toContain("Conflict");
  expect(await laptop.ok("note", "list")).toContain("Salary talk");
  expect(laptop.read(`.agentstate/sessions/${session.id}.md`)).toContain("Zebrafinch");
  await laptop.ok("task", "edit", id, "--title", "Renamed task");
  const results = await syncAll(laptop, desk, laptop, desk);
  expect(results.flatMap(({ conflicts, privateSync }) => [...conflicts, ...privateSync.conflicts])).toEqual([]);
  expect(results.at(-1)).toMatchObject({ sent: false, privateSync: { sent: false } });
  expect(await objectsIn(desk, remote)).toMatch(/^(?!.*(?:Zebrafinch|Salary)).*Renamed task/s);

  await desk.git("init", "-q", "--bare", "../new.git");
  const told = await desk.ok("sync", "--remote", "../new.git");
  expect(told).toMatch(/can read these, with their history: .*1 task.*\n.*Only on this machine: 1 note, 1 session\./);
  expect(await desk.ok("sync")).not.toContain("can read these");
});

test("two common ancestors are merged into one base, so that the changes of neither conflict", async () => {
  const project = await createProject();
  const commit = (...args) => project.stateGit("commit-tree", "-m", "Merge", ...args);
  const start = await project.stateGit("rev-parse", "HEAD");
  const sides = [];
  for (const name of ["one", "two"]) {
    await project.stateGit("reset", "-q", "--hard", start);
    project.write({ [`.agentstate/notes/${name}.md`]: `# ${name}\n` });
    await project.stateGit("add", "notes");
    await project.stateGit("commit", "-qm", name);
    sides.push(await project.stateGit("rev-parse", "HEAD"));
  }
  const [ours, theirs] = await Promise.all(
    [sides, sides.toReversed()].map(([a, b]) => commit("-p", a, "-p", b, `${a}^{tree}`)),
  );

  const base = await findMergeBase(locate(project.dir), ours, theirs);

  expect(await project.stateGit("ls-tree", "-r", "--name-only", base, "notes")).toBe("notes/one.md\nnotes/two.md");
});

test("a change that went to a teammate and came back is listed and undone once, and personal notes survive that", async () => {
  const [a, b] = await createClones();
  const note = await a.json("note", "add", "Salary talk", "--personal");
  await a.ok("task", "add", "Mine");
  await syncAll(a, b);
  await b.ok("task", "add", "Theirs");
  await syncAll(b, a);

  const titles = (await a.json("log", "--kind", "change")).map(({ title }) => title);
  expect(titles.filter((title) => title.includes("Mine"))).toHaveLength(1);
  expect((await a.json("undo")).undone.subject).toContain("Mine");
  expect((await a.json("undo", "--dry-run")).undone.subject).toContain(note.id);
  await a.ok("note", "forget", note.id, "--purge");
  await syncAll(a, b);
  expect([await b.json("task", "list"), await b.json("review")]).toMatchObject([[{ title: "Theirs" }], []]);
  expect(await objectsIn(a, ".git/agentstate")).not.toContain("Salary");
});

test("purging a personal note does not bring back what was removed since the last sync", async () => {
  const [clone] = await createClones(1);
  const personal = await clone.json("note", "add", "Salary talk", "--personal");
  const shared = await clone.json("note", "add", "Staging is frozen");
  await clone.ok("sync");
  await clone.ok("note", "forget", shared.id);
  await clone.ok("note", "forget", personal.id, "--purge");
  expect(await clone.json("sync")).toMatchObject({ received: 0, sent: true });
  expect(await clone.json("note", "list")).toEqual([]);
});

test("other users cannot enter the state's folders, also where they once could or the folder was lost", async () => {
  const project = await createProject();
  const folders = [".agentstate", ".git/agentstate"].map((path) => join(project.dir, path));
  const openBits = () => folders.map((folder) => statSync(folder).mode & 0o077);
  expect(openBits()).toEqual([0, 0]);
  for (const folder of folders) chmodSync(folder, 0o755);
  await project.ok("task", "list");
  expect(openBits()).toEqual([0, 0]);
  await project.git("clean", "-qffdx");
  await project.ok("ui", "--html", "../page.html");
  expect(openBits()).toEqual([0, 0]);
  expect(readdirSync(join(folders[0], ".local")).join()).not.toContain("shared-copy");
});

test("where the first version has sent private files, they stay for their owners, and no more follow", async () => {
  const { 0: ann, 1: bob, remote } = await createClones();
  // That version pushed and pulled the state's own history.
  const pushAll = (clone) => clone.stateGit("push", "-q", remote, "HEAD:agentstate-state");
  const pullAll = (clone) => clone.stateGit("pull", "-q", "--no-rebase", remote, "agentstate-state");
  async function bobWrites(name) {
    const note = `---\npersonal: true\nseat: main\n---\n# Bob's ${name}\n`;
    bob.write({ [`.agentstate/notes/${name}.md`]: note, [`.agentstate/sessions/s-${name}.md`]: `# Bob's ${name}\n` });
    await bob.stateGit("add", "-A");
    await bob.stateGit("commit", "-qm", "Add files", "--author", "Bob <bob@example.com>");
  }
  await bobWrites("diary");
  await pushAll(bob);
  await pullAll(ann);
  const { id } = await ann.json("note", "add", "Ann's salary", "--personal");
  await pushAll(ann);
  await ann.stateGit("update-ref", "refs/agentstate/remote", "HEAD");
  writeFileSync(hookedMarker({ history: `${ann.dir}/.git/agentstate` }), "// An older version's launcher\n");

  expect(await ann.json("note", "list")).toMatchObject([{ id }]);
  expect(await ann.ok("note", "list", "--all")).toContain("Bob's diary");
  await ann.ok("note", "edit", id, "--body", "Ask for more");
  await ann.ok("task", "add", "Shared task");
  await pullAll(bob);
  await bobWrites("dreams");
  await pushAll(bob);
  await ann.ok("sync");
  await pullAll(bob);
  expect(await bob.stateGit("ls-files")).toMatch(/diary.*dreams.*s-diary.*s-dreams.*tasks\//s);
  expect(await ann.stateGit("ls-files")).not.toContain("dreams");
  expect(await objectsIn(ann, remote)).not.toContain("Ask for more");

  await ann.git("init", "-q", "--bare", "../new.git");
  await ann.ok("sync", "--remote", "../new.git");
  expect(await objectsIn(ann, "../new.git")).toMatch(/^(?!.*(?:salary|Bob's)).*Shared task/s);
});

test.for([
  ["the person", {}, "task take"],
  ["an agent", { CLAUDECODE: "1" }, "status"],
])("where a hold by %s makes the first push, the person is told once what it sent", async ([, env, teller]) => {
  const { 0: desk, sandbox } = await createClones(1);
  const other = join(sandbox.root, "other.git");
  await desk.git("init", "-q", "--bare", other);
  await desk.ok("config", "remote", other);
  await desk.ok("task", "add", "Shared task");

  const results = { "task take": await desk.run("task", "take", { env }), status: await desk.run("status") };

  for (const [command, { stderr }] of Object.entries(results))
    expect(/other\.git for the first time.*can read these.*1 task/s.test(stderr)).toBe(command === teller);
  expect((await desk.json("sync")).first).toBeUndefined();
});
