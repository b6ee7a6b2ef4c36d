import { rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sessionId } from "../../src/agents/presence.ts";
import { withLock } from "../../src/store/lock.ts";
import { createProject, createSandbox, inFolder } from "../support/sandbox.ts";
import { everythingIn, fireHook, linkedSubjects, linksIn, pretendOldGit, SETTINGS } from "./support.ts";

const inSession = { env: { CLAUDE_CODE_SESSION_ID: "one" } };
const withOldGit = async (options = {}) =>
  createProject({ sandbox: await pretendOldGit(createSandbox()), init: false, ...options });

test("a commit keeps its session and task through an amend, a rebase and a merge", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Log in");
  await project.ok("task", "start", id);
  await project.git("switch", "-qc", "feature");
  await project.sh("echo 1 >a; git add a; git commit -qm 'Add a'", inSession);
  const first = await project.git("rev-parse", "HEAD");
  await project.git("commit", "--amend", "-qm", "Add the file a", inSession);
  const amended = await project.git("rev-parse", "HEAD");
  await project.git("switch", "-q", "main");
  await project.commit("Add b", { b: "" });
  await project.git("rebase", "-q", "main", "feature");
  const rebased = await project.git("rev-parse", "HEAD");
  await project.git("switch", "-q", "main");
  await project.git("merge", "-q", "--no-ff", "-m", "Merge feature", "feature");

  const links = await linksIn(project);

  expect(links.map(({ subject }) => subject)).toEqual(["Merge feature", "Add b", "Add the file a"]);
  expect(links[2]).toMatchObject({
    commit: rebased,
    formerly: [first, amended],
    session: sessionId("one"),
    task: id,
    seat: "main",
  });
  expect(links[1].session).toBeUndefined();
});

test("a commit made just after `task done` belongs to that task", async () => {
  const project = await createProject();
  await fireHook(project, "SessionStart");
  const { id } = await project.json("task", "add", "Log in");
  await project.sh(
    `agentstate task start ${id}; agentstate task done ${id}; git commit -q --allow-empty -m Done`,
    inSession,
  );

  expect(await linksIn(project)).toMatchObject([{ subject: "Done", task: id }]);
});

test("a long rebase is one write, a squash keeps both links, and a fast-forward claims nothing", async () => {
  const project = await createProject();
  const unseen = { env: { AGENTSTATE: "off" } };
  await project.sh(
    "git switch -qc feature; for n in $(seq 20); do echo $n >$n; git add $n; git commit -qm $n; done",
    unseen,
  );
  await project.commit("Real", { real: "1" });
  await project.sh("echo 2 >real; git commit -qam 'fixup! Real'", inSession);
  await project.git("switch", "-q", "main");
  await project.git("commit", "-q", "--allow-empty", "-m", "Base", unseen);
  const before = await project.stateGit("rev-parse", "HEAD");

  await project.git("-c", "sequence.editor=true", "rebase", "-q", "-i", "--autosquash", "main", "feature");
  await project.sh("git switch -q main; git merge -q feature");

  expect(await project.stateGit("log", "--format=%s", `${before}..`)).toBe("Rebase of 22 commits");
  const head = await project.git("rev-parse", "HEAD");
  expect((await linksIn(project)).map(({ commit }) => commit)).toEqual([head, head]);
});

test("a new worktree gets the client's files, and its commits leave the project's index and config alone", async () => {
  const project = await createProject();
  await project.git("worktree", "add", "-q", "../side");
  const side = inFolder(project.sandbox, join(project.sandbox.root, "side"));
  const config = project.read(".git/config");

  await side.commit("On the side", { side: "" });

  expect(JSON.parse(side.read(SETTINGS)).hooks).toEqual(JSON.parse(project.read(SETTINGS)).hooks);
  expect(await linksIn(project)).toMatchObject([{ subject: "On the side", seat: "side" }]);
  expect(await side.git("ls-files")).toBe("README.md\nside");
  expect([await side.git("status", "--porcelain"), project.read(".git/config")]).toEqual(["", config]);
});

test("the person's hooks run as before, through init and repair, and uninstall restores them", async () => {
  const project = await withOldGit();
  project.write({
    ".git/hooks/pre-commit": "#!/bin/sh\n[ ! -f forbidden ]\n",
    ".git/hooks/post-rewrite": '#!/bin/bash\nset -eu\nexec cat >"../$1.log"',
    ".git/hooks/post-merge": "#!/usr/bin/env node\nrequire('fs').writeFileSync('../merge.log', process.argv[2]);\n",
    ".git/hooks/dispatch": '#!/bin/sh\nbasename "$0" >>../dispatch.log\n',
  });
  symlinkSync("dispatch", join(project.dir, ".git/hooks/post-commit"));
  const before = everythingIn(project);
  await project.sh("agentstate init; agentstate doctor --fix; agentstate init");

  await project.git("switch", "-qc", "feature");
  const old = await project.commit("One");
  await project.git("commit", "-q", "--amend", "--allow-empty", "-m", "Two");
  const amended = await project.git("rev-parse", "HEAD");
  await project.sh("git switch -q main; git merge -q --no-ff -m Merge feature");

  expect(await linkedSubjects(project)).toEqual(["Merge", "Two"]);
  expect(["amend", "merge", "dispatch"].map((name) => project.read(`../${name}.log`))).toEqual([
    `${old} ${amended}\n`,
    "0",
    "post-commit\npost-commit\n",
  ]);
  expect(
    (await project.sh("touch forbidden; git commit --allow-empty -m No; code=$?; rm forbidden; exit $code")).code,
  ).toBe(1);
  await project.ok("uninstall");
  expect(everythingIn(project)).toEqual(before);
});

test("a hook that the project tracks is changed only with consent", async () => {
  const script = "#!/bin/sh\nexit 0\n";
  const project = await withOldGit({ files: { ".githooks/post-commit": script } });
  await project.git("config", "core.hooksPath", ".githooks");

  expect((await project.json("init")).warnings).toEqual([
    expect.stringContaining("post-commit was left alone: the project tracks it"),
  ]);
  expect(await project.git("status", "--porcelain")).toBe("");

  await project.ok("init", "--edit-shared");
  await project.git("commit", "-q", "--allow-empty", "-m", "Seen");
  expect(await linkedSubjects(project)).toEqual(["Seen"]);
  await project.ok("uninstall");
  expect(project.read(".githooks/post-commit")).toBe(script);
});

test("a hooks folder that all repositories share is never written to", async () => {
  const project = await withOldGit();
  await project.git("config", "--global", "core.hooksPath", "~/hooks");

  const { warnings } = await project.json("init", "--edit-shared");

  expect(warnings).toEqual([expect.stringContaining("Commits will not all be linked")]);
  expect(await project.ok("doctor")).toContain("warning files: Commits will not all be linked");
  expect(project.exists("../home/hooks")).toBe(false);
});

test("a commit works, silently, with the state broken and with agentstate gone", async () => {
  const project = await createProject();
  const commit = () => project.sh("git commit -q --allow-empty -m Still");
  const silent = { code: 0, stdout: "", stderr: "" };

  project.write({ ".agentstate/config.yaml": "format: 99\n" });
  expect(await commit()).toMatchObject(silent);
  for (const path of [".agentstate", ".git/agentstate"]) rmSync(join(project.dir, path), { recursive: true });
  expect(await commit()).toMatchObject(silent);
  expect(project.exists(".agentstate")).toBe(false);
});

test("a commit does not wait for a locked state, and is linked by the next hook", async () => {
  const project = await createProject();

  await withLock(join(project.dir, ".agentstate/.local/lock"), () => project.commit("While locked"));
  await project.commit("After");

  expect(await linkedSubjects(project)).toEqual(["After", "While locked"]);
});

test("pre-push and post-checkout are hooked only while a feature needs them", async () => {
  const project = await withOldGit({ init: ["--agent", "none"] });
  const hooked = () => ["pre-push", "post-checkout"].filter((event) => project.exists(`.git/hooks/${event}`));
  expect(hooked()).toEqual([]);

  await project.ok("config", "auto-sync", "true");
  expect(hooked()).toEqual(["pre-push"]);

  await project.ok("init", "--agent", "claude");
  await project.ok("config", "auto-sync", "--unset");
  expect(hooked()).toEqual(["post-checkout"]);
});

test("an earlier version's commands for lefthook are replaced in one go", async () => {
  const project = await withOldGit();
  project.write({ ".git/hooks/post-commit": "#!/bin/sh\ncall_lefthook run post-commit\n" });
  await project.ok("init");
  const current = project.read("lefthook-local.yml");
  for (const path of ["lefthook-local.yml", ".git/agentstate/installed.json"])
    project.write({ [path]: project.read(path).replaceAll("set -- git post-commit", "set --  git post-commit") });

  expect((await project.json("init")).warnings).toEqual([]);
  expect(project.read("lefthook-local.yml")).toBe(current);
});
