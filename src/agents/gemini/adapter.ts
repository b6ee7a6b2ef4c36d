import type { Adapter } from "../adapter.ts";
import { hookEntries, SHARED_SKILLS, serverEntries } from "../client-files.ts";
import { speaking, startedByClient } from "../dialect.ts";
import { hookCommand } from "../install.ts";
import { contextUsage, events, recentWords } from "./events.ts";
import { headless } from "./headless.ts";
import { policyAllowing, SETTINGS } from "./settings.ts";

/** Gemini CLI pastes variables into its settings unquoted. Written this way, PWD is left to the shell. */
const handler = (event: string): object => ({ name: "agentstate", command: hookCommand("gemini", event, `\${PWD%/}`) });

const MATCHERS = { BeforeTool: "^(run_shell_command|mcp_.*)$", PreCompress: "manual" };

/** The `tools.allowed` setting will not do: it denies every command that it does not list. */
const POLICY = ".gemini/agentstate.toml";

const IGNORE_FILE = ".gemini/agentstate.ignore";

export const gemini: Adapter = {
  id: "gemini",
  name: "Gemini CLI",
  program: "gemini",
  ...speaking({ events, details: startedByClient }),
  contextUsage,
  recentWords,
  headless,
  install: {
    files: ({ mcp, safeCommands }) => [
      {
        path: SETTINGS,
        format: "jsonc",
        entries: [
          ...hookEntries(events, handler, MATCHERS),
          // Any path here switches the usual folder off.
          { at: ["policyPaths"], items: [POLICY, "~/.gemini/policies"] },
          { at: ["context", "fileFiltering", "customIgnoreFilePaths"], items: [IGNORE_FILE] },
          ...serverEntries("mcpServers", mcp),
        ],
      },
      { path: POLICY, format: "whole", text: `${policyAllowing(safeCommands)}\n` },
      // Its file tools refuse what git ignores.
      { path: IGNORE_FILE, format: "whole", text: "!.agentstate/\n" },
    ],
    skillsFolder: SHARED_SKILLS,
    trustStep: "Start `gemini` in this folder, not one below it, and trust the folder.",
  },
  interactive: {
    args: [],
    commands: { clear: "/clear", compact: "/compress" },
    startsWithPrompt: false,
    emptyInput: /^[│ ]*[>*] +Type your message or @path\/to\/file[│ ]*$/m,
    busy: /esc to cancel|Executing Hook/,
  },
};
