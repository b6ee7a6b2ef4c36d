// What a worktree is given, what is saved from it, and what ends a run before sessions are spent.
import { chmodSync, existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { addTasks, expectExit, processesIn, standIn, until } from "./support.ts";

const listWorktrees = async (project) => (await project.git("worktree", "list")).split("\n");

test.each([
  ["amends their last commit", "echo more >> two; git commit -qa --amend --no-edit", "2\nmore\n"],
  ["resets to an older commit", "git reset -q --hard HEAD~2", "2\n"],
  ["checks out another branch", "git checkout -q old", "2\n"],
  ["takes their commits apart", "git reset -q --soft HEAD~2; git commit -qm Squash", "2\n"],
])("a worker that %s undoes nothing of the person's", async (_, script, two) => {
  const project = await standIn(`${script}; build`, { a: {} });
  await project.git("branch", "old");
  await project.commit("One", { one: "1\n" });
  const tip = await project.commit("Two", { two: "2\n" });

  expectExit(await project.start(), 0);

  expect(await project.git("log", "-1", "--format=%P")).toBe(tip);
  expect([project.read("one"), project.read("two"), project.read("a.txt")]).toEqual(["1\n", two, "a\n"]);
  expect(project.sessions()).toEqual(["a"]);
});

test("work waits while the person is in a merge, and the next run lands it once they abort", async () => {
  const project = await standIn("build", { a: {} });
  await project.git("switch", "-qc", "side");
  await project.commit("Side", { "README.md": "side\n" });
  await project.git("switch", "-q", "main");
  await project.commit("Main", { "README.md": "main\n" });
  await project.sh("git merge side");

  expect(expectExit(await project.start(), 5)).toContain("because a merge is under way");
  expect(project.exists(".git/MERGE_HEAD")).toBe(true);

  await project.git("merge", "--abort");
  expectExit(await project.start(), 0);
  expect(await project.subjects()).toEqual(["Main", "Make a"]);
  expect(project.sessions()).toEqual(["a"]);
});

test("waiting work does not bring back a commit that the person has dropped", async () => {
  const project = await standIn("build", { a: {} });
  await project.commit("Regretted", { secret: "x\n" });
  project.write({ "a.txt": "mine\n" });
  expectExit(await project.start(), 5);

  await project.sh("rm a.txt; git reset -q --hard HEAD~");

  expectExit(await project.start(), 0);
  expect(await project.subjects()).toEqual(["Make a"]);
  expect(project.exists("secret")).toBe(false);
});

test("a killed run lands on its own branch, although the person has switched to another", async () => {
  const project = await standIn("[ $N = 1 ] && touch half $OUT/busy && sleep 600; build", { a: {} });
  const running = project.start();
  await project.reached("busy");
  running.child.kill("SIGKILL");
  await until(() => processesIn(project.sandbox).length === 0);
  await project.git("switch", "-qc", "other");

  expectExit(await project.start(), 0);

  expect(await project.git("ls-tree", "--name-only", "main")).toBe("README.md\na.txt\nhalf");
  expect(await project.subjects()).toEqual([]);
});

test("a branch that the person deletes and prunes during a run does not trouble the worktree", async () => {
  const project = await standIn(
    `[ $T = a ] && (cd $APP; git branch -D side; git reflog expire --expire=now --all; git gc -q --prune=now)
     git branch --format='%(refname:short)' > $OUT/branches; build`,
    { a: {}, b: {} },
  );
  await project.sh("git switch -qc side; git commit -q --allow-empty -m Side; git switch -q main");

  expectExit(await project.start(), 0);

  expect(project.output("branches")).toBe("agentstate/main\nmain\n");
});

test("work lands on a detached HEAD", async () => {
  const project = await standIn("build", { a: {}, b: {} });
  await project.git("switch", "-q", "--detach");

  expectExit(await project.start(), 0);

  expect(await project.subjects()).toEqual(["Make a", "Make b"]);
  expect(await project.git("log", "--format=%s", "main")).toBe("First commit");
});

test("a nested repository and a secret go on the shelf with their task, and come back with it", async () => {
  const project = await standIn(
    `case $T$N in
       a1) git init -q lib; echo kept > lib/file; git -C lib add file; git -C lib commit -qm Nested; echo K=1 > .env
           agentstate task block a --why 'Vendor it?';;
       a2) git -C lib log --format=%s > $OUT/back; cat .env >> $OUT/back; printf 'lib\\n.env\\n' > .gitignore; build;;
       b1) ls -A > $OUT/next; build;;
     esac`,
    { a: {}, b: {} },
  );

  expect(expectExit(await project.start(), 5)).toContain("with further files in");
  expect(project.output("next")).toBe(".git\nREADME.md\n");
  expect(await listWorktrees(project)).toHaveLength(1);

  await project.ok("answer", "a", "No");
  const output = expectExit(await project.start(), 0);

  expect(project.output("back")).toBe("Nested\nK=1\n");
  const folder = output.match(/nothing else holds \.env, lib\. To discard it: git worktree remove --force (.*)/)[1];
  expect(existsSync(join(folder, "lib/.git"))).toBe(true);
  await project.git("worktree", "remove", "--force", folder);
  await project.git("fsck", "--strict");
});

test("submodules come from the person's clones, and a commit in one does not land, but keeps the worktree", async () => {
  const project = await standIn(
    `cp lib/README.md $OUT/seen
     case $N in 1) echo new > lib/new; git -C lib add new; git -C lib commit -qm New;; 2) git submodule update;; esac; build`,
    { a: {} },
  );
  const library = await createProject({ sandbox: project.sandbox, name: "lib", init: false });
  await project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  await project.commit("Add lib");
  await project.sh("rm -rf ../lib");

  const output = expectExit(await project.start(), 0);

  expect(project.output("seen")).toBe("# App\n");
  expect(project.output("prompt-a-2")).toContain("The submodule lib is at a commit that only");
  expect(await project.git("show", "--name-only", "--format=")).toBe("a.txt");
  expect(output).toContain("nothing else holds lib");
});

test("a submodule that the person moves during a task stays moved", async () => {
  const project = await standIn(
    `(unset GIT_COMMITTER_EMAIL; cd $APP; git -C lib commit -q --allow-empty -m Later; git commit -qam "Move lib"); build`,
    { a: {} },
  );
  const library = await createProject({ sandbox: project.sandbox, name: "lib", init: false });
  await project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  await project.commit("Add lib");

  expectExit(await project.start(), 0);

  expect(await project.git("show", "--name-only", "--format=")).toBe("a.txt");
  expect(await listWorktrees(project)).toHaveLength(1);
});

test("a virtual environment that cannot be installed is copied, and not committed", async () => {
  const project = await standIn(
    "cp .venv/pyvenv.cfg $OUT/seen; sh .venv/bin/pip; git add -A; git commit -qm All; rm -rf .venv/; build",
    { a: {} },
  );
  project.write({ ".venv/pyvenv.cfg": "home = /\n", ".venv/.gitignore": "*\n" });
  project.write({ ".venv/bin/pip": `touch '${project.dir}/.venv/installed'\n` });

  expectExit(await project.start(), 0);

  expect(project.output("seen")).toBe("home = /\n");
  expect(await project.git("ls-files")).toBe("README.md\na.txt");
  expect(project.exists(".venv/installed")).toBe(false);
  expect(project.read(".venv/pyvenv.cfg")).toBe("home = /\n");
  expect(await listWorktrees(project)).toHaveLength(1);
});

test("the person's own rules in a client's local settings reach the worktree", async () => {
  const file = ".claude/settings.local.json";
  const project = await standIn(`cp ${file} $OUT/seen; build`, { a: {} }, { init: ["--agent", "claude"] });
  const settings = JSON.parse(project.read(file));
  settings.permissions.deny = ["Bash(npm publish:*)"];
  project.write({ [file]: JSON.stringify(settings) });

  expectExit(await project.start(), 0);

  expect(JSON.parse(project.output("seen"))).toEqual(settings);
  expect(await listWorktrees(project)).toHaveLength(1);
});

test("dependencies are installed although init.sh only tests, and again after a worker cleans them away", async () => {
  const project = await standIn(
    "cat deps/made >> $OUT/seen; [ $N = 1 ] && git clean -fdxq || build",
    { a: {} },
    { files: { ".gitignore": "deps\n" } },
  );
  project.write({ ".agentstate/init.sh": "test -f deps/made\n" });
  await project.ok("config", "install", "mkdir -p deps && echo yes > deps/made");

  expectExit(await project.start(), 0);

  expect(project.output("seen")).toBe("yes\nyes\n");
  expect(await listWorktrees(project)).toHaveLength(1);
});

test("an identity from the environment is used, and none is made up where the person forbids that", async () => {
  const project = await standIn("build", { a: {} });
  project.write({ "../home/.gitconfig": "[user]\nuseConfigOnly = true\n" });
  expect((await project.start()).stderr).toContain("git cannot commit here");

  const identity = ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "ci"],
    [`GIT_${role}_EMAIL`, "ci@example.com"],
  ]);
  expectExit(await project.start({ env: Object.fromEntries(identity) }), 0);

  expect(await project.git("log", "-1", "--format=%ae %ce")).toBe("ci@example.com ci@example.com");
});

test.each([
  ["signing", "git config commit.gpgSign true; git config gpg.program false", "git cannot commit here"],
  ["a tool of init.sh", "echo 'no-such-tool sync' > .agentstate/init.sh", "needs `no-such-tool`"],
  ["a tool of the checks", "agentstate config checks 'no-such-tool test'", "needs `no-such-tool`"],
  [
    "a tool of the commit hook",
    "printf '#!/bin/sh\\nno-such-tool\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit",
    "pre-commit hook needs a program",
  ],
])("%s that cannot work ends the run before any session, and --dry-run finds it", async (_, breakIt, message) => {
  const project = await standIn("build", { a: {}, b: {} });
  await project.sh(breakIt);

  for (const flags of [["--dry-run"], []]) {
    const result = await project.start(...flags);
    expectExit(result, 1);
    expect(result.stdout + result.stderr).toContain(message);
  }

  expect(project.sessions()).toEqual([]);
  expect(await listWorktrees(project)).toHaveLength(1);
});

test.each([
  ["signing stops working", "git -C $APP config commit.gpgSign true; git -C $APP config gpg.program false; build"],
  ["the worker's program is missing", "touch a.txt; no-such-agent"],
])("the run ends after one session when %s, and the work is kept", async (_, script) => {
  const project = await standIn(script, { a: {}, b: {} });

  expect(expectExit(await project.start(), 1)).toContain("Its work is kept");

  expect(project.sessions()).toEqual(["a"]);
});

test("a task whose check needs a missing tool is blocked after one session", async () => {
  const project = await standIn("build", { a: { check: "no-such-tool a.txt" }, b: {} });

  expect(expectExit(await project.start(), 5)).toContain("needs `no-such-tool`");

  expect(project.sessions()).toEqual(["a", "b"]);
});

test("a later run builds on the person's new commits as well as on the work that waits", async () => {
  const project = await standIn("ls > $OUT/seen-$T; build", { a: {} });
  project.write({ "a.txt": "mine\n" });
  expectExit(await project.start(), 5);
  await project.sh("touch later; git add later; git commit -qm Later");
  addTasks(project, { b: {} });

  expect(expectExit(await project.start(), 5)).toContain("2 commits wait");

  expect(project.output("seen-b")).toBe("README.md\na.txt\nlater\n");
});

test.each([
  ["conflicts with", { "a.txt": "mine\n" }, "conflicts with your commits in a.txt"],
  ["fails its check with", { "a.txt": null, veto: "" }, "the checks do not pass"],
])("waiting work that %s the person's commit goes back to a worker", async (_, files, why) => {
  const project = await standIn("rm -f veto; build", { a: { check: "grep -qx a a.txt && test ! -e veto" } });
  project.write({ "a.txt": "mine\n" });
  expectExit(await project.start(), 5);
  const tip = await project.commit("Mine", files);

  expect(expectExit(await project.run("run", "--finish"), 5)).toContain(why);
  expect(await project.git("rev-parse", "HEAD")).toBe(tip);
  expectExit(await project.start(), 0);

  expect(project.sessions()).toEqual(["a", "a"]);
  expect(await project.subjects()).toEqual(["Mine", "Make a"]);
  expect(project.read("a.txt")).toBe("a\n");
});

test("a file that a worker stops tracking leaves the commit, and stays in the person's checkout", async () => {
  const project = await standIn(
    "git rm -qr --cached .env dist; printf '.env\\ndist\\n' > .gitignore; git add -A; git commit -qm Untrack; build",
    { a: {} },
    { files: { ".env": "DB=prod\n", "dist/b.js": "b\n" } },
  );
  chmodSync(join(project.dir, ".env"), 0o600);

  expectExit(await project.start(), 0);

  expect(await project.git("ls-files")).toBe(".gitignore\na.txt");
  expect([project.read(".env"), project.read("dist/b.js")]).toEqual(["DB=prod\n", "b\n"]);
  expect(statSync(join(project.dir, ".env")).mode & 0o777).toBe(0o600);
});

test("lent files are copied afresh by each run, and never reach the project's objects", async () => {
  const project = await standIn(
    "cat private/* > $OUT/seen; echo '*.log' > .gitignore; touch kept.log; git add -A; git commit -qm All; build",
    { a: {} },
    { files: { ".gitignore": "*.log\n" } },
  );
  project.write({ "private/old": "lent before\n" });
  await project.ok("config", "check-files", '["private"]');
  expect(expectExit(await project.start(), 0)).toContain("nothing else holds kept.log");
  project.write({ "private/old": null, "private/new": "lent now\n" });
  addTasks(project, { b: {} });

  expectExit(await project.start(), 0);

  expect(project.output("seen")).toBe("lent now\n");
  expect(await project.git("cat-file", "--batch-all-objects", "--batch")).not.toMatch(/lent (before|now)/);
});

test("a worker reads the person's LFS content from a store that it can empty without harm", async () => {
  const project = await standIn(
    'store=$(git config lfs.storage); cat "$store/objects/ab/cd/abcd" > $OUT/seen; rm "$store/objects/ab/cd/abcd"; build',
    { a: {} },
  );
  project.write({ ".git/lfs/objects/ab/cd/abcd": "painting\n" });

  expectExit(await project.start(), 0);

  expect([project.output("seen"), project.read(".git/lfs/objects/ab/cd/abcd")]).toEqual(["painting\n", "painting\n"]);
});

test("a task's title reaches its commit as it was typed", async () => {
  const project = await standIn("touch made", {});
  const title = "Default password: hunter2x must be refused";
  await project.ok("task", "add", title, "--check", "test -f made");

  expectExit(await project.start(), 0);

  expect(await project.subjects()).toEqual([title]);
});
