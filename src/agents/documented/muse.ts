import type { Adapter } from "../adapter.ts";
import { hookEntries, inAnyShell, SHARED_SKILLS } from "../client-files.ts";
import { commonEvents, speaking, stopFailure, type ToolNames } from "../dialect.ts";

/** Its documentation does not list the tools' names. */
const TOOLS: ToolNames = { command: /^(bash|shell)$/i, edit: /write|edit|patch/i, mcp: /^mcp/ };

const events = { ...commonEvents(TOOLS), StopFailure: stopFailure };

export const muse: Adapter = {
  id: "muse",
  name: "Muse Code",
  program: "muse",
  ...speaking({ events }),
  // It kills a hook that prints over 16 KiB, and JSON adds its escapes.
  contextBytes: () => 12_000,
  contextUsage: () => undefined,
  install: {
    files: () => [
      {
        path: ".muse/hooks.json",
        format: "json",
        entries: hookEntries(events, (event) => ({ command: inAnyShell("muse", event) })),
      },
    ],
    skillsFolder: SHARED_SKILLS,
    trustStep: "Start `muse --trust-workspace` here.",
    untested: true,
  },
};
