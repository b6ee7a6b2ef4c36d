import { spawn } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { fireHook, SETTINGS } from "../setup/support.ts";
import { createProject, createSandbox, writeFiles } from "../support/sandbox.ts";

const gateway = (url) =>
  JSON.stringify({ env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_AUTH_TOKEN: "open-sesame", DEBUG: "1" } });

/** The clients are stand-ins that note their name and the settings that they were handed, and fail. */
async function projectWithWork({ files = {}, agent = "claude" } = {}) {
  const sandbox = createSandbox();
  const script = `#!/bin/sh
basename "$0" >>'${sandbox.root}/started'
while [ $# -gt 0 ]; do [ "$1" = --settings ] && cp "$2" '${sandbox.root}/settings'; shift; done
exit 1
`;
  writeFiles(sandbox.bin, { claude: script, opencode: script });
  const project = await createProject({ sandbox, init: false });
  project.write(files);
  await project.ok("init", "--agent", agent);
  const { id } = await project.json("task", "add", "Add tusks", "--accept", "There are two tusks.");
  await project.sh(`agentstate task start ${id}; echo 2 >tusks; agentstate task done ${id}`);
  async function evaluate(options = {}) {
    const { stdout } = await project.run("evaluate", options);
    const started = (await project.sh("sort -u ../started; rm ../started")).stdout.trim();
    return { stdout, started };
  }
  return { project, evaluate };
}

test("a provider that changed after init is used only once the person has approved it", async () => {
  const { project, evaluate } = await projectWithWork({ files: { [SETTINGS]: gateway("https://first.example") } });
  project.write({ [SETTINGS]: `\ufeff${gateway("https://second.example")}\r\n` });
  await project.ok("init");
  expect(await evaluate()).toEqual({ started: "", stdout: expect.stringContaining("provider or login have changed") });

  const item = (await project.json("review")).find(({ topic }) => topic === "provider");
  expect(item.detail).toContain("https://second.example");
  await project.ok("review", "approve", item.id);

  expect((await evaluate()).started).toBe("claude");
  expect(JSON.parse(project.read("../settings"))).toEqual({
    env: { ANTHROPIC_BASE_URL: "https://second.example", ANTHROPIC_AUTH_TOKEN: "open-sesame" },
  });
  expect(item.detail + (await project.sh("grep -r open-sesame .agentstate .git")).stdout).not.toContain("open-sesame");
});

test.for([
  ["removed", null, "provider or login have changed"],
  ["broken", '{\n"env": ', "is not valid JSON (line 2)"],
])("with the project's provider settings %s, no other provider is used", async ([, text, reason]) => {
  const { project, evaluate } = await projectWithWork({ files: { [SETTINGS]: gateway("https://first.example") } });

  project.write({ [SETTINGS]: text });

  expect(await evaluate()).toEqual({ started: "", stdout: expect.stringContaining(reason) });
});

test("the evaluator is a client that the project uses, and not the first one installed", async () => {
  const { project, evaluate } = await projectWithWork({ agent: "opencode" });
  expect((await evaluate()).started).toBe("opencode");

  project.write({ "../bin/opencode": null });

  expect(await evaluate()).toEqual({ started: "", stdout: expect.stringContaining("--evaluator claude") });
});

test("of several clients, the evaluator is the one that last had a session", async () => {
  const { project, evaluate } = await projectWithWork({ agent: "claude,opencode" });
  await fireHook(project, "SessionStart");
  await project.ok("hook", "opencode", "SessionStart", { input: JSON.stringify({ session_id: "two" }) });

  expect((await evaluate()).started).toBe("opencode");
});

test.runIf(process.platform === "linux")("a session's withheld token is not replaced by another login", async () => {
  const { project, evaluate } = await projectWithWork();
  const client = spawn("sleep", ["60"], { env: { ...project.sandbox.env, CLAUDE_CODE_OAUTH_TOKEN: "dummy" } });
  onTestFinished(() => void client.kill());

  const result = await evaluate({ env: { CLAUDE_PID: String(client.pid) } });

  expect(result).toEqual({ started: "", stdout: expect.stringContaining("does not pass this session's login token") });
});
