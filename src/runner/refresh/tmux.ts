import type { Pane } from "../../records/tmux-seat.ts";
import { UserError } from "../../system/errors.ts";
import { type RunOptions, run } from "../../system/process.ts";
import { sleep } from "../../system/time.ts";

/** Runs tmux commands in one call. tmux reads a last semicolon of any word as the end of a command. */
export async function tmux(server: string[], commands: string[][], options?: RunOptions): Promise<string> {
  const words = commands.flatMap((command) => [";", ...command.map((word) => word.replace(/;$/, "\\;"))]).slice(1);
  const { code, stdout, stderr } = await run("tmux", ["-u", ...server, ...words], options);
  if (code === 0) return stdout.toString();
  throw new UserError("tmux-failed", `tmux failed: ${stderr.trim()}`, "It needs tmux 3.0 or later.");
}

export interface View {
  /** Empty while the person scrolls back, when keys would not reach the client. */
  screen: string;
  /** When the person last pressed a key, to the second. Keys that are sent by command do not count. */
  keyAt: number;
}

export async function look({ socket, pane }: Pane): Promise<View> {
  const facts = ["display-message", "-p", "-t", pane, "#{pane_in_mode} #{session_activity}"];
  const [first = "", ...lines] = (await tmux(["-S", socket], [facts, ["capture-pane", "-p", "-t", pane]])).split("\n");
  const [inMode, activity] = first.split(" ").map(Number);
  return { screen: inMode ? "" : lines.join("\n"), keyAt: Number(activity) * 1000 };
}

const sendKeys = ({ socket, pane }: Pane, ...keys: string[]): Promise<string> =>
  tmux(["-S", socket], [["send-keys", "-t", pane, ...keys]]);

export const showNote = ({ socket }: Pane, note: string): Promise<string> =>
  tmux(["-S", socket], [["set-option", "-g", "@agentstate", note]]);

/** Copilot shows what a command can take behind it, as in `/clear [prompt]`. */
const ARGUMENT_HINT = /(?<=\/[a-z]+) [[<].*[\]>] *$/gm;

/** Whether `text` stands on lines of its own, however the box frames and wraps it. */
export function standsAlone(screen: string, text: string): boolean {
  const bare = (line: string): string => line.replace(/[\s│┃❯›>*]/g, "");
  const [lines, wanted] = [screen.replace(ARGUMENT_HINT, "").split("\n").map(bare), bare(text)];
  return lines.some((_, start) => {
    let joined = "";
    for (const line of lines.slice(start)) if (joined.length < wanted.length) joined += line;
    return joined === wanted;
  });
}

const ECHO_MS = 10_000;
/** Text and Enter that arrive together are taken for a paste. */
const PAUSE_MS = 400;

/** Types into an empty box. Enter follows only if the text shows, the person pressed no key, and `isStillIdle`. */
export async function submit(pane: Pane, text: string, before: View, isStillIdle: () => boolean): Promise<boolean> {
  await sendKeys(pane, "-l", text);
  for (
    let deadline = Date.now() + ECHO_MS, wasShown = false;
    Date.now() < deadline || wasShown;
    await sleep(PAUSE_MS)
  ) {
    const { screen, keyAt } = await look(pane);
    if (keyAt !== before.keyAt || !isStillIdle()) return false;
    const isShown = screen !== before.screen && standsAlone(screen, text);
    if (isShown && wasShown) return sendKeys(pane, "Enter").then(() => true);
    wasShown = isShown;
  }
  return false;
}

/** Deletes text that was typed and not sent, unless the person has pressed a key since: theirs may be mixed with it. */
export async function takeBack(pane: Pane, text: string, keyAt: number): Promise<void> {
  const view = await look(pane);
  if (view.keyAt !== keyAt || !standsAlone(view.screen, text)) return;
  // The Enter may have become a line break.
  await sendKeys(pane, "-N", String(text.length + 1), "BSpace");
}
