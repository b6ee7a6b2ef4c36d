import { textAt } from "../events.ts";
import { type Headless, jsonLines, type SessionRequest } from "../headless.ts";
import { resultOf, wholePrompt } from "../plain-answer.ts";

interface Line {
  type?: string;
  sessionId?: string;
  data?: {
    content?: string;
    message?: string;
    errorType?: string;
    statusCode?: number;
    toolCallId?: string;
    toolName?: string;
    arguments?: unknown;
    error?: { code?: string };
  };
}

/** Hooks and MCP servers load only in a trusted folder, which a throwaway checkout is not. */
const READER_ARGS = ["--no-custom-instructions", "--disable-builtin-mcps", "--available-tools", "view", "grep", "glob"];

const workerArgs = ({ allowedCommands = [], folders = [] }: SessionRequest): string[] => [
  ...["--trust-folder", "--allow-tool=write"],
  ...allowedCommands.map((command) => `--allow-tool=shell(${command}:*)`),
  ...folders.flatMap((folder) => ["--add-dir", folder]),
];

const STATUSES: Record<string, number> = { authentication: 401, quota: 429, rate_limit: 429 };

export const headless: Headless = {
  command: (request) => ({
    args: [
      ...["--output-format", "json", "--no-ask-user", ...(request.model ? ["--model", request.model] : [])],
      ...(request.role === "reader" ? READER_ARGS : workerArgs(request)),
    ],
    env: request.role === "reader" ? { COPILOT_ALLOW_ALL: undefined } : {},
    input: wholePrompt(request),
  }),
  result(output) {
    const lines = jsonLines<Line>(output.stdout.toString());
    const last = (wanted: string): Line | undefined => lines.findLast(({ type }) => type === wanted);
    const error = output.code === 0 ? undefined : last("session.error")?.data;
    const refused = new Set(lines.flatMap(({ data }) => (data?.error?.code === "denied" ? [data.toolCallId] : [])));
    return resultOf(output, {
      said: last("result") && (last("assistant.message")?.data?.content ?? ""),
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
