// Version 0.1.0 is built from this repository's history and makes a state, which this version must then open whole.
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { playSession } from "./continuity/support.ts";
import { addTasks, expectExit, processesIn, standIn, until } from "./runner/support.ts";
import { cli, createProject, createSandbox, repoRoot } from "./support/sandbox.ts";

const FIRST_RELEASE = "694b711";

function buildFirstRelease(folder) {
  mkdirSync(folder);
  const archive = execFileSync("git", ["archive", FIRST_RELEASE], { cwd: repoRoot, maxBuffer: 2 ** 28 });
  execFileSync("tar", ["-x"], { cwd: folder, input: archive });
  symlinkSync(join(repoRoot, "node_modules"), join(folder, "node_modules"));
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: folder });
  return join(folder, "dist/agentstate.cjs");
}

function install(sandbox, program) {
  rmSync(join(sandbox.bin, "agentstate"));
  sandbox.addProgram("agentstate", program);
}

/** The task `shelved` gets stuck and `cut` hangs. Once `upgraded` is signalled, each finishes what it finds. */
const WORKER = `if [ -e $OUT/upgraded ]; then cat half-$T.txt > $OUT/found-$T; build; exit; fi
echo "half of $T" > half-$T.txt
if [ $T = shelved ]; then agentstate task block shelved --why "Which colour?"; else touch $OUT/busy; sleep 600; fi`;

test("a state of the first release opens whole, with its snapshots, shelf, interrupted run and remote", async () => {
  const sandbox = createSandbox();
  const release = join(sandbox.root, "release");
  install(sandbox, buildFirstRelease(release));
  const files = { "README.md": "# App\n", "app.js": "committed\n" };
  const project = await standIn(WORKER, {}, { sandbox, files, init: ["--agent", "claude"] });
  const remote = join(sandbox.root, "state.git");
  await project.git("init", "-q", "--bare", remote);

  const session = playSession(project, "one");
  await session.prompt("Rework the app");
  await session.edit("app.js", "from the session\n");
  await session.stop("Half done");
  await session.end();
  project.write({ "app.js": "by hand\n", "README.md": null });
  const { ref } = (await project.json("checkpoint")).snapshot;
  const [wayBack] = (await project.json("restore", "main", "--code")).wayBack;
  await project.git("checkout", "-q", ".");

  addTasks(project, { shelved: { priority: 1 }, cut: { priority: 2 } });
  const running = project.start();
  await project.reached("busy");
  await project.ok("stop", "--now");
  await running;
  await until(() => processesIn(sandbox).length === 0);
  await project.ok("note", "add", "The API needs a trailing slash");
  await project.ok("sync", "--remote", remote, "--snapshots");
  const listOldRefs = async () =>
    (await project.git("for-each-ref", "--format=%(refname)", "refs/agentstate")).split("\n");
  const oldRefs = await listOldRefs();
  for (const kind of ["snapshots", "before-restore", "shelf", "evaluate"])
    expect(oldRefs.join("\n")).toContain(`refs/agentstate/${kind}/`);
  const readTasks = async () => (await project.json("task", "list", "--all")).map(({ id, status }) => [id, status]);
  const before = { tasks: await readTasks(), history: await project.stateGit("rev-parse", "HEAD") };
  await project.git("pack-refs", "--all");

  install(sandbox, cli);
  rmSync(release, { recursive: true });
  expect((await project.json("status")).problems).toEqual([]);

  // That one command moved the refs, and the project can now prune all that was ours.
  expect(await listOldRefs()).toEqual([""]);
  const moved = await Promise.all(
    [project.snapshotGit, project.storeGit].map((git) => git("for-each-ref", "--format=%(refname)")),
  );
  expect(moved.join("\n").split("\n")).toEqual(expect.arrayContaining(oldRefs));
  await project.git("gc", "-q", "--prune=now");
  expect(await readTasks()).toEqual(before.tasks);
  await project.stateGit("merge-base", "--is-ancestor", before.history, "HEAD");
  expect(await project.ok("search", "trailing slash")).toContain("The API needs");

  // It also brought the launcher up to date: the hook that a client runs is this version's.
  const { hooks } = JSON.parse(project.read(".claude/settings.local.json"));
  const { command, args } = hooks.Stop[0].hooks[0];
  const words = args ? [command, ...args] : ["sh", "-c", command];
  project.write({ "later.js": "after the upgrade\n" });
  await sandbox.exec(
    words[0],
    words.slice(1).map((word) => word.replaceAll(/\$\{CLAUDE_PROJECT_DIR}/g, project.dir)),
    {
      cwd: project.dir,
      input: JSON.stringify({ session_id: "two", cwd: project.dir, hook_event_name: "Stop" }),
      env: { CLAUDE_PROJECT_DIR: project.dir },
    },
  );
  expect(await listOldRefs()).toEqual([""]);
  expect(await project.snapshotGit("log", "--all", "--format=", "--name-only")).toContain("later.js");
  project.write({ "later.js": null });

  await project.ok("answer", "shelved", "Green");
  project.signal("upgraded");
  project.write({ "mine.txt": "Written since the run.\n" });
  expect(expectExit(await project.start(), 0)).toContain("may have left work on cut");
  expect([project.output("found-shelved"), project.output("found-cut")]).toEqual(["half of shelved\n", ""]);
  expect(await project.statuses()).toEqual({ shelved: "verified", cut: "verified" });
  expect(await project.git("status", "--porcelain")).toBe("?? half-cut.txt\n?? mine.txt");
  project.write({ "half-cut.txt": null, "mine.txt": null });

  await project.ok("sync", "--snapshots");
  const other = await createProject({ sandbox, name: "other", files });
  await other.ok("sync", "--remote", remote);
  expect((await other.json("task", "list", "--all")).map(({ id }) => id).sort()).toEqual(["cut", "shelved"]);

  await project.ok("restore", session.id, "--code");
  expect([project.read("app.js"), project.exists("README.md")]).toEqual(["from the session\n", true]);
  for (const restore of [`agentstate restore ${ref}`, wayBack]) {
    await project.git("checkout", "-q", ".");
    expect((await project.sh(restore)).code).toBe(0);
    expect([project.read("app.js"), project.exists("README.md")]).toEqual(["by hand\n", false]);
  }
});

test.for([
  ["install: []\nsnapshot-max-file-mb: 3\n", "", []],
  ["", "install: []\n", ["`install` was changed"]],
])("rules that the first release froze from %j wait only for later changes", async ([frozen, later, waiting]) => {
  const sandbox = createSandbox();
  install(sandbox, buildFirstRelease(join(sandbox.root, "release")));
  const project = await createProject({ sandbox, init: ["--agent", "claude"] });
  const configure = (lines) =>
    project.write({ ".agentstate/config.yaml": project.read(".agentstate/config.yaml") + lines });
  configure(frozen);
  const { id } = await project.json("task", "add", "One", "--check", "test -f one");
  await project.ok("task", "start", id);

  install(sandbox, cli);
  expect(await project.json("review")).toEqual([]);
  configure(later);

  expect((await project.json("review")).map(({ title }) => title)).toEqual(waiting);
});
