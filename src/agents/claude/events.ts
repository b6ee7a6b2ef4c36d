import { type AgentEvent, type Happening, type Payload, type Reply, type ToolCall, textAt } from "../events.ts";

const EDIT_TOOLS = ["Edit", "Write", "MultiEdit", "NotebookEdit"];

function toolCall(payload: Payload): ToolCall {
  const [id, name, input] = [textAt(payload, "tool_use_id"), textAt(payload, "tool_name"), payload.tool_input];
  if (name === "Bash" || name === "PowerShell") return { id, name, kind: "command", detail: textAt(input, "command") };
  if (name.startsWith("mcp__")) return { id, name, kind: "mcp", detail: JSON.stringify(input) };
  const file = textAt(input, "file_path") || textAt(input, "notebook_path");
  return EDIT_TOOLS.includes(name) && file ? { id, name, kind: "edit", files: [file] } : { id, name, kind: "other" };
}

const lastWords = (payload: Payload): string => textAt(payload, "last_assistant_message");

/** By the client's name for each event. */
export const HAPPENINGS: Record<string, (payload: Payload) => Happening | undefined> = {
  SessionStart: ({ source }) => ({
    type: "start",
    source: source === "clear" || source === "compact" || source === "resume" ? source : "startup",
  }),
  UserPromptSubmit: (payload) => {
    const text = textAt(payload, "prompt");
    return { type: "prompt", text, byPerson: !text.startsWith("<task-notification>") };
  },
  PreToolUse: (payload) => ({ type: "tool-start", call: toolCall(payload) }),
  PostToolUse: (payload) => ({
    type: "tool-end",
    call: toolCall(payload),
    failed: false,
    output: textAt(payload.tool_response, "stdout"),
  }),
  PostToolUseFailure: (payload) => ({
    type: "tool-end",
    call: toolCall(payload),
    failed: true,
    output: textAt(payload, "error"),
  }),
  Stop: (payload) => ({
    type: "stop",
    lastWords: lastWords(payload),
    continued: payload.stop_hook_active === true,
    backgroundWork: Array.isArray(payload.background_tasks) && payload.background_tasks.length > 0,
  }),
  StopFailure: (payload) => ({
    type: "failure",
    reason: textAt(payload, "error") || "API error",
    lastWords: lastWords(payload),
  }),
  Interrupt: () => ({ type: "failure", reason: "interrupted" }),
  PreCompact: () => ({ type: "compact" }),
  SessionEnd: (payload) => ({ type: "end", reason: textAt(payload, "reason") }),
  SubagentStart: () => ({ type: "subagent-start" }),
  // Compaction ends with a SubagentStop that has no type.
  SubagentStop: (payload) =>
    payload.agent_type
      ? { type: "subagent-stop", agentType: textAt(payload, "agent_type"), lastWords: lastWords(payload) }
      : undefined,
};

export function readEvent(name: string, payload: Payload): AgentEvent | undefined {
  const clientSession = textAt(payload, "session_id");
  const happening = Object.hasOwn(HAPPENINGS, name) ? HAPPENINGS[name]?.(payload) : undefined;
  if (!happening || !clientSession) return undefined;
  const { CLAUDE_PID, CLAUDE_CODE_SESSION_ATTENDED: attended } = process.env;
  return {
    ...happening,
    clientSession,
    cwd: textAt(payload, "cwd") || process.cwd(),
    pid: Number(CLAUDE_PID) || undefined,
    attended: attended ? attended === "1" : undefined,
    transcript: textAt(payload, "transcript_path") || undefined,
    subagent: textAt(payload, "agent_id") || undefined,
    payload,
  };
}

/** Context at Stop would force another turn, and PreCompact's output would join the summary's instructions. */
const TAKES_CONTEXT = ["start", "prompt", "tool-start", "tool-end", "subagent-start"];

export function writeReply(name: string, { context, block }: Reply, { type }: AgentEvent): string {
  if (block && type === "stop") return JSON.stringify({ decision: "block", reason: block });
  if (!context || !TAKES_CONTEXT.includes(type)) return "";
  return JSON.stringify({ hookSpecificOutput: { hookEventName: name, additionalContext: context } });
}
