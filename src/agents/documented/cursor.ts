import type { Adapter } from "../adapter.ts";
import { inAnyShell, SHARED_SKILLS, serverFiles } from "../client-files.ts";
import {
  commonEvents,
  deaf,
  type EventReader,
  speaking,
  stop,
  type ToolNames,
  toolEnd,
  toolFailure,
} from "../dialect.ts";
import { textAt } from "../events.ts";

const HOOKS_FILE = ".cursor/hooks.json";
const TOOLS: ToolNames = { command: /^Shell$/, edit: /^(Write|Delete)$/, mcp: /^MCP:/ };
const { SessionStart, PreCompact, SessionEnd } = commonEvents(TOOLS);

/** Named as in Claude Code, since Cursor also runs its hooks. Only a start and a tool's success take context. */
const events: Record<string, EventReader> = {
  SessionStart,
  UserPromptSubmit: (payload) => ({ type: "prompt", text: textAt(payload, "prompt"), byPerson: true, deaf: true }),
  PostToolUse: (payload) => toolEnd(TOOLS, payload, false, textAt(payload, "tool_output")),
  PostToolUseFailure: deaf(toolFailure(TOOLS)),
  Stop: ({ status, loop_count }) =>
    status === "aborted" || status === "error"
      ? { type: "failure", reason: status }
      : stop({ stop_hook_active: Boolean(loop_count) }),
  PreCompact,
  SessionEnd,
};

const cursorsName = (event: string): string =>
  event === "UserPromptSubmit" ? "beforeSubmitPrompt" : event.charAt(0).toLowerCase() + event.slice(1);

export const cursor: Adapter = {
  id: "cursor",
  name: "Cursor",
  program: "cursor-agent",
  ...speaking({
    events,
    details: (payload) => ({ clientSession: textAt(payload, "conversation_id") }),
    context: (additional_context) => ({ additional_context }),
    block: (followup_message) => ({ followup_message }),
  }),
  contextUsage: () => undefined,
  runsClaudeHooks: { sent: (payload) => "cursor_version" in payload, ownHooks: HOOKS_FILE },
  install: {
    files: ({ mcp }) => [
      {
        path: HOOKS_FILE,
        format: "json",
        entries: [
          { at: ["version"], value: 1 },
          ...Object.keys(events).map((event) => ({
            at: ["hooks", cursorsName(event)],
            items: [{ command: inAnyShell("cursor", event) }],
          })),
        ],
      },
      ...serverFiles(".cursor/mcp.json", mcp),
    ],
    skillsFolder: SHARED_SKILLS,
    trustStep: "Open this folder, and trust the workspace.",
    untested: true,
  },
};
