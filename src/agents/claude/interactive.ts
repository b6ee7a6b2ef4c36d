import type { Interactive } from "../interactive.ts";

export const interactive: Interactive = {
  args: [],
  // A suggested prompt in the input box would be taken for a draft.
  env: { CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false" },
  commands: { clear: "/clear", compact: "/compact" },
  startsWithPrompt: false,
  emptyInput: /─\n❯( Try ".*")?\n─/,
  busy: /esc to interrupt/,
};
