import {
  commonEvents,
  type EventReader,
  interrupt,
  speaking,
  stopFailure,
  type ToolNames,
  toolFailure,
} from "../dialect.ts";
import { textAt } from "../events.ts";

const TOOLS: ToolNames = {
  command: /^(Bash|PowerShell)$/,
  edit: /^(Edit|Write|MultiEdit|NotebookEdit)$/,
  mcp: /^mcp__/,
};

export const HAPPENINGS: Record<string, EventReader> = {
  ...commonEvents(TOOLS),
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

export const { readEvent, writeReply } = speaking({
  events: HAPPENINGS,
  details() {
    const { CLAUDE_PID, CLAUDE_CODE_SESSION_ATTENDED: attended } = process.env;
    return { pid: Number(CLAUDE_PID) || undefined, attended: attended ? attended === "1" : undefined };
  },
});
