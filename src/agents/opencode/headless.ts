import { textAt } from "../events.ts";
import { type Headless, jsonLines, type SessionRequest } from "../headless.ts";
import { resultOf, wholePrompt } from "../plain-answer.ts";

interface Line {
  type?: string;
  sessionID?: string;
  error?: { name?: string; data?: { message?: string; statusCode?: number } };
  part?: { text?: string; cost?: number; tool?: string; state?: { input?: unknown; error?: string } };
}

/** The `plan` agent will not do: its shell can write. */
const READER_ENV = {
  OPENCODE_PERMISSION: JSON.stringify({ "*": "deny", read: "allow", grep: "allow", glob: "allow" }),
  OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  OPENCODE_DISABLE_CLAUDE_CODE: "1",
};

const allowOnly = (patterns: string[]): object => ({
  "*": "deny",
  ...Object.fromEntries(patterns.map((pattern) => [pattern, "allow"])),
});

/** Left to itself, opencode runs any command. A question would end the turn, so what is not allowed is denied. */
const workerEnv = ({ allowedCommands = [], folders = [] }: SessionRequest): NodeJS.ProcessEnv => ({
  OPENCODE_PERMISSION: JSON.stringify({
    bash: allowOnly(allowedCommands.map((command) => `${command} *`)),
    external_directory: allowOnly(folders.map((folder) => `${folder}/*`)),
  }),
});

export const headless: Headless = {
  reportsCost: true,
  command: (request) => ({
    args: [
      // Without `--dir` it believes PWD, which is this process's folder.
      ...["run", "--format", "json", "--dir", request.cwd],
      ...(request.role === "reader" ? ["--pure"] : []),
      ...(request.model ? ["--model", request.model] : []),
    ],
    env: request.role === "reader" ? READER_ENV : workerEnv(request),
    input: wholePrompt(request),
  }),
  result(output) {
    const lines = jsonLines<Line>(output.stdout.toString());
    const error = output.code === 0 ? undefined : lines.findLast(({ type }) => type === "error")?.error;
    const status = error?.name === "ProviderAuthError" ? 401 : error?.data?.statusCode;
    const finished = lines.some(({ type }) => type === "step_finish");
    return resultOf(output, {
      said: finished ? (lines.findLast(({ type }) => type === "text")?.part?.text ?? "") : undefined,
      error: error && { message: error.data?.message ?? error.name, status },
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
