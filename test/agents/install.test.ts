import { createHash } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { allAdapters } from "../../src/agents/registry.ts";
import { parse } from "../../src/system/toml.lib.ts";
import { count, sessionRecords } from "../support/clients.ts";
import { createProject, createSandbox } from "../support/sandbox.ts";

const ALL = allAdapters()
  .map(({ id }) => id)
  .join();
const listFiles = async (project) =>
  (await project.sh("find . -name .git -prune -o -name .agentstate -prune -o -print | sort")).stdout;

test("every client is set up out of git's sight, checked, and removed without a trace", async () => {
  const project = await createProject({ init: false });
  const persons = {
    ".codex/config.toml": '# Mine\nmodel = "big"\n\n[sandbox_workspace_write]\nwritable_roots = ["/data"]\n',
    ".gemini/settings.json": '{\n  // Mine\n  "hooks": { "AfterTool": [{ "hooks": [] }] }\n}\n',
  };
  project.write(persons);
  const [files, status] = [await listFiles(project), await project.git("status", "--porcelain", "-uall")];

  const output = await project.ok("init", "--agent", ALL, "--mcp");

  for (const { name, install } of allAdapters().filter(({ install }) => install.trustStep))
    expect(output).toContain(`${name}: ${install.trustStep}`);
  expect(await project.git("status", "--porcelain", "-uall")).toBe(status);
  expect(project.read(".codex/config.toml")).toMatch(/writable_roots = \[\s*"\/data",\s*".*\/app\/\.agentstate"/);
  expect(project.read("AGENTS.md")).toContain("Run `agentstate brief` when you start");
  const { stdout } = await project.run("doctor");
  expect(count(stdout, "has not run it yet")).toBe(8);
  expect(stdout.match(/Cursor|Antigravity|Muse Code|from documentation, not run/g).join()).toBe(
    ["Cursor", "Antigravity", "Muse Code"].map((name) => `${name},from documentation, not run`).join(),
  );

  await project.ok("uninstall");

  expect(await listFiles(project)).toBe(files);
  for (const [path, text] of Object.entries(persons)) expect(project.read(path)).toBe(text);
});

test("files that the project tracks are changed only with consent", async () => {
  const files = { "AGENTS.md": "# Rules\n", ".codex/config.toml": "", ".gemini/settings.json": "{}\n" };
  const project = await createProject({ files, init: ["--agent", "codex,gemini,other"] });

  expect(await project.git("status", "--porcelain")).toBe("");

  await project.ok("init", "--edit-shared");

  expect((await project.git("diff", "--name-only")).split("\n")).toEqual(Object.keys(files).sort());
});

test("Codex keeps the person's own writable roots, unless the project has a list of its own", async () => {
  const project = await createProject({ init: false });
  const { home } = project.sandbox;
  const config = (...roots) => `[sandbox_workspace_write]\nwritable_roots = ${JSON.stringify(roots)}\n`;
  const rootsAfterInit = async (...own) => {
    project.write({ "../home/.codex/config.toml": config(...own) });
    await project.ok("init", "--agent", "codex");
    return parse(project.read(".codex/config.toml")).sandbox_workspace_write.writable_roots;
  };
  const state = `${project.dir}/.agentstate`;

  expect(await rootsAfterInit()).toEqual([state]);
  expect(await rootsAfterInit("/data", "~/.cache", "../pip")).toEqual(["/data", "~/.cache", `${home}/pip`, state]);
  expect(await rootsAfterInit("/other")).toEqual(["/other", state]);
  project.write({ "../home/.codex/config.toml": config("/later") });
  expect((await project.run("doctor")).stdout).toContain(".codex/config.toml");
  await project.ok("uninstall");
  expect(project.exists(".codex")).toBe(false);

  project.write({ ".codex/config.toml": config() });
  expect(await rootsAfterInit("/data")).toEqual([state]);
  expect(await rootsAfterInit("/data")).toEqual([state]);
});

test("Codex's hooks are the same in every project and version, since any change revokes their trust", () => {
  vi.stubEnv("CODEX_HOME", createSandbox().home);
  onTestFinished(() => vi.unstubAllEnvs());
  const [hooks] = allAdapters()
    .find(({ id }) => id === "codex")
    .install.files({ folder: "" });

  expect(createHash("sha1").update(JSON.stringify(hooks)).digest("hex")).toMatchInlineSnapshot(
    `"225a0b3e20933bf5fa88a44cf7fb5db75b898b87"`,
  );
});

/** Runs every command that a client's file has for an event, as the client would. */
async function fire(project, file, event, payload, env) {
  const config = JSON.parse(project.read(file));
  const [entry] = (config.hooks ?? config.agentstate)[event];
  const { command } = entry.hooks?.[0] ?? entry;
  const { stdout } = await project.sh(command, { input: JSON.stringify(payload), env });
  return stdout ? JSON.parse(stdout) : undefined;
}

test.each([
  ["copilot", 10_000, ({ additionalContext }) => additionalContext],
  ["muse", 16_000, ({ hookSpecificOutput }) => hookSpecificOutput.additionalContext],
])("%s gets all of a long briefing in Japanese, in parts of at most %i bytes", async (name, limit, textOf) => {
  const project = await createProject({ init: ["--agent", name] });
  const long = (word) => `${word}${"解析器を直す。".repeat(250)}`;
  await project.ok("handoff", "--did", long("済"), "--open", long("未"), "--next", long("次"));
  const send = async (event, fields) =>
    (await project.run("hook", name, event, { input: JSON.stringify({ session_id: "a", ...fields }) })).stdout;
  await send("UserPromptSubmit", { prompt: long("頼") });
  const toolEnd = () => send("PostToolUse", { tool_name: "view" });
  while (await toolEnd());
  await send("PreCompact", { trigger: "manual" });

  const parts = [];
  for (let reply = await toolEnd(); reply; reply = await toolEnd()) parts.push(textOf(JSON.parse(reply)));

  expect(parts.length).toBeGreaterThan(1);
  for (const part of parts) expect(Buffer.byteLength(part)).toBeLessThanOrEqual(limit);
  const briefing = await project.ok("brief");
  const whole = parts.join("\n");
  expect(count(whole, "# agentstate briefing")).toBe(1);
  for (const word of ["済", "未", "次", "頼"]) expect(whole).toContain(long(word).slice(0, 200));
  expect(whole.split("\n").at(-1)).toBe(briefing.split("\n").at(-1));
});

describe("from documentation, not run", () => {
  const briefing = expect.stringContaining("# agentstate briefing");
  const cursor = { conversation_id: "c1", cursor_version: "2.6" };

  test("Cursor is briefed at its start, and at the tool call after a compaction", async () => {
    const project = await createProject({ init: ["--agent", "cursor,claude"] });
    const send = (event, fields) => fire(project, ".cursor/hooks.json", event, { ...cursor, ...fields });

    expect(await fire(project, ".claude/settings.local.json", "SessionStart", cursor)).toBeUndefined();
    expect(await send("sessionStart")).toEqual({ additional_context: briefing });
    await send("preCompact");
    expect(await send("beforeSubmitPrompt", { prompt: "Build it" })).toBeUndefined();
    const call = { tool_name: "Shell", tool_input: { command: "make" } };
    expect(await send("postToolUse", call)).toEqual({ additional_context: briefing });
    await send("stop", { status: "completed" });
    expect(sessionRecords(project)).toEqual([expect.stringMatching(/client: cursor.*Build it.*ok: make/s)]);
  });

  test("Cursor is answered in its own format through Claude Code's hooks", async () => {
    const project = await createProject({ init: ["--agent", "claude"] });

    const reply = await fire(project, ".claude/settings.local.json", "SessionStart", cursor);

    expect(reply).toEqual({ additional_context: briefing });
  });

  test("Antigravity is briefed, recorded and checkpointed", async () => {
    const project = await createProject({ init: ["--agent", "antigravity"] });
    const send = (event, fields) => fire(project, ".agents/hooks.json", event, { conversationId: "a1", ...fields });

    expect(await send("PreInvocation")).toEqual({ injectSteps: [{ systemMessage: { systemMessage: briefing } }] });
    expect(await send("PreInvocation")).toBeUndefined();
    await send("PostToolUse", { toolCall: { name: "run_command", args: { CommandLine: "make" } }, error: "exit 2" });
    await send("Stop");
    expect(sessionRecords(project)).toEqual([expect.stringMatching(/client: antigravity.*failed: make/s)]);
  });

  test("Muse is briefed, recorded and checkpointed", async () => {
    const project = await createProject({ init: ["--agent", "muse"] });
    const send = (event, fields) => fire(project, ".muse/hooks.json", event, { session_id: "m1", ...fields });

    expect(await send("SessionStart", { source: "compact", transcript_path: null })).toEqual({
      hookSpecificOutput: { hookEventName: "SessionStart", additionalContext: briefing },
    });
    await send("UserPromptSubmit", { prompt: "Build it" });
    await send("Stop", { last_assistant_message: "It is built." });
    expect(sessionRecords(project)).toEqual([expect.stringMatching(/client: muse.*Build it.*It is built/s)]);
  });
});
