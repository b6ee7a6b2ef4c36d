import { chmodSync, cpSync, lstatSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, createSandbox, inFolder, repoRoot, writeFiles } from "../support/sandbox.ts";
import { everythingIn, fireHook, linkedSubjects, SETTINGS } from "./support.ts";

const THEIRS = `\ufeff{\r\n\t"env": {"DEPLOY_TOKEN": "sesame-street"},\r\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}\r\n}`;

async function expectBriefing(project, options) {
  const { code, stdout, stderr } = await fireHook(project, "SessionStart", options);
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout).toContain("Mend the login");
}

test("init finds the project's commands, says what it changed, and changes nothing the second time", async () => {
  const manifest = JSON.stringify({ scripts: { test: "x", build: "y" }, dependencies: { a: "1" } });
  const project = await createProject({ files: { "package.json": manifest, "package-lock.json": "" }, init: false });
  const untouched = everythingIn(project, { state: true });
  const planned = await project.json("init", "--dry-run");
  expect(everythingIn(project, { state: true })).toEqual(untouched);

  const { changes, agents } = await project.json("init");

  expect(changes).toEqual(expect.arrayContaining(["Set `checks` to: npm test", `Wrote ${SETTINGS}`]));
  expect([planned.changes, agents]).toEqual([changes, ["claude"]]);
  expect(project.read(".agentstate/init.sh")).toContain("\nnpm ci\nnpm run build\n");
  expect(project.exists(".claude/skills/handoff/SKILL.md")).toBe(true);
  expect(await project.git("status", "--porcelain")).toBe("");

  project.write({ ".agentstate/config.yaml": "checks: []\ninstall: make\n", ".agentstate/init.sh": "mine\n" });
  const installed = everythingIn(project);
  expect((await project.json("init")).changes).toEqual([]);
  expect([everythingIn(project), project.read(".agentstate/init.sh")]).toEqual([installed, "mine\n"]);
});

test("the person's settings are merged into, never copied, and restored byte for byte", async () => {
  const project = await createProject({ init: false });
  project.write({ "settings.json": THEIRS, ".claude/skills/handoff/SKILL.md": "My own skill" });
  chmodSync(join(project.dir, "settings.json"), 0o600);
  symlinkSync("../settings.json", join(project.dir, SETTINGS));
  const before = everythingIn(project);

  await project.sh("agentstate init --mcp; agentstate init");

  const settings = JSON.parse(project.read(SETTINGS).slice(1));
  expect(settings.hooks.Stop.map(({ hooks }) => hooks[0].command.slice(0, 18))).toEqual([
    "say done",
    "set -- claude Stop",
  ]);
  expect(JSON.parse(project.read(".mcp.json")).mcpServers.agentstate.args).toEqual(["mcp"]);
  expect(lstatSync(join(project.dir, SETTINGS)).isSymbolicLink()).toBe(true);
  expect(statSync(join(project.dir, SETTINGS)).mode & 0o777).toBe(0o600);
  expect((await project.sh("grep -rl sesame-street .git .agentstate")).stdout).toBe("");
  await project.ok("uninstall");
  expect(everythingIn(project)).toEqual(before);
});

test("settings that cannot be read, are tracked or lead out of the project are left alone and named", async () => {
  const project = await createProject({ files: { ".mcp.json": "{}" }, init: false });
  project.write({ [SETTINGS]: '{\n"a": 1,,\n}' });
  mkdirSync(join(project.sandbox.home, "skills"));
  symlinkSync(join(project.sandbox.home, "skills"), join(project.dir, ".claude/skills"));

  const warnings = (await project.json("init", "--mcp")).warnings.join("\n");

  expect(warnings).toContain(`${SETTINGS} was left alone: it is not valid JSON (line 2)`);
  expect(warnings).toContain(".mcp.json was left alone: the project tracks it");
  expect(warnings).toContain("SKILL.md was left alone: it leads outside the project");
  expect([project.read(SETTINGS), project.read(".mcp.json")]).toEqual(['{\n"a": 1,,\n}', "{}"]);
  expect(project.exists("../home/skills/handoff")).toBe(false);
});

test("uninstall keeps the state, and --purge leaves no trace", async () => {
  const project = await createProject({ init: false });
  project.write({ "draft.txt": "Uncommitted" });
  const before = everythingIn(project, { state: true });
  await project.sh("agentstate init; agentstate next 'Mend the login'; agentstate checkpoint");
  expect(await project.snapshotGit("for-each-ref")).not.toBe("");

  await project.ok("uninstall");
  expect(await project.ok("next")).toContain("Mend the login");
  expect(await project.git("status", "--porcelain")).toBe("?? draft.txt");

  await project.ok("uninstall", "--purge");
  expect(everythingIn(project, { state: true })).toEqual(before);
  expect(await project.git("for-each-ref", "refs/agentstate")).toBe("");
});

test("set up from a subfolder with no commit or identity, hooks outlast npx, PATH, Node and a move", async () => {
  const sandbox = createSandbox();
  const home = join(sandbox.home, "Zoë's home");
  Object.assign(sandbox.env, { HOME: home, XDG_CACHE_HOME: undefined });
  writeFiles(home, { ".gitconfig": "" });
  const cache = join(home, ".npm", "_npx", "0a1b");
  const filter = (path) => !path.includes(".test-cache");
  for (const path of ["dist", "state-template", "package.json"])
    cpSync(join(repoRoot, path), join(cache, path), { recursive: true, filter });
  const first = await createProject({ sandbox, name: "Zoë's $app (1)", files: null, init: false });
  first.write({ "src/deep/file": "" });
  const cwd = join(first.dir, "src/deep");
  expect((await sandbox.exec("node", [join(cache, "dist/agentstate.cjs"), "init"], { cwd })).code).toBe(0);
  await first.ok("next", "Mend the login");

  rmSync(cache, { recursive: true });
  renameSync(first.dir, join(sandbox.root, "moved here"));
  const project = inFolder(sandbox, join(sandbox.root, "moved here"));
  const exports = join(sandbox.root, "exports");
  await expectBriefing(project, {
    cwd: join(project.dir, "src/deep"),
    env: { PATH: "/nowhere", CLAUDE_ENV_FILE: exports },
  });
  const inShell = await sandbox.exec("/bin/sh", ["-c", '. "$0"; agentstate next', exports], {
    cwd: project.dir,
    env: { PATH: "/nowhere" },
  });
  expect(inShell.stdout).toContain("Mend the login");

  const launcher = inFolder(sandbox, join(home, ".local/share/agentstate"));
  launcher.write({ hook: launcher.read("hook").replace(/^node=.*/m, "node=/upgraded/away") });
  await expectBriefing(project);

  launcher.write({ versions: null });
  const broken = [await fireHook(project, "Stop"), await fireHook(project, "Stop")];
  expect(broken).toMatchObject([
    { code: 0, stderr: expect.stringContaining("doctor --fix") },
    { code: 0, stderr: "" },
  ]);
});

test("set up in a linked worktree, every checkout has the same state and hooks", async () => {
  const project = await createProject({ init: false });
  await project.git("worktree", "add", "-qb", "side", "../side tree");
  const side = inFolder(project.sandbox, join(project.sandbox.root, "side tree"));

  await side.ok("init");
  await project.ok("task", "add", "Mend the login");

  for (const checkout of [project, side]) {
    await expectBriefing(checkout);
    expect(await checkout.git("status", "--porcelain")).toBe("");
  }
  expect((await side.json("doctor")).healthy).toBe(true);
  await project.git("worktree", "remove", "../side tree");
  expect((await project.json("doctor")).healthy).toBe(true);
});

test("a submodule gets a state of its own", async () => {
  const library = await createProject({ name: "library", init: false });
  const parent = await createProject({ sandbox: library.sandbox, init: false });
  await parent.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib");
  await parent.commit("Add the library");
  const inner = inFolder(parent.sandbox, join(parent.dir, "lib"));

  await inner.sh("agentstate init; agentstate next 'Mend the login'");

  expect([await parent.git("status", "--porcelain"), parent.exists(".agentstate")]).toEqual(["", false]);
  await expectBriefing(inner);
  await inner.commit("Inside");
  expect(await linkedSubjects(inner)).toEqual(["Inside"]);
});

test("an unknown client or a folder outside git is refused before anything is written", async () => {
  const project = await createProject({ init: false });
  expect(await project.run("init", "--agent", "clod")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("claude"),
  });
  expect(project.exists(".agentstate")).toBe(false);
  expect(await project.run("init", { cwd: project.sandbox.home })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("git init"),
  });
});

test("config tells a command in brackets from a list", async () => {
  const project = await createProject({ init: ["--agent", "none"] });
  const set = async (typed) => (await project.json("config", "set-up", typed)).value;
  for (const command of ["[ -f a ] && [ -f b ]", "[ -f a ]", "{ a; b; }"])
    expect(await set(command)).toEqual([command]);
  expect(await set("[ make, make db ]")).toEqual(["make", "make db"]);
});
