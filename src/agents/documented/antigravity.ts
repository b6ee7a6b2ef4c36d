import type { Adapter } from "../adapter.ts";
import { inAnyShell, SHARED_SKILLS, serverFiles } from "../client-files.ts";
import { type EventReader, speaking, stop, type ToolNames, toolEnd } from "../dialect.ts";
import { type Payload, textAt } from "../events.ts";

const TOOLS: ToolNames = {
  command: /^run_command$/,
  edit: /^(write_to_file|(multi_)?replace_file_content)$/,
  mcp: /mcp/,
};

/** There is no event for a prompt or a compaction. What is owed is given before the next model call. */
const events: Record<string, EventReader> = {
  SessionStart: () => ({ type: "start", source: "startup" }),
  PreInvocation: () => ({ type: "prompt", text: "", byPerson: false }),
  PostToolUse(payload) {
    const { name, args } = (payload.toolCall ?? {}) as Payload;
    const error = textAt(payload, "error");
    return { ...toolEnd(TOOLS, { tool_name: name, tool_input: args }, Boolean(error), error), deaf: true };
  },
  Stop: (payload) =>
    /error/i.test(textAt(payload, "terminationReason")) ? { type: "failure", reason: "API error" } : stop(payload),
};

function hookEntry(event: string): { at: string[]; items: object[] } {
  const handler = { type: "command", command: inAnyShell("antigravity", event) };
  return { at: ["agentstate", event], items: [event === "PostToolUse" ? { matcher: "*", hooks: [handler] } : handler] };
}

export const antigravity: Adapter = {
  id: "antigravity",
  name: "Antigravity",
  program: "agy",
  ...speaking({
    events,
    details: (payload) => ({ clientSession: textAt(payload, "conversationId") }),
    context: (systemMessage) => ({ injectSteps: [{ systemMessage: { systemMessage } }] }),
    block: (reason) => ({ decision: "continue", reason }),
  }),
  contextUsage: () => undefined,
  install: {
    files: ({ mcp }) => [
      { path: ".agents/hooks.json", format: "json", entries: Object.keys(events).map(hookEntry) },
      ...serverFiles(".agents/mcp_config.json", mcp),
    ],
    skillsFolder: SHARED_SKILLS,
    trustStep: "Start `agy` here, and trust this folder if it asks.",
    untested: true,
  },
};
