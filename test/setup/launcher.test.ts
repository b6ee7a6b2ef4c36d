import { chownSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createProject, inFolder } from "../support/sandbox.ts";
import { fireHook, SETTINGS } from "./support.ts";

const launcherOf = ({ sandbox }) => inFolder(sandbox, join(sandbox.home, ".local/share/agentstate"));
const sandboxOf = ({ dir }) => ({
  filesystem: { allowWrite: [join(dir, ".agentstate")], denyWrite: [join(dir, ".git/agentstate")] },
});
const isBriefed = async (project, options) => (await fireHook(project, "SessionStart", options)).stdout !== "";

test("hooks run no file of the project's, and use no cache that a sandbox may be given", async () => {
  const project = await createProject();
  const cache = join(project.sandbox.home, ".cache");
  const script = `touch '${project.sandbox.root}/ran'\n`;
  project.write({ ".git/agentstate/hook": script, "sub/.git/agentstate/hook": script });

  await fireHook(project, "Stop", { env: { XDG_CACHE_HOME: cache } });
  await fireHook(project, "Stop", { env: { XDG_CACHE_HOME: cache }, cwd: join(project.dir, "sub") });
  await project.git("commit", "-q", "--allow-empty", "-m", "Hooked");

  expect(project.exists(".agentstate/commits")).toBe(true);
  expect([project.exists("../ran"), project.exists("../home/.cache")]).toEqual([false, false]);
});

test("the sandbox's paths follow a project that has moved", async () => {
  const first = await createProject();
  const project = inFolder(first.sandbox, `${first.dir}-moved`);
  renameSync(first.dir, project.dir);

  await fireHook(project, "SessionStart");

  expect(JSON.parse(project.read(SETTINGS)).sandbox).toEqual(sandboxOf(project));
});

test.runIf(process.geteuid?.() === 0)("a launcher or a state that another user owns is left alone", async () => {
  const project = await createProject();
  expect(await isBriefed(project)).toBe(true);

  for (const path of [join(launcherOf(project).dir, "hook"), join(project.dir, ".git/agentstate")]) {
    chownSync(path, 54321, 54321);
    expect(await fireHook(project, "SessionStart")).toMatchObject({ code: 0, stdout: "", stderr: "" });
    chownSync(path, 0, 0);
  }
});

test("with only the plugin's hooks, the history is closed to Claude Code's sandbox once that is on", async () => {
  const project = await createProject({ init: ["--agent", "none"] });
  await project.ok("plugin", "../plugin");
  const settings = project.read("../plugin/hooks/hooks.json");
  await fireHook(project, "SessionStart", { settings });
  expect(project.exists(SETTINGS)).toBe(false);

  project.write({ "../home/.claude/settings.json": '{"sandbox": {"enabled": true}}' });

  expect(await isBriefed(project, { settings })).toBe(true);
  expect(JSON.parse(project.read(SETTINGS))).toEqual({ sandbox: sandboxOf(project) });
  expect(await isBriefed(project, { settings })).toBe(true);
});

test("the first command of a newer version updates the launcher and the hooks, and an older one changes nothing", async () => {
  const project = await createProject();
  const launcher = launcherOf(project);
  const current = { hook: launcher.read("hook"), settings: project.read(SETTINGS) };
  const pretendWrittenBy = (stamp) => {
    for (const [folder, path] of [
      [launcher, "hook"],
      [project, ".git/agentstate/hook"],
    ])
      folder.write({ [path]: `# Written by agentstate ${stamp}\nexit 0\n` });
    for (const path of [SETTINGS, ".git/agentstate/installed.json"])
      project.write({ [path]: project.read(path).replaceAll("set -- claude", "set --  claude") });
  };

  pretendWrittenBy("0.0.9+abc");
  expect(await project.run("task", "list")).toMatchObject({ code: 0, stderr: "" });
  expect({ hook: launcher.read("hook"), settings: project.read(SETTINGS) }).toEqual(current);
  expect(await isBriefed(project)).toBe(true);

  const written = statSync(join(launcher.dir, "hook")).ino;
  await project.ok("task", "list");
  expect(statSync(join(launcher.dir, "hook")).ino).toBe(written);

  pretendWrittenBy("10.0.0+abc");
  await project.ok("task", "list");
  expect(launcher.read("hook")).toContain("10.0.0");
  expect(project.read(SETTINGS)).not.toBe(current.settings);
});

test("the launcher stays until the last project is uninstalled, and no command brings it back", async () => {
  const first = await createProject();
  const second = await createProject({ sandbox: first.sandbox, name: "second" });
  const settings = first.read(SETTINGS);

  await first.ok("uninstall");
  expect([await isBriefed(first, { settings }), await isBriefed(second)]).toEqual([false, true]);

  await second.ok("uninstall");
  await second.ok("status");
  expect(readdirSync(launcherOf(first).dir)).toEqual([]);
});
