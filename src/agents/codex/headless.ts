import { jsonLines } from "../../system/text.ts";
import type { Headless, SessionRequest } from "../headless.ts";
import { resultOf, wholePrompt } from "../plain-answer.ts";
import { userServers } from "./settings.ts";
import { inheritedTrust } from "./trust.ts";

interface Line {
  type?: string;
  thread_id?: string;
  error?: { message?: string };
  item?: { type?: string; text?: string; status?: string; command?: string };
}

const config = (...settings: string[]): string[] => settings.flatMap((setting) => ["--config", setting]);

/** Codex reads through its shell, which the sandbox keeps from writing. An untrusted folder's settings are not loaded. */
const readerArgs = ({ cwd }: SessionRequest): string[] => [
  ...["--sandbox", "read-only", "--ephemeral", "--skip-git-repo-check", "--ignore-rules"],
  ...["hooks", "memories", "plugins", "apps", "multi_agent"].flatMap((feature) => ["--disable", feature]),
  ...config("project_doc_max_bytes=0", "skills.include_instructions=false", 'web_search="disabled"'),
  ...config(`projects={${JSON.stringify(cwd)}={trust_level="untrusted"}}`),
  // An MCP server runs outside the sandbox.
  ...config(`mcp_servers={${userServers().map((name) => `${JSON.stringify(name)}={enabled=false}`)}}`),
];

/** The sandbox takes the place of a list of allowed commands. */
const workerArgs = ({ cwd, folders = [] }: SessionRequest): string[] => [
  ...["--sandbox", "workspace-write"],
  ...config(...inheritedTrust(cwd)),
  ...folders.flatMap((folder) => ["--add-dir", folder]),
];

/** A failure comes as a sentence of the client's, with no code. */
function statusOf(message: string): number | undefined {
  if (/usage limit|quota exceeded|out of credits|status:? 429/i.test(message)) return 429;
  return /status:? 401|(log|sign) in again|missing environment variable/i.test(message) ? 401 : undefined;
}

export const headless: Headless = {
  sandboxed: true,
  command: (request) => ({
    args: [
      ...["exec", "--json", ...config('approval_policy="never"')],
      ...(request.role === "reader" ? readerArgs(request) : workerArgs(request)),
      ...(request.model ? ["--model", request.model] : []),
    ],
    input: wholePrompt(request),
  }),
  result(output) {
    const lines = jsonLines<Line>(output.stdout.toString());
    const items = lines.flatMap(({ type, item }) => (type === "item.completed" && item) || []);
    const end = lines.findLast(({ type }) => type === "turn.completed" || type === "turn.failed");
    const message = end?.error?.message;
    return resultOf(output, {
      said: end && (items.findLast(({ type }) => type === "agent_message")?.text ?? ""),
      error: message === undefined ? undefined : { message, status: statusOf(message) },
      denials: items.flatMap(({ status, type = "", command = "" }) =>
        status === "declined" ? [{ tool: type, detail: command }] : [],
      ),
      clientSession: lines.find(({ thread_id }) => thread_id)?.thread_id,
    });
  },
};
