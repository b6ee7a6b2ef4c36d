/** How a client is driven at its terminal. */
export interface Interactive {
  /** Always given at launch. */
  args: string[];
  env?: Record<string, string>;
  commands: { clear: string; compact: string };
  /** Whether the start of a session, at launch or after a clear, is told only when a prompt has been sent. */
  startsWithPrompt: boolean;
  /** Matches the screen where the input box shows and holds nothing. A dialog hides the box. */
  emptyInput: RegExp;
  /** Matches the foot of the screen while a turn is running. */
  busy: RegExp;
}

/** The box and the status lines. Text further up is the conversation, which may say anything. */
const FOOT_LINES = 12;

/** Whether typing is safe, from the output of `tmux capture-pane -p`: no turn, no draft and no dialog. */
export function awaitsInput({ emptyInput, busy }: Interactive, screen: string): boolean {
  const lines = screen.split("\n").map((line) => line.replaceAll("\u00a0", " ").trimEnd());
  const foot = lines.filter(Boolean).slice(-FOOT_LINES).join("\n");
  return emptyInput.test(foot) && !busy.test(foot);
}
