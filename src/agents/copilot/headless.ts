import { join } from "node:path";
import { jsonLines } from "../../system/text.ts";
import { textAt } from "../events.ts";
import type { Headless, SessionRequest } from "../headless.ts";
import { promptFromOutside, resultOf, wholePrompt } from "../plain-answer.ts";
import { mergeSettings, type ProviderSettings, pickSettings, readSettingsFile } from "../provider.ts";
import { ALLOWED_COMMANDS } from "./permission.ts";

interface Line {
  type?: string;
  sessionId?: string;
  data?: {
    content?: string;
    model?: string;
    message?: string;
    errorType?: string;
    statusCode?: number;
    toolCallId?: string;
    toolName?: string;
    arguments?: unknown;
    error?: { code?: string };
  };
}

const READER_ARGS = ["--no-custom-instructions", "--disable-builtin-mcps", "--available-tools", "view", "grep", "glob"];

const workerArgs = ({ allowedCommands = [], folders = [] }: SessionRequest): string[] => [
  ...["--trust-folder", "--allow-tool=write"],
  ...allowedCommands.map((command) => `--allow-tool=shell(${command}:*)`),
  ...folders.flatMap((folder) => ["--add-dir", folder]),
];

const STATUSES: Record<string, number> = { authentication: 401, quota: 429, rate_limit: 429 };

/** Providers are set up only in the person's own files, but a model's name says which of them is used. */
function readProvider(root: string): ProviderSettings {
  const files = ["settings.json", "settings.local.json"].map((name) => join(root, ".github", "copilot", name));
  return pickSettings(mergeSettings(...files.map(readSettingsFile)), /^model$/);
}

export const headless: Headless = {
  hooksNeedNoTrust: true,
  readProvider,
  command(request, scratch) {
    const { role, cwd, provider, allowedCommands = [] } = request;
    const model = request.model ?? (process.env.COPILOT_MODEL || textAt(provider.settings, "model"));
    const args = ["--output-format", "json", "--no-ask-user", ...(model ? ["--model", model] : [])];
    const input = wholePrompt(request);
    if (role === "worker")
      return {
        args: [...args, ...workerArgs(request)],
        env: { [ALLOWED_COMMANDS]: allowedCommands.join("\n") },
        input,
      };
    // No flag switches off the hooks of a trusted folder, so a reader starts outside it.
    return {
      args: [...args, "--add-dir", cwd, ...READER_ARGS],
      cwd: scratch,
      input: promptFromOutside(request),
    };
  },
  result(output) {
    const lines = jsonLines<Line>(output.stdout.toString());
    const last = (wanted: string): Line | undefined => lines.findLast(({ type }) => type === wanted);
    const error = output.code === 0 ? undefined : last("session.error")?.data;
    const refused = new Set(lines.flatMap(({ data }) => (data?.error?.code === "denied" ? [data.toolCallId] : [])));
    return resultOf(output, {
      said: last("result") && (last("assistant.message")?.data?.content ?? ""),
      model: last("assistant.message")?.data?.model,
      error: error && { message: error.message, status: STATUSES[error.errorType ?? ""] ?? error.statusCode },
      denials: lines
        .filter(({ type, data }) => type === "tool.execution_start" && refused.has(data?.toolCallId))
        .map(({ data }) => ({
          tool: data?.toolName ?? "",
          detail: textAt(data?.arguments, "command") || textAt(data?.arguments, "path"),
        })),
      clientSession: last("result")?.sessionId,
    });
  },
};
