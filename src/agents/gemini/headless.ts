import { join } from "node:path";
import { replaceFile } from "../../system/files.ts";
import { textAt } from "../events.ts";
import { type Headless, jsonLines, type SessionRequest } from "../headless.ts";
import { resultOf, wholePrompt } from "../plain-answer.ts";

interface Line {
  type?: string;
  role?: string;
  content?: string;
  status?: string;
  session_id?: string;
  tool_id?: string;
  tool_name?: string;
  parameters?: unknown;
  error?: { type?: string; message?: string };
}

const policy = (rules: object[]): string =>
  rules
    .flatMap((rule) => ["[[rule]]", ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)])
    .join("\n");

/** Plan mode will not do: its agent can leave it, and then has everything approved. */
const READER_RULES = [
  { toolName: "*", decision: "deny", priority: 998 },
  { toolName: ["read_file", "grep_search", "glob", "list_directory"], decision: "allow", priority: 999 },
];

const READER_SETTINGS = {
  hooksConfig: { enabled: false },
  skills: { enabled: false },
  context: { fileName: "no-instructions.none" },
};

const workerRules = ({ allowedCommands: commandPrefix = [] }: SessionRequest): object[] =>
  commandPrefix.length > 0
    ? [{ toolName: "run_shell_command", commandPrefix, allowRedirection: true, decision: "allow", priority: 1 }]
    : [];

/** The exit code is the HTTP status modulo 256, or 41 where there is no login. */
const STATUSES: Record<number, number> = { 41: 401, 145: 401, 173: 429 };

export const headless: Headless = {
  command(request, scratch) {
    const { role, cwd, model, folders = [] } = request;
    const rules = join(scratch, "rules.toml");
    replaceFile(rules, policy(role === "reader" ? READER_RULES : workerRules(request)));
    const args = ["--output-format", "stream-json", "--policy", rules, ...(model ? ["--model", model] : [])];
    const include = (folder: string): string[] => ["--include-directories", folder];
    // A headless session cannot be asked about its folder, and refuses to start in one that is not trusted.
    const env = { GEMINI_CLI_TRUST_WORKSPACE: "true" };
    const input = wholePrompt(request);
    if (role === "worker")
      return { args: [...args, "--approval-mode", "auto_edit", ...folders.flatMap(include)], env, input };
    // No flag drops a project's settings and GEMINI.md, so a reader starts in a folder with settings of its own.
    replaceFile(join(scratch, ".gemini", "settings.json"), JSON.stringify(READER_SETTINGS));
    return {
      args: [...args, "--extensions", "none", ...include(cwd)],
      cwd: scratch,
      env,
      input: `The project is in ${cwd}. Read its files by their full paths, and name them relative to it.\n\n${input}`,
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
      error: end?.status === "error" || status ? { message: end?.error?.message, status } : undefined,
      denials: refused.map(({ tool_id }) => {
        const { tool_name = "", parameters } = lines.find((line) => line.tool_id === tool_id) ?? {};
        return { tool: tool_name, detail: textAt(parameters, "command") || textAt(parameters, "file_path") };
      }),
      clientSession: lines.find(({ session_id }) => session_id)?.session_id,
    });
  },
};
