import type { Adapter } from "../adapter.ts";
import {
  commonEvents,
  type EventReader,
  interrupt,
  speaking,
  stopFailure,
  type ToolNames,
  toolEnd,
  toolFailure,
} from "../dialect.ts";
import { type Payload, textAt } from "../events.ts";

const TOOLS: ToolNames = {
  command: /^(Bash|PowerShell)$/,
  edit: /^(Edit|Write|MultiEdit|NotebookEdit)$/,
  mcp: /^mcp__/,
};

export const HAPPENINGS: Record<string, EventReader> = {
  ...commonEvents(TOOLS),
  PostToolUse: (payload) => ({
    ...toolEnd(TOOLS, payload, false, textAt(payload.tool_response, "stdout")),
    inBackground: Boolean(textAt(payload.tool_response, "backgroundTaskId")) || undefined,
    outputFile: textAt(payload.tool_response, "persistedOutputPath") || undefined,
    replaceable: payload.tool_name === "Bash" && (payload.tool_response as Payload | undefined)?.isImage !== true,
  }),
  PostToolUseFailure: toolFailure(TOOLS),
  StopFailure: stopFailure,
  Interrupt: interrupt,
  SubagentStart: () => ({ type: "subagent-start" }),
  // Compaction ends with a SubagentStop that has no type.
  SubagentStop: (payload) => {
    const [agentType, lastWords] = [textAt(payload, "agent_type"), textAt(payload, "last_assistant_message")];
    return agentType ? { type: "subagent-stop", agentType, lastWords } : undefined;
  },
};

const dialect = speaking({
  events: HAPPENINGS,
  details() {
    const { CLAUDE_PID, CLAUDE_CODE_SESSION_ATTENDED: attended } = process.env;
    return { pid: Number(CLAUDE_PID) || undefined, attended: attended ? attended === "1" : undefined };
  },
});

export const readEvent: Adapter["readEvent"] = dialect.readEvent;

export const writeReply: Adapter["writeReply"] = (name, reply, event) => {
  if (!reply.output) return dialect.writeReply(name, reply, event);
  // A replacement is ignored unless it has the shape of the tool's own response.
  const {
    persistedOutputPath: _path,
    persistedOutputSize: _size,
    ...response
  } = event.payload.tool_response as Payload;
  const updatedToolOutput = { ...response, stdout: reply.output };
  return JSON.stringify({
    hookSpecificOutput: { hookEventName: name, additionalContext: reply.context || undefined, updatedToolOutput },
  });
};
