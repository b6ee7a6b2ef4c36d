import { gist } from "../../system/gist.ts";
import type { RunResult } from "../../system/process.ts";
import { jsonLines, oneLine } from "../../system/text.ts";
import { type Payload, textAt } from "../events.ts";
import type { Headless, Login, SessionRequest, SessionResult } from "../headless.ts";
import { providerArgs, readProvider, withholdsLogin } from "./provider.ts";

interface Line {
  type?: string;
  subtype?: string;
  is_error?: boolean;
  result?: string;
  message?: { model?: string };
  errors?: string[];
  structured_output?: unknown;
  total_cost_usd?: number;
  session_id?: string;
  api_error?: string;
  api_error_status?: number | null;
  permission_denials?: { tool_name: string; tool_input: unknown }[];
  rate_limit_info?: { status?: string; resetsAt?: number };
}

/** `--bare` would isolate as well, but it breaks subscription logins. */
const readerArgs = ({ instructions = "Answer the request.", canRun }: SessionRequest): string[] => [
  ...["--safe-mode", "--setting-sources", "user", "--strict-mcp-config", "--no-session-persistence"],
  ...(canRun ? ["--tools", "Read,Grep,Glob,Bash", "--allowedTools", "Bash"] : ["--tools", "Read,Grep,Glob"]),
  ...["--permission-mode", "dontAsk", "--disallowedTools", "Read(./.agentstate/**)"],
  ...["--system-prompt", instructions],
];

/** The rules go on the command line because a folder that was never trusted has its own ignored. */
const workerArgs = ({ allowedCommands = [], folders = [] }: SessionRequest): string[] => [
  ...["--permission-mode", "acceptEdits"],
  ...folders.flatMap((folder) => ["--add-dir", folder]),
  ...allowedCommands.flatMap((command) => ["--allowedTools", `Bash(${command}:*)`]),
];

function outcomeOf(result: Line | undefined, limited: boolean): SessionResult["outcome"] {
  // An API error has the subtype "success", so only `is_error` tells.
  if (result && !result.is_error) return "finished";
  const status = result?.api_error_status ?? 0;
  if (limited || status === 429 || status >= 500 || result?.api_error === "connection_failed") return "usage-limit";
  if (result?.api_error === "no_credential" || status === 401) return "not-logged-in";
  return result?.subtype === "error_max_budget_usd" ? "out-of-budget" : "failed";
}

function readLogin({ stdout }: RunResult): Login | undefined {
  const [status] = jsonLines<Payload>(oneLine(stdout.toString()));
  if (typeof status?.loggedIn !== "boolean") return undefined;
  return {
    loggedIn: status.loggedIn,
    subscription: status.authMethod === "claude.ai",
    keyVariable: status.apiKeySource === "ANTHROPIC_API_KEY" ? status.apiKeySource : undefined,
  };
}

export const headless: Headless = {
  reportsCost: true,
  hooksNeedNoTrust: true,
  login: { args: ["auth", "status"], read: readLogin },
  readProvider,
  withholdsLogin,
  command: (request, scratch) => ({
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose"],
      ...(request.role === "reader" ? readerArgs(request) : workerArgs(request)),
      ...providerArgs(request.provider, scratch),
      ...(request.schema ? ["--json-schema", JSON.stringify(request.schema)] : []),
      ...(request.model ? ["--model", request.model] : []),
      ...(request.maxUsd ? ["--max-budget-usd", String(request.maxUsd)] : []),
    ],
    // Otherwise `@name` in a diff would attach that file.
    env: request.role === "reader" ? { CLAUDE_CODE_DISABLE_ATTACHMENTS: "1" } : {},
    input: request.prompt,
  }),
  result({ stdout, stderr, code }) {
    const lines = jsonLines<Line>(stdout.toString());
    const result = lines.findLast(({ type }) => type === "result");
    const limit = lines.findLast(({ type }) => type === "rate_limit_event")?.rate_limit_info;
    const limited = limit?.status === "rejected";
    return {
      outcome: outcomeOf(result, limited),
      text: result
        ? (result.result ?? result.errors?.join("\n") ?? "")
        : gist(stderr) || `Claude Code exited with ${code}.`,
      answer: result?.structured_output,
      costUsd: result?.total_cost_usd ?? 0,
      model: lines.findLast(({ type }) => type === "assistant")?.message?.model,
      resetsAt: limited && limit.resetsAt ? limit.resetsAt * 1000 : undefined,
      denials: (result?.permission_denials ?? []).map(({ tool_name, tool_input }) => ({
        tool: tool_name,
        detail: textAt(tool_input, "command") || textAt(tool_input, "file_path"),
      })),
      clientSession: lines.find(({ session_id }) => session_id)?.session_id,
    };
  },
};
