import type { Adapter } from "../adapter.ts";
import { SHARED_SKILLS, serverFiles } from "../client-files.ts";
import { speaking, startedByClient } from "../dialect.ts";
import { hookCommand } from "../install.ts";
import { contextUsage, events, recentWords, transcriptOf } from "./events.ts";
import { headless } from "./headless.ts";
import { permissionFor, SAFE_COMMANDS } from "./permission.ts";

const HOOKS_FILE = ".github/hooks/agentstate.json";

const { readEvent, writeReply } = speaking({
  events,
  details: (payload) => ({ ...startedByClient(), transcript: transcriptOf(payload) }),
  context: (additionalContext) => ({ additionalContext }),
});

export const copilot: Adapter = {
  id: "copilot",
  name: "GitHub Copilot CLI",
  program: "copilot",
  readEvent,
  writeReply: (name, reply, event) => permissionFor(event) ?? writeReply(name, reply, event),
  // It cuts the text at 10 KB after a tool call, and passes 60 KB elsewhere.
  contextBytes: ({ type }) => (type === "tool-end" ? 10_000 : 60_000),
  contextUsage,
  recentWords,
  headless,
  // The variable alone could be inherited by a Claude Code that Copilot started, whose payloads have no timestamp.
  runsClaudeHooks: { sent: ({ timestamp }) => Boolean(timestamp && process.env.COPILOT_CLI), ownHooks: HOOKS_FILE },
  install: {
    files: ({ mcp, safeCommands }) => [
      {
        path: HOOKS_FILE,
        format: "json",
        entries: [
          { at: ["version"], value: 1 },
          ...Object.keys(events).map((event) => ({
            at: ["hooks", event],
            items: [
              {
                type: "command",
                bash: hookCommand("copilot", event),
                timeoutSec: 60,
                ...(event === "PreToolUse" && { env: { [SAFE_COMMANDS]: safeCommands.join("\n") } }),
              },
            ],
          })),
        ],
      },
      ...serverFiles(".mcp.json", mcp),
    ],
    skillsFolder: SHARED_SKILLS,
    trustStep: "Start `copilot` here, and trust this folder for future sessions. Until then `copilot -p` skips hooks.",
  },
  interactive: {
    args: [],
    commands: { clear: "/clear", compact: "/compact" },
    startsWithPrompt: true,
    // The foot names the help key only while the client is waiting.
    emptyInput: /─\n❯\n─+\n.*\? help/,
    busy: /Working|Compacting|esc (esc|to cancel|cancel|interrupt)/,
  },
};
