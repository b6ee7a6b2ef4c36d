import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../system/files.ts";
import { jsonLines } from "../../system/text.ts";
import { textAt } from "../events.ts";
import type { Headless, ProjectProvider } from "../headless.ts";
import { resultOf, wholePrompt } from "../plain-answer.ts";
import { mergeSettings } from "../provider.ts";
import { providerEnv, readProvider } from "./provider.ts";
import { policiesFor, policy, policyAllowing, userFile, userSettings } from "./settings.ts";

interface Line {
  type?: string;
  role?: string;
  content?: string;
  status?: string;
  session_id?: string;
  tool_id?: string;
  tool_name?: string;
  parameters?: unknown;
  stats?: { models?: Record<string, { output_tokens: number }> };
  error?: { type?: string; message?: string };
}

/** Plan mode will not do: its agent can leave it, and then has everything approved. */
const READER_RULES = [
  { toolName: "*", decision: "deny", priority: 998 },
  { toolName: ["read_file", "grep_search", "glob", "list_directory"], decision: "allow", priority: 999 },
];

/**
 * Only a folder that is not trusted has its GEMINI.md, hooks and settings dropped, and a headless session starts in one
 * only where the user's settings switch the question of trust off. So a reader gets a home of its own, with the login.
 */
function readerEnv(provider: ProjectProvider, scratch: string): NodeJS.ProcessEnv {
  const own = join(scratch, ".gemini");
  const { security, model, privacy, telemetry, general } = userSettings();
  const settings = mergeSettings(
    { security, model, privacy, telemetry, general },
    { security: provider.settings.security ?? {} },
    // Even an untrusted folder's `.env` could give the reader a key.
    { security: { folderTrust: { enabled: false } }, advanced: { ignoreLocalEnv: true } },
  );
  replaceFile(join(own, "settings.json"), JSON.stringify(settings));
  for (const file of LOGIN_FILES) if (existsSync(userFile(file))) symlinkSync(userFile(file), join(own, file));
  return { ...providerEnv(provider), GEMINI_CLI_HOME: scratch, GEMINI_RESTRICTED_MODE: "true" };
}

const LOGIN_FILES = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];

/** The client would take `@name` for a request to attach files, and has no switch against it. */
const asText = (prompt: string): string =>
  prompt.includes("@")
    ? `In this message, \\@ stands for a plain at sign.\n\n${prompt.replaceAll("@", "\\@")}`
    : prompt;

/** The exit code is the HTTP status modulo 256, or 41 where there is no login. */
const STATUSES: Record<number, number> = { 41: 401, 145: 401, 173: 429 };

/** The first line may name only "auto", and a small model that routes the request is counted beside the one that answers. */
function busiestModel(result: Line | undefined): string | undefined {
  const models = Object.entries(result?.stats?.models ?? {});
  return models.sort(([, a], [, b]) => b.output_tokens - a.output_tokens)[0]?.[0];
}

export const headless: Headless = {
  hooksNeedNoTrust: true,
  readProvider,
  command(request, scratch) {
    const { role, model, provider, allowedCommands = [], folders = [] } = request;
    const rules = join(scratch, "rules.toml");
    replaceFile(rules, role === "reader" ? policy(READER_RULES) : policyAllowing(allowedCommands));
    const args = ["--output-format", "stream-json", "--policy", rules, ...(model ? ["--model", model] : [])];
    const input = asText(wholePrompt(request));
    if (role === "reader") return { args, env: readerEnv(provider, scratch), input };
    return {
      args: [
        ...args,
        // The flag takes the place of the settings' policies.
        ...policiesFor(request.cwd).flatMap((path) => ["--policy", path]),
        "--approval-mode",
        "auto_edit",
        ...folders.flatMap((folder) => ["--include-directories", folder]),
      ],
      // A headless session cannot be asked about its folder, and refuses to start in one that is not trusted.
      env: { ...providerEnv(provider), GEMINI_CLI_TRUST_WORKSPACE: "true" },
      input,
    };
  },
  result(output) {
    const lines = jsonLines<Line>(output.stdout.toString());
    const end = lines.findLast(({ type }) => type === "result");
    const lastMessage = lines.slice(lines.findLastIndex(({ type, role }) => type === "tool_result" || role === "user"));
    const refused = lines.filter(({ error }) => /^(policy_violation|tool_not_registered)$/.test(error?.type ?? ""));
    const status = /quota/i.test(end?.error?.type ?? "") ? 429 : STATUSES[output.code];
    return resultOf(output, {
      said: end && lastMessage.map(({ role, content }) => (role === "assistant" ? content : "")).join(""),
      model: busiestModel(end),
      error: end?.status === "error" || status ? { message: end?.error?.message, status } : undefined,
      denials: refused.map(({ tool_id }) => {
        const { tool_name = "", parameters } = lines.find((line) => line.tool_id === tool_id) ?? {};
        return { tool: tool_name, detail: textAt(parameters, "command") || textAt(parameters, "file_path") };
      }),
      clientSession: lines.find(({ session_id }) => session_id)?.session_id,
    });
  },
};
