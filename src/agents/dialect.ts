// Claude Code's hook format, which the other clients copy. A `Dialect` says where one of them departs from it.
import type { Adapter } from "./adapter.ts";
import { type AgentEvent, type Happening, type Payload, type ToolCall, textAt } from "./events.ts";

/** Patterns for a client's names of its tools. */
export type ToolNames = Record<"command" | "edit" | "mcp", RegExp>;

export type Details = Partial<Omit<AgentEvent, "type" | "payload">>;

export type EventReader = (payload: Payload) => (Happening & Details) | undefined;

export interface Dialect {
  /** By the client's name for each event. */
  events: Record<string, EventReader>;
  /** What is known at every event, where Claude Code's fields do not say it. */
  details?(payload: Payload): Details;
  /** The replies that give the model text, and that keep a turn going. */
  context?(text: string, eventName: string): object;
  block?(reason: string): object;
}

const PATH_KEYS = ["file_path", "notebook_path", "filePath", "path", "TargetFile"];
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

/** An edit names one file, or holds a patch. */
function editedFiles(input: unknown): string[] {
  const file = PATH_KEYS.map((key) => textAt(input, key)).find(Boolean);
  const texts = [input, ...Object.values(typeof input === "object" ? (input ?? {}) : {})].filter(
    (text) => typeof text === "string",
  );
  return file ? [file] : [...texts.join("\n").matchAll(PATCHED_FILE)].map(([, path = ""]) => path.trim());
}

export function toolCall(tools: ToolNames, payload: Payload): ToolCall {
  const [id, name, input] = [textAt(payload, "tool_use_id"), textAt(payload, "tool_name"), payload.tool_input];
  if (tools.command.test(name))
    return { id, name, kind: "command", detail: textAt(input, "command") || textAt(input, "CommandLine") };
  const files = tools.edit.test(name) ? editedFiles(input) : [];
  if (files.length > 0) return { id, name, kind: "edit", files };
  return tools.mcp.test(name) ? { id, name, kind: "mcp", detail: JSON.stringify(input) } : { id, name, kind: "other" };
}

export const toolEnd = (tools: ToolNames, payload: Payload, failed: boolean, output: string): Happening => ({
  type: "tool-end",
  call: toolCall(tools, payload),
  failed,
  output,
});

export const stop = (payload: Payload, lastWords = textAt(payload, "last_assistant_message")): Happening => ({
  type: "stop",
  lastWords,
  continued: payload.stop_hook_active === true,
  backgroundWork: Array.isArray(payload.background_tasks) && payload.background_tasks.length > 0,
});

/** How Claude Code begins a prompt that a background task, another agent or a channel has sent. */
const MACHINE_ENVELOPE =
  /^(Another Claude session sent a message|<(task-notification|(cross-session|teammate|agent)-message|channel)[ >])/;

/** The events that read alike wherever they have Claude Code's names. */
export const commonEvents = (tools: ToolNames): Record<CommonEvent, EventReader> => ({
  SessionStart: ({ source }) => ({
    type: "start",
    source: source === "clear" || source === "compact" || source === "resume" ? source : "startup",
  }),
  UserPromptSubmit: (payload) => {
    const text = textAt(payload, "prompt");
    // A subagent's prompt is written by the agent that started it.
    return { type: "prompt", text, byPerson: !MACHINE_ENVELOPE.test(text) && !textAt(payload, "agent_id") };
  },
  PreToolUse: (payload) => ({ type: "tool-start", call: toolCall(tools, payload) }),
  PostToolUse: (payload) => toolEnd(tools, payload, false, textAt(payload.tool_response, "stdout")),
  Stop: (payload) => stop(payload),
  PreCompact: () => ({ type: "compact" }),
  SessionEnd: (payload) => ({ type: "end", reason: textAt(payload, "reason") }),
});

type CommonEvent =
  `Session${"Start" | "End"}` | `${"Pre" | "Post"}ToolUse` | "UserPromptSubmit" | "Stop" | "PreCompact";

export const toolFailure =
  (tools: ToolNames): EventReader =>
  (payload) =>
    toolEnd(tools, payload, true, textAt(payload, "error") || textAt(payload, "error_message"));

export const stopFailure: EventReader = (payload) => ({
  type: "failure",
  reason: textAt(payload, "error") || "API error",
  lastWords: textAt(payload, "last_assistant_message"),
});

/** For an event at which text would not reach the model. */
export const deaf =
  (read: EventReader): EventReader =>
  (payload) => {
    const happening = read(payload);
    return happening && { ...happening, deaf: true };
  };

export const interrupt: EventReader = () => ({ type: "failure", reason: "interrupted" });

/** The launcher replaces the hook's shell, so where a client starts its hooks itself, it is their parent. */
export const startedByClient = (): Details =>
  // On Windows the shell stays, and ends with the hook.
  process.platform === "win32" ? {} : { pid: process.ppid };

/** Context at a stop would force another turn, and before a compaction it would join the summary's instructions. */
const TAKES_CONTEXT = ["start", "prompt", "tool-start", "tool-end", "subagent-start"];

export const speaking = ({
  events,
  details,
  context = (additionalContext, hookEventName) => ({ hookSpecificOutput: { hookEventName, additionalContext } }),
  block = (reason) => ({ decision: "block", reason }),
}: Dialect): Pick<Adapter, "readEvent" | "writeReply"> => ({
  readEvent(name, payload) {
    const happening = Object.hasOwn(events, name) ? events[name]?.(payload) : undefined;
    const event = happening && {
      clientSession: textAt(payload, "session_id"),
      cwd: textAt(payload, "cwd") || process.cwd(),
      transcript: textAt(payload, "transcript_path") || undefined,
      subagent: textAt(payload, "agent_id") || undefined,
      ...details?.(payload),
      ...happening,
      payload,
    };
    return event?.clientSession ? event : undefined;
  },
  writeReply(name, reply, { type, deaf: isDeaf }) {
    if (isDeaf) return "";
    if (reply.block && type === "stop") return JSON.stringify(block(reply.block));
    return reply.context && TAKES_CONTEXT.includes(type) ? JSON.stringify(context(reply.context, name)) : "";
  },
});
