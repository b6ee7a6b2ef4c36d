// The hooks are called by the plugin in state-template/clients, which also gives the token counts.
import type { Adapter } from "../adapter.ts";
import { clientTemplate, SHARED_SKILLS } from "../client-files.ts";
import {
  commonEvents,
  type Dialect,
  deaf,
  speaking,
  startedByClient,
  stop,
  stopFailure,
  type ToolNames,
  toolEnd,
  toolFailure,
} from "../dialect.ts";
import { textAt } from "../events.ts";
import { hookCommand, type Install } from "../install.ts";
import { headless } from "./headless.ts";

const TOOLS: ToolNames = { command: /^bash$/, edit: /^(write|edit|apply_patch)$/, mcp: /_/ };

const dialect: Dialect = {
  events: {
    ...commonEvents(TOOLS),
    PostToolUse: (payload) => toolEnd(TOOLS, payload, Boolean(payload.exit), textAt(payload, "output")),
    // The client has already taken the error for the tool's result.
    PostToolUseFailure: deaf(toolFailure(TOOLS)),
    // `opencode run` exits before it could be prompted again.
    Stop: (payload) => ({ ...stop(payload), deaf: !payload.attended }),
    StopFailure: stopFailure,
  },
  details: ({ attended }) => ({ ...startedByClient(), attended: attended === true }),
  context: (context) => ({ context }),
  block: (block) => ({ block }),
};

const files: Install["files"] = ({ mcp }) => {
  const text = clientTemplate("opencode-plugin.js")
    .replace('"{{command}}"', () => JSON.stringify(hookCommand("opencode", '"$1"')))
    .replace('"{{server}}"', () => JSON.stringify(mcp ? [mcp.command, ...mcp.args] : null));
  return [{ path: ".opencode/plugins/agentstate.js", format: "whole", text }];
};

export const opencode: Adapter = {
  id: "opencode",
  name: "opencode",
  program: "opencode",
  ...speaking(dialect),
  contextUsage: ({ payload: { tokens, window } }) =>
    typeof tokens === "number" ? { tokens, window: Number(window) > 0 ? Number(window) : undefined } : undefined,
  headless,
  install: { files, skillsFolder: SHARED_SKILLS },
  interactive: {
    args: [],
    commands: { clear: "/clear", compact: "/compact" },
    startsWithPrompt: true,
    // The box is three rows and the agent's name, with no row of it above them.
    emptyInput: /(^|\n)[^┃\n]*\n *┃\n *┃( +Ask anything.*)?\n *┃\n *┃ +\S.*\n *╹/,
    busy: /esc (again to )?interrupt/,
  },
};
