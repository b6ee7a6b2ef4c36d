import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { createProject, createSandbox, writeFiles } from "../support/sandbox.ts";

const titles = async (project) => (await project.json("task", "list", "--all")).map(({ title }) => title).sort();

test("a hand edit counts at the next command and gets a commit of its own", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Aaa");
  const file = `.agentstate/tasks/${id}.md`;

  project.write({ [file]: project.read(file).replace("Aaa", "Bbb"), ".agentstate/tasks/my idée.md": "# Ccc\n" });

  expect(await titles(project)).toEqual(["Bbb", "Ccc"]);
  expect(await project.stateGit("log", "-2", "--format=%(trailers:key=Operation,valueonly,separator=%x2c)")).toBe(
    "hand edit\ntask add",
  );
  expect((await project.json("task", "done", "my idée")).status).toBe("done");
  expect(await project.stateGit("status", "--porcelain")).toBe("");
  expect(await project.git("status", "--porcelain")).toBe("");
});

test("a person's own git commits, resets and pulls are never overwritten from a cache", async () => {
  const project = await createProject();
  const { id } = await project.json("task", "add", "Mine");
  await project.stateGit("clone", "-q", ".", "../../other");
  project.write({ "../other/tasks/theirs.md": "# Theirs\n" });
  await project.sh(
    "cd ../other && git add -A && git commit -qm Theirs && cd ../app/.agentstate && git pull -q ../../other main && git gc -q",
  );

  await project.ok("task", "edit", id, "--title", "Edited");
  expect(await titles(project)).toEqual(["Edited", "Theirs"]);

  await project.stateGit("reset", "-q", "--hard", "HEAD~2");
  await project.ok("task", "add", "Later");
  expect(await titles(project)).toEqual(["Later", "Mine"]);
});

test("an unreadable file is named with its line, left untouched, and stops nothing else", async () => {
  const project = await createProject();
  const broken = {
    ".agentstate/tasks/conflict.md": "# T\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n",
    ".agentstate/tasks/yaml.md": "---\nstatus: todo\nafter: a: b\n---\n# T\n",
    ".agentstate/tasks/copy.md": "---\nid: good\n---\n# Copy\n",
    ".agentstate/PROGRESS.md": "<<<<<<< ours\n",
  };
  project.write({
    ...broken,
    ".agentstate/tasks/good.md": "# Good\n",
    ".agentstate/tasks/wide.md": Buffer.from("\ufeff# T\n", "utf16le"),
  });
  symlinkSync(`${project.dir}/README.md`, `${project.dir}/.agentstate/tasks/link.md`);

  const { code, stderr } = await project.run("task", "add", "Another");

  expect(code).toBe(0);
  for (const named of [
    "conflict.md:2: merge conflict",
    "yaml.md:3: bad YAML",
    "copy.md:1: its id good",
    "wide.md:1: the file is not UTF-8",
    "link.md:1: not a regular",
    "PROGRESS.md:1: merge",
  ]) {
    expect(stderr).toContain(named);
  }
  expect(await project.run("task", "done", "conflict")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("conflict.md:2"),
  });
  expect(await titles(project)).toEqual(["Another", "Good"]);
  for (const [path, text] of Object.entries(broken)) expect(project.read(path)).toBe(text);
});

test.each([
  ["the folder", "git clean -ffdxq"],
  ["the folder's files", "rm -r .agentstate/*"],
  ["the gitfile", "rm .agentstate/.git"],
  ["every cache", "rm -r .agentstate/.local .git/agentstate/cache .git/agentstate/index"],
  [
    "the caches' content",
    "for f in $(find .agentstate/.local/cache .git/agentstate/cache -name '*.json') .git/agentstate/index; do echo '{\"rows\":[' > $f; done",
  ],
  ["a killed git's locks", "cd .git/agentstate && touch -d '1 hour ago' HEAD.lock refs/heads/main.lock index.lock"],
  [
    "a lock whose pid was reused",
    "mkdir -p .agentstate/.local/lock && touch .agentstate/.local/lock/1-999999999-$(readlink /proc/self/ns/pid | tr -dc 0-9)-x",
  ],
])("nothing is lost with %s gone or damaged", async (_, damage) => {
  const project = await createProject();
  await project.ok("task", "add", "Before");
  expect((await project.sh(damage)).code).toBe(0);

  await project.ok("task", "add", "After");

  expect(await titles(project)).toEqual(["After", "Before"]);
  expect(await project.stateGit("log", "--diff-filter=D", "--format=%s")).toBe("");
  expect(await project.stateGit("status", "--porcelain")).toBe("");
});

test("a newer format is refused, and nothing changes", async () => {
  const project = await createProject();
  project.write({ ".agentstate/config.yaml": "format: 2\n" });

  for (const args of [["status"], ["task", "add", "T"]]) {
    expect(await project.run(...args)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/format 2.*\nUpgrade agentstate/),
    });
  }
  expect(project.exists(".agentstate/tasks")).toBe(false);
});

test("a git hook's environment in a linked worktree does not reach the state's git", async () => {
  const project = await createProject();
  await project.git("worktree", "add", "-q", "../side");
  project.write({ ".git/hooks/pre-commit": "#!/bin/sh\nagentstate task add 'From a hook'\n" });

  expect((await project.sh("cd ../side && touch new && git add new && git commit -qm New")).code).toBe(0);

  expect(await project.stateGit("log", "--grep=From a hook", "--format=%(trailers:key=Seat)")).toBe("Seat: side");
  expect(await project.git("ls-tree", "--name-only", "side")).toBe("README.md\nnew");
  expect(await project.git("config", "core.bare")).toBe("false");
});

test("with the git directory read-only, a write lands in the files and the next command commits it", async (context) => {
  const project = await createProject();
  for (const tool of ["unshare", "mount"]) project.sandbox.addProgram(tool);
  const readOnly = (command) =>
    project.sh(`unshare -rm sh -c 'mount --bind .git .git && mount -o remount,bind,ro .git && ${command}'`);
  if ((await readOnly("! touch .git/probe")).code !== 0) context.skip("no mount namespace can be made here");

  expect(await readOnly("agentstate task add Sandboxed && agentstate task list")).toMatchObject({
    code: 0,
    stderr: "",
    stdout: expect.stringMatching(/Sandboxed\n.*Sandboxed/),
  });
  expect(await project.stateGit("status", "--porcelain")).not.toBe("");

  await project.ok("next", "Carry on");
  expect(await project.stateGit("status", "--porcelain")).toBe("");
});

test("a file can give way to a folder of the same name, and back", async () => {
  const project = await createProject();
  const filesAfter = async (files) => {
    project.write(files);
    await project.ok("progress", "Moved things about");
    return project.stateGit("ls-tree", "-r", "--name-only", "HEAD", "drafts");
  };

  expect(await filesAfter({ ".agentstate/drafts": "text\n" })).toBe("drafts");
  project.write({ ".agentstate/drafts": null });
  expect(await filesAfter({ ".agentstate/drafts/a.md": "# A\n" })).toBe("drafts/a.md");
  project.write({ ".agentstate/drafts": null });
  expect(await filesAfter({ ".agentstate/drafts": "text\n" })).toBe("drafts");
  await project.stateGit("fsck", "--strict");
});

test("two states begun in the same second have different first commits", async () => {
  const sandbox = createSandbox();
  writeFiles(sandbox.root, { "still.cjs": "const now = 1_800_000_000_000; Date.now = () => now;" });
  const init = [
    "--agent",
    "none",
    { env: { NODE_OPTIONS: `--require ${JSON.stringify(`${sandbox.root}/still.cjs`)}` } },
  ];
  const projects = await Promise.all(["one", "two"].map((name) => createProject({ sandbox, name, init })));

  const firsts = await Promise.all(
    projects.map((project) => project.stateGit("log", "--max-parents=0", "--format=%H %T %ct")),
  );

  const [one, two] = firsts.map((line) => line.split(" "));
  expect(one.slice(1)).toEqual(two.slice(1));
  expect(one[0]).not.toBe(two[0]);
});
