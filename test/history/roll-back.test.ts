import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newProject, startSession, stateHead } from "./support.ts";

const refusal = (text) => ({ code: 1, stderr: expect.stringContaining(text) });
const goBack = (project, { wayBack }) => project.sh(wayBack.join(" && "));

test("undo walks back with new commits, and can itself be undone", async () => {
  const project = await newProject();
  const { id } = await project.json("task", "add", "One");
  await project.ok("progress", "A typed line");
  await project.ok("task", "done", id);
  const head = await stateHead(project);
  await project.ok("undo", "--dry-run");
  expect(await stateHead(project)).toBe(head);
  expect(await project.ok("undo")).toContain("status: done → todo");
  expect(await project.stateGit("rev-parse", "HEAD^")).toBe(head);
  await project.ok("undo");
  expect(project.read(".agentstate/PROGRESS.md")).not.toContain("A typed line");
  await project.ok("undo");
  expect(await project.json("task", "list")).toEqual([]);
  await project.ok("undo", "HEAD");
  expect(await project.json("task", "list")).toMatchObject([{ id }]);
  expect(await project.run("undo", head)).toMatchObject(refusal("nothing that it changed"));
});

test("undoing an older change keeps later ones, or says which is in the way", async () => {
  const project = await newProject();
  const change = async (...args) => {
    await project.ok(...args);
    return stateHead(project);
  };
  const { id } = await project.json("task", "add", "One");
  const added = await stateHead(project);
  const urgent = await change("task", "edit", id, "--priority", "0");
  const retitled = await change("task", "edit", id, "--title", "Two");
  const noted = await change("progress", "First line");
  await change("progress", "Second line");
  await change("task", "edit", id, "--title", "Three", "--accept", "It works");
  await project.ok("undo", urgent);
  await project.ok("undo", noted);
  expect(await project.json("task", "show", id)).toMatchObject({ title: "Three", priority: 2, criteria: [{}] });
  expect(project.read(".agentstate/PROGRESS.md").match(/\w+ line/g)).toEqual(["Second line"]);

  const base = await project.json("task", "add", "Base");
  const head = await change("task", "add", "On top", "--after", base.id);
  expect(await project.run("undo", retitled)).toMatchObject(refusal("was changed again"));
  expect(await project.run("undo", added)).toMatchObject(refusal("was changed again"));
  expect(await project.run("undo", base.id)).toMatchObject(refusal("which would not exist"));
  expect(await stateHead(project)).toBe(head);
});

test("neither undo nor restore brings back `verified`", async () => {
  const project = await newProject();
  const { id } = await project.json("task", "add", "Feature", "--check", "test -f feature");
  await project.commit("Work", { feature: "" });
  const status = async () => (await project.json("task", "show", id)).status;
  await project.ok("task", "done", id);
  await project.ok("evaluate", "--evaluator", "none");
  const verified = await stateHead(project);
  expect(await status()).toBe("verified");

  await project.ok("task", "edit", id, "--check", "false");
  await project.ok("undo");
  expect(await status()).toBe("done");
  await project.run("evaluate", "--evaluator", "none");
  expect(await status()).toBe("todo");
  expect(await project.run("undo")).toMatchObject(refusal("never taken back"));
  await project.ok("restore", verified);
  expect(await status()).toBe("done");
  expect(await project.json("log", "--kind", "verdict")).toMatchObject([{ outcome: "fail" }, { outcome: "pass" }]);
  expect(
    await project.stateGit("diff", "--name-only", "--diff-filter=DM", verified, "--", "frozen", "evaluations"),
  ).toBe("");
});

test("an agent cannot take back a task that must be done once", async () => {
  const project = await newProject();
  const { id } = await project.json("task", "add", "Send the mail", "--once");
  await project.ok("task", "done", id);
  expect(await project.run("undo", { env: { CLAUDECODE: "1" } })).toMatchObject(refusal("only the person"));
});

test("restore brings back a session's state and code, and its way back returns every byte", async () => {
  const project = await newProject({ "app.js": "v1", shape: "a file", "run.sh": "#!/bin/sh\n" });
  const session = await startSession(project, "first", "Build it");
  await session.run("task", "add", "Then");
  await session.write("app.js", "v2, never committed");
  const id = await session.end();

  await project.commit("Later", { "app.js": "v3", shape: null, "shape/inner.js": "x", "run.sh": null });
  project.write({ "app.js": "staged" });
  await project.git("add", "app.js");
  project.write({ "app.js": "v4", "new/dir/é *.js": "new", ".agentstate/tasks/typed.md": "# Typed by hand\n" });
  const git = () => Promise.all([project.git("rev-parse", "HEAD"), project.git("ls-files", "--stage")]);
  const [before, status] = [await git(), await project.git("status", "--porcelain")];

  const foretold = await project.ok("restore", id, "--state", "--code", "--dry-run");
  expect(foretold).toMatch(/~ app\.js.*~ shape.*- new\/dir/s);
  expect(project.read("app.js")).toBe("v4");
  const result = await project.json("restore", id, "--state", "--code");
  expect([project.read("app.js"), project.read("shape"), project.exists("new")]).toEqual([
    "v2, never committed",
    "a file",
    false,
  ]);
  expect(statSync(join(project.dir, "run.sh")).mode & 0o100).toBeTruthy();
  expect(await project.json("task", "list")).toMatchObject([{ title: "Then" }]);
  expect(await git()).toEqual(before);

  expect((await goBack(project, result)).code).toBe(0);
  expect([project.read("app.js"), project.read("new/dir/é *.js")]).toEqual(["v4", "new"]);
  expect(await project.git("status", "--porcelain")).toBe(status);
  expect(await project.json("task", "list")).toHaveLength(2);
});

test("restore touches no file that a snapshot leaves out, on the way there or back", async () => {
  const old = { ".env": "A=old", "build/out.js": "old", "key.js": "old", "local.json": "old", cache: "old" };
  const project = await newProject(old);
  const first = await project.git("rev-parse", "HEAD");
  const ignore = { ".gitignore": "build/\ncache/\nlogs/\n" };
  await project.commit("Later", {
    ".env": null,
    build: null,
    cache: null,
    "key.js": "a",
    "local.json": "a",
    ...ignore,
  });
  await project.git("update-index", "--assume-unchanged", "local.json");
  const precious = {
    ".env": "A=secret",
    ".env.local": "B=secret",
    "build/out.js": "ignored",
    "cache/data": "ignored",
    "logs/today": "ignored",
    "key.js": `ghp_${"a1B2".repeat(9)}`,
    "local.json": "overlooked",
  };
  project.write(precious);
  const kept = () => Object.fromEntries(Object.keys(precious).map((path) => [path, project.read(path)]));
  const result = await project.json("restore", first, "--code");
  expect(result.code.left).toEqual([".env", ".env.local", "build/out.js", "cache", "key.js", "local.json"]);
  expect(project.exists(".gitignore")).toBe(false);
  expect(kept()).toEqual(precious);
  await goBack(project, result);
  expect(project.exists(".gitignore")).toBe(true);
  expect(kept()).toEqual(precious);
});

test("the code at a point is its own seat's, whatever the other seats are called and however git greps", async () => {
  const project = await newProject();
  await project.git("config", "--global", "grep.patternType", "fixed");
  for (const seat of ["api", "api-2"]) {
    project.write({ "app.js": seat });
    await project.ok(
      "--seat",
      seat,
      "handoff",
      "--did",
      "Wrote the server in app.js",
      "--next",
      "Run npm test on app.js",
    );
  }
  await project.ok("--seat", "api", "next", "Add a test of app.js");
  await project.ok("restore", "HEAD", "--code");
  expect(project.read("app.js")).toBe("api");
  expect((await project.json("diff", "main")).from.commit).toBe(await stateHead(project));
});

test("a restore prunes the ways back that are older than snapshots get", async () => {
  const project = await newProject();
  const [old, recent] = [31, 29].map((days) => `refs/agentstate/before-restore/${Date.now() - days * 86_400_000}`);
  project.write({ "draft.txt": "begun\n" });
  const { snapshot } = await project.json("checkpoint");
  for (const ref of [old, recent]) await project.snapshotGit("update-ref", ref, snapshot.tree);
  project.write({ "draft.txt": "unfinished\n" });
  const { wayBack } = await project.json("restore", old);
  const kept = await project.snapshotGit("for-each-ref", "--format=%(refname)", "refs/agentstate/before-restore");
  expect(kept.split("\n")).toEqual([recent, wayBack[0].split(" ").at(-1)]);
});
