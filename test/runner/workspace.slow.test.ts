// What a worktree is given, what is saved from it, and what ends a run before sessions are spent.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { expectExit, processesIn, standIn, until } from "./support.ts";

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

  expect(expectExit(await project.start(), 5)).toContain("main has changed since");
  expect(await project.subjects()).toEqual([]);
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

test("submodules come from the person's clones, and a commit in one keeps the worktree", async () => {
  const project = await standIn(
    "cp lib/README.md $OUT/seen; echo new > lib/new; git -C lib add new; git -C lib commit -qm New; build",
    { a: {} },
  );
  const library = await createProject({ sandbox: project.sandbox, name: "lib", init: false });
  await project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  await project.commit("Add lib");
  await project.sh("rm -rf ../lib");

  const output = expectExit(await project.start(), 0);

  expect(project.output("seen")).toBe("# App\n");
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

test("a virtual environment that cannot be installed is borrowed, and not committed", async () => {
  const project = await standIn("cp .venv/pyvenv.cfg $OUT/seen; git add -A; git commit -qm All; build", { a: {} });
  project.write({ ".venv/pyvenv.cfg": "home = /\n", ".venv/.gitignore": "*\n" });

  expectExit(await project.start(), 0);

  expect(project.output("seen")).toBe("home = /\n");
  expect(await project.git("ls-files")).toBe("README.md\na.txt");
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
