import type { Interactive } from "../interactive.ts";

export const interactive: Interactive = {
  args: [],
  promptArgs: ["--"],
  commands: { clear: "/clear", compact: "/compact", quit: "/exit" },
  startsWithPrompt: false,
  emptyInput: /─\n❯( Try ".*")?\n─/,
  busy: /esc to interrupt/,
};
