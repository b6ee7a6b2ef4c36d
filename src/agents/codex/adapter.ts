import type { Adapter } from "../adapter.ts";
import { hookEntries, inAnyShell, SHARED_SKILLS, serverEntries } from "../client-files.ts";
import { speaking, startedByClient } from "../dialect.ts";
import { contextUsage, events, recentWords } from "./events.ts";
import { headless } from "./headless.ts";
import { userRoots } from "./settings.ts";

const ROOTS = ["sandbox_workspace_write", "writable_roots"];

/** Codex trusts a hook by a hash of all this, so any change here makes every user review it again. */
const handler = (event: string): object => ({
  command: `exec ${inAnyShell("codex", event)}`,
  // The default limit would cut the middle out of a long briefing.
  ...(/^(SessionStart|UserPromptSubmit|PostToolUse)$/.test(event) && { additionalContextLimit: 0 }),
  // Three seconds are the most that it allows.
  ...(/^(SessionEnd|Interrupt)$/.test(event) && { timeout: 3 }),
});

export const codex: Adapter = {
  id: "codex",
  name: "Codex",
  program: "codex",
  ...speaking({ events, details: startedByClient }),
  contextUsage,
  recentWords,
  headless,
  install: {
    files: ({ folder, mcp }) => [
      {
        path: ".codex/hooks.json",
        format: "json",
        entries: hookEntries(events, handler, { PreToolUse: "^(Bash|mcp__.*)$" }),
      },
      {
        path: ".codex/config.toml",
        format: "toml",
        entries: [
          // From a subfolder or a worktree, the state lies outside the sandbox. A project's list replaces the
          // person's own, so a new one starts with theirs.
          { at: ROOTS, value: [...userRoots(), folder] },
          { at: ROOTS, items: [folder] },
          ...serverEntries("mcp_servers", mcp),
        ],
      },
    ],
    skillsFolder: SHARED_SKILLS,
    trustStep:
      "Start `codex` here, trust this folder, then trust its hooks. Until then Codex skips them without a word.",
  },
  interactive: {
    // The shared background server would give hooks the environment of whichever launch started it.
    args: ["--no-daemon"],
    commands: { clear: "/clear", compact: "/compact" },
    startsWithPrompt: true,
    emptyInput: /^› Ask Codex to do anything$/m,
    busy: /esc to interrupt/,
  },
};
