import { parse } from "../../system/jsonc.lib.ts";
import { jsonLines } from "../../system/text.ts";
import { textAt } from "../events.ts";
import type { Headless, SessionRequest } from "../headless.ts";
import { promptFromOutside, resultOf, wholePrompt } from "../plain-answer.ts";
import { mergeSettings } from "../provider.ts";
import { readProvider } from "./provider.ts";

interface Line {
  type?: string;
  resetsAt?: number;
  sessionID?: string;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
  part?: { text?: string; cost?: number; tool?: string; state?: { input?: unknown; error?: string } };
}

const allowOnly = (patterns: string[]): object => ({
  "*": "deny",
  ...Object.fromEntries(patterns.map((pattern) => [pattern, "allow"])),
});

/** The person's own variable comes after the project's files, as it does in opencode. */
const settingsFor = ({ provider }: SessionRequest): object =>
  mergeSettings(provider.settings, parse(process.env.OPENCODE_CONFIG_CONTENT ?? "") ?? {});

const READER = "agentstate-reader";

/**
 * The last rule that matches wins, and only an agent's own rules come after all of the person's. The `plan` agent will
 * not do: its shell can write.
 */
function readerEnv(request: SessionRequest): NodeJS.ProcessEnv {
  const { cwd } = request;
  const permission = { ...allowOnly(["read", "grep", "glob"]), external_directory: allowOnly([`${cwd}/*`]) };
  const agent = { [READER]: { mode: "primary", permission } };
  return {
    OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...settingsFor(request), agent }),
    OPENCODE_DISABLE_PROJECT_CONFIG: "1",
    OPENCODE_DISABLE_CLAUDE_CODE: "1",
  };
}

/** Left to itself, opencode runs any command. A question would end the turn, so what is not allowed is denied. */
const workerEnv = ({ allowedCommands = [], folders = [] }: SessionRequest): NodeJS.ProcessEnv => ({
  AGENTSTATE_REPORT_LIMITS: "1",
  OPENCODE_PERMISSION: JSON.stringify({
    bash: allowOnly(allowedCommands.map((command) => `${command} *`)),
    external_directory: allowOnly(folders.map((folder) => `${folder}/*`)),
  }),
});

export const headless: Headless = {
  hooksNeedNoTrust: true,
  reportsCost: true,
  readProvider,
  command(request, scratch) {
    const args = ["run", "--format", "json", ...(request.model ? ["--model", request.model] : [])];
    // Without `--dir` it believes PWD, which is this process's folder.
    if (request.role === "worker")
      return {
        args: [...args, "--dir", request.cwd],
        env: { ...workerEnv(request), OPENCODE_CONFIG_CONTENT: JSON.stringify(settingsFor(request)) },
        input: wholePrompt(request),
      };
    // Reading a file in its own folder brings in each AGENTS.md above that file.
    return {
      args: [...args, "--dir", scratch, "--pure", "--agent", READER],
      cwd: scratch,
      env: readerEnv(request),
      input: promptFromOutside(request),
    };
  },
  result(output) {
    const lines = jsonLines<Line>(output.stdout.toString());
    // That line is the plugin's.
    const limit = lines.find(({ type }) => type === "usage-limit");
    const error = (limit ?? (output.code === 0 ? undefined : lines.findLast(({ type }) => type === "error")))?.error;
    const status = limit ? 429 : error?.name === "ProviderAuthError" ? 401 : error?.data?.statusCode;
    const finished = lines.some(({ type }) => type === "step_finish");
    return resultOf(output, {
      said: finished ? (lines.findLast(({ type }) => type === "text")?.part?.text ?? "") : undefined,
      error: error && { message: error.data?.message ?? error.name, status },
      resetsAt: limit?.resetsAt,
      costUsd: lines.reduce((sum, { part }) => sum + (part?.cost ?? 0), 0),
      denials: lines.flatMap(({ part: { tool = "", state } = {} }) =>
        /^The user (rejected permission|has specified a rule)/.test(state?.error ?? "")
          ? [{ tool, detail: textAt(state?.input, "command") || textAt(state?.input, "filePath") }]
          : [],
      ),
      clientSession: lines.find(({ sessionID }) => sessionID)?.sessionID,
    });
  },
};
