import { expect, test } from "vitest";
import { createProject } from "../support/sandbox.ts";
import { fireHook, SETTINGS } from "./support.ts";

test("doctor fires the hooks, and tells whether the client has", async () => {
  const project = await createProject();
  const head = await project.stateGit("rev-parse", "HEAD");
  expect(await project.ok("doctor")).toMatch(/warning Claude Code: The hook works when fired, and the client has not/);
  expect(await project.stateGit("rev-parse", "HEAD")).toBe(head);
  const unhooked = await project.run("doctor", { env: { CLAUDE_CODE_SESSION_ID: "one" } });
  expect(unhooked).toMatchObject({ code: 1, stdout: expect.stringContaining("No hook has fired in this session") });

  await fireHook(project, "SessionStart");
  await project.run("hook", "claude", "Stop", { input: "{ cut off" });

  const report = await project.ok("doctor", { env: { CLAUDE_CODE_SESSION_ID: "one" } });
  expect(report).toMatch(/ok +Claude Code: .*last ran it/);
  expect(report).toMatch(/"claude Stop" failed just now: .*JSON/);
});

test("doctor finds broken hooks, and --fix puts them back", async () => {
  const project = await createProject();
  project.write({ [SETTINGS]: '{"model": "opus"}', ".agentstate/.git": null });
  const launcher = "../home/.local/share/agentstate/hook";
  project.write({ [launcher]: project.read(launcher).replace("\n", "\nexit 0\n") });

  const { code, stdout } = await project.run("doctor");

  expect(code).toBe(1);
  expect(stdout).toContain(`${SETTINGS} is not as \`init\` would leave it`);
  expect(stdout).toMatch(/problem Claude Code: Fired, the hook did not reach agentstate/);
  expect(stdout).toMatch(/problem git hooks: Fired/);
  expect(stdout).toContain(".agentstate/.git does not point at the history");
  expect((await project.json("doctor", "--fix")).healthy).toBe(true);
  expect(JSON.parse(project.read(SETTINGS))).toMatchObject({ model: "opus", hooks: { Stop: [{}] } });
});

test("doctor names unreadable files, bad and unknown settings, and a setting that turns hooks off", async () => {
  const project = await createProject();
  project.write({
    ".agentstate/decisions/bad.md": "---\nwhy: [\n---\n# Bad\n",
    ".agentstate/config.yaml": "format: 1\nchekcs: npm test\nsnapshot-max-file-mb: lots\ninstall: [1]\n",
    ".claude/settings.json": '{"disableAllHooks": true}',
  });

  const { code, stdout } = await project.run("doctor");

  expect(code).toBe(1);
  for (const text of [
    "decisions/bad.md:",
    "config.yaml:2: there is no setting `chekcs`",
    "config.yaml:3",
    "config.yaml:4",
    "disableAllHooks",
  ])
    expect(stdout).toContain(text);
});
