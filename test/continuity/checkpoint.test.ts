import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject, inFolder, repoRoot } from "../support/sandbox.ts";
import { playSession, snapshotRefs, TOKEN } from "./support.ts";

const filesOf = async (project, ref) => (await project.json("snapshot", "show", ref)).files;

test("a checkpoint saves the uncommitted work, says what it left out, and changes nothing of the person's", async () => {
  const project = await createProject({ files: { "edited.js": "1", "gone.js": "1", ".gitignore": "build/\n" } });
  await project.ok("config", "snapshot-max-file-mb", "0.01");
  project.write({ "staged.js": "1", "edited.js": "2", "gone.js": null, "new dir/né.js": "1", "build/out.js": "1" });
  project.write({
    ".env": "A=1",
    "key.js": TOKEN,
    "big.bin": "x".repeat(20_000),
    ".agentstate/tasks/t.md": "# By hand\n",
  });
  await project.git("add", "staged.js");
  const look = async () => [
    await project.git("--no-optional-locks", "status", "--porcelain"),
    await project.git("log", "--all", "--oneline"),
    readFileSync(`${project.dir}/.git/index`),
  ];
  const before = await look();

  const { stdout } = await project.sh(`cd "new dir" && "${repoRoot}/scripts/commit-on-stop.sh"`);

  expect(await look()).toEqual(before);
  for (const said of [".env: may hold secrets", "key.js: holds a secret", "big.bin: too large", "build/"])
    expect(stdout).toContain(said);
  await project.ok("checkpoint");
  const [ref, ...others] = await snapshotRefs(project);
  expect(others).toEqual([]);
  expect(await project.json("snapshot", "show", ref)).toMatchObject({
    files: ["edited.js", "new dir/né.js", "staged.js"],
    deleted: ["gone.js"],
  });
  expect(await project.ok("snapshot", "show", ref, "edited.js")).toBe("2");
  expect(await project.stateGit("ls-files", "tasks")).toBe("tasks/t.md");
});

test("conflicts, links and nested repositories do not stop a snapshot", async () => {
  const project = await createProject();
  await project.git("checkout", "-qb", "other");
  await project.commit("Theirs", { "README.md": "theirs\n" });
  await project.git("checkout", "-q", "main");
  await project.commit("Ours", { "README.md": "ours\n" });
  await project.sh("git merge other; ln -s nowhere link; git init -q nested");

  const { snapshot } = await project.json("checkpoint");

  expect(await project.ok("snapshot", "show", snapshot.ref, "README.md")).toMatch(/ours\n=======\ntheirs/);
  expect(await filesOf(project, snapshot.ref)).toEqual(["README.md", "link"]);
  expect(await project.git("status", "--porcelain")).toContain("UU README.md");
});

test("a folder that was moved, with a link left in its place, does not stop a snapshot", async () => {
  const project = await createProject({ files: { "lib/a.js": "1" } });
  await project.sh("mv lib shared; ln -s shared lib");
  const { snapshot } = await project.json("checkpoint");
  expect(await filesOf(project, snapshot.ref)).toEqual(["lib", "shared/a.js"]);
});

test("it works before the first commit, beside a stale index lock", async () => {
  const project = await createProject({ files: null });
  project.write({ "a.js": "1", ".git/index.lock": "" });
  const { snapshot } = await project.json("checkpoint");
  expect(await filesOf(project, snapshot.ref)).toEqual(["a.js"]);
});

test("old snapshots are pruned, apart from each seat's newest", async () => {
  const project = await createProject();
  await project.ok("config", "snapshots-kept", "2");
  const old = ["main/20010101T000000000Z", "away/20010101T000000000Z", "away/20020101T000000000Z"];
  project.write({ "a.js": "0" });
  const { snapshot } = await project.json("checkpoint");
  for (const name of old) await project.snapshotGit("update-ref", `refs/agentstate/snapshots/${name}`, snapshot.tree);
  const made = [];
  for (const version of ["1", "2", "3"]) {
    project.write({ "a.js": version });
    made.push((await project.json("checkpoint")).snapshot.ref);
  }
  expect(await snapshotRefs(project)).toEqual([`refs/agentstate/snapshots/${old[2]}`, ...made.slice(1)]);
});

test("a session that died in another worktree is saved with that worktree's files", async () => {
  const project = await createProject();
  await project.git("worktree", "add", "-q", "../side");
  const { child } = project.sh("exit");
  const dead = playSession(inFolder(project.sandbox, `${project.sandbox.root}/side`), "dead", {
    CLAUDE_PID: child.pid,
  });
  await dead.edit("side.js", "1");

  expect(await playSession(project, "next").start()).not.toContain("side.js");

  const [ref] = await snapshotRefs(project);
  expect(ref).toContain("/side/");
  expect(await filesOf(project, ref)).toContain("side.js");
});

test("with the person's opt-in a stop commits on the branch, unless their own hook refuses", async () => {
  const project = await createProject();
  const session = playSession(project, "one");
  expect((await session.run("config", "commit-on-branch", "true")).code).toBe(1);
  await project.ok("config", "commit-on-branch", "true");
  project.write({ ".env": "A=1", "README.md": null });
  await session.edit("a.js", "1");
  await session.stop();

  expect(await project.git("ls-tree", "-r", "--name-only", "HEAD")).toBe("a.js");
  expect(await project.git("status", "--porcelain")).toBe("?? .env");
  expect(session.record()).toContain(`end-commit: ${await project.git("rev-parse", "HEAD")}`);

  project.write({ "b.js": "1", ".git/hooks/pre-commit": "#!/bin/sh\necho lint failed >&2; exit 1\n" });
  expect(await project.run("checkpoint")).toMatchObject({ code: 1, stderr: expect.stringContaining("lint failed") });
  expect(await project.git("status", "--porcelain")).toBe("?? .env\n?? b.js");
  expect(await filesOf(project, (await snapshotRefs(project)).at(-1))).toContain("b.js");
});
