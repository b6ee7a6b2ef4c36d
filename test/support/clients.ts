// Any of the five real clients, behind the interface that `addClaude` has.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { vi } from "vitest";
import { CLIENTS, clientProgram, packageFolder } from "../../scripts/clients.mjs";
import { awaitsInput } from "../../src/agents/interactive.ts";
import { adapterNamed } from "../../src/agents/registry.ts";
import { addClaude } from "./claude.ts";
import { DUMMY_KEY, following, startModel } from "./model.ts";
import { createProject, createSandbox, writeFiles } from "./sandbox.ts";
import { startTerminal } from "./terminal.ts";

const WINDOW = 100_000;

/** For each client: its variables, its files in HOME, the flags of a headless session, and its names for tools. */
const OTHERS = {
  codex: (url, trusted) => ({
    env: { SCRIPTED_KEY: DUMMY_KEY },
    files: {
      ".codex/config.toml": `model = "scripted"
model_provider = "scripted"
model_context_window = ${WINDOW}
check_for_update_on_startup = false
[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
[sandbox_workspace_write]
exclude_slash_tmp = true
${trusted.map((folder) => `[projects.${JSON.stringify(folder)}]\ntrust_level = "trusted"\n`).join("")}`,
    },
    flags: ["exec", "--json", "--sandbox", "workspace-write"],
  }),
  opencode: (url) => ({
    env: {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      // It installs its plugin SDK at every start, and offline that takes a minute to fail.
      npm_config_offline: "true",
    },
    files: {
      ".config/opencode/opencode.json": JSON.stringify({
        model: "scripted/scripted",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
            models: { scripted: { limit: { context: WINDOW, output: 8000 } } },
          },
        },
      }),
    },
    flags: ["run", "--format", "json"],
  }),
  gemini: (url, trusted) => ({
    env: { GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: url, GEMINI_MODEL: "gemini-2.5-pro" },
    files: {
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 1 },
      }),
      ".gemini/trustedFolders.json": JSON.stringify(
        Object.fromEntries(trusted.map((folder) => [folder, "TRUST_FOLDER"])),
      ),
    },
    flags: ["--output-format", "stream-json", "--yolo"],
  }),
  copilot: (url, trusted) => ({
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
      COPILOT_PROVIDER_MAX_PROMPT_TOKENS: String(WINDOW),
      COPILOT_PROVIDER_MAX_OUTPUT_TOKENS: "8000",
      COPILOT_MODEL: "scripted",
      // It unpacks itself at its first start.
      COPILOT_CACHE_HOME: join(packageFolder(CLIENTS.copilot), "unpacked"),
    },
    files: { ".copilot/config.json": JSON.stringify({ trustedFolders: trusted }) },
    flags: ["--output-format", "json", "--allow-all-tools"],
  }),
};

const patch = (path, content) =>
  `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, "+")}\n*** End Patch\nEOF`;

const TOOLS = {
  codex: {
    Bash: ({ command }) => ["exec_command", { cmd: command, yield_time_ms: 30_000, login: false }],
    Write: ({ file_path, content }) => ["exec_command", { cmd: patch(file_path, content) }],
    Read: ({ file_path }) => ["exec_command", { cmd: `cat ${file_path}`, login: false }],
  },
  opencode: {
    Bash: ({ command }) => ["bash", { command, description: "Scripted" }],
    Write: ({ file_path, content }) => ["write", { filePath: file_path, content }],
    Read: ({ file_path }) => ["read", { filePath: file_path }],
  },
  gemini: {
    Bash: (input) => ["run_shell_command", input],
    Write: (input) => ["write_file", input],
    Read: (input) => ["read_file", input],
  },
  copilot: {
    Bash: ({ command }) => ["bash", { command, description: "Scripted" }],
    Write: ({ file_path, content }) => ["create", { path: file_path, file_text: content }],
    Read: ({ file_path }) => ["view", { path: file_path }],
  },
};

const translator = (name) => (step) => {
  if (step.tool === "StructuredOutput") return { text: JSON.stringify(step.input), tokens: step.tokens };
  const [tool, input] = TOOLS[name][step.tool]?.(step.input) ?? [step.tool, step.input];
  return { ...step, tool, input };
};

/** Puts a client on the sandbox's PATH, pointed at a scripted model of its own. Call it before `agentstate init`. */
export async function addClient(name, sandbox, { trusted = [`${sandbox.root}/app`] } = {}) {
  if (name === "claude") return addClaude(sandbox, { trusted });
  const model = await startModel(translator(name));
  const { env, files, flags } = OTHERS[name](model.url, trusted);
  sandbox.addProgram(name, clientProgram(name));
  Object.assign(sandbox.env, { SHELL: `${sandbox.bin}/bash`, ...env });
  writeFiles(sandbox.home, files);
  const session = (project, prompt, steps = [], { args = [], ...options } = {}) =>
    following(model, steps, () =>
      sandbox.exec(name, [...flags, ...args], { cwd: project.dir, input: prompt, ...options }),
    );
  return { model, session };
}

/** Does what the person's review of hooks does in Codex, which saves a hash of each. The others need no such step. */
export async function trustHooks(name, { sandbox, dir }) {
  if (name !== "codex") return;
  const server = spawn("codex", ["app-server"], { cwd: dir, env: sandbox.env, stdio: ["pipe", "pipe", "ignore"] });
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send({ id: 2, method: "hooks/list", params: { cwds: [dir] } });
    if (id !== 2) continue;
    for (const { key, currentHash } of result.data[0].hooks) {
      const entry = `[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`;
      appendFileSync(join(sandbox.home, ".codex/config.toml"), entry);
    }
    break;
  }
  server.stdin.end();
  await once(server, "exit");
}

/** A project that is set up for one client, with every trust step taken. */
export async function projectWith(name, { init = [], ...options } = {}) {
  const sandbox = createSandbox();
  const client = await addClient(name, sandbox);
  const project = await createProject({ sandbox, init: ["--agent", name, ...init], ...options });
  await trustHooks(name, project);
  return { project, ...client };
}

/** The client's interactive screen, waiting for its first prompt. */
export async function openClient(name, project, args = []) {
  const { interactive } = adapterNamed(name);
  const terminal = await startTerminal(project, [name, ...interactive.args, ...args]);
  const awaitInput = () => terminal.waitFor((screen) => awaitsInput(interactive, screen));
  await awaitInput();
  return { ...terminal, awaitInput, commands: interactive.commands };
}

/** An adapter's own headless command, run in the sandbox. Resolves with its result and the model's `requests`. */
export function headlessSession(name, { project, model }, request, steps) {
  const { headless } = adapterNamed(name);
  const scratch = mkdtempSync(join(project.sandbox.root, "scratch-"));
  // An adapter may read the person's settings, which here are the sandbox's.
  for (const variable of ["HOME", "GEMINI_CLI_HOME"]) vi.stubEnv(variable, project.sandbox.home);
  for (const variable of ["CODEX_HOME", "OPENCODE_CONFIG_CONTENT", "COPILOT_MODEL"]) vi.stubEnv(variable, undefined);
  const defaults = { cwd: project.dir, prompt: "Do the work.", provider: { root: project.dir, settings: {} } };
  const { args, ...options } = headless.command({ ...defaults, ...request }, scratch);
  vi.unstubAllEnvs();
  return following(model, steps, async () => {
    const output = await project.sandbox.exec(name, args, { cwd: project.dir, ...options });
    return headless.result(output);
  });
}

export const count = (text, part) => text.split(part).length - 1;

export const sessionRecords = (project) =>
  readdirSync(join(project.dir, ".agentstate/sessions")).map((file) => project.read(`.agentstate/sessions/${file}`));
