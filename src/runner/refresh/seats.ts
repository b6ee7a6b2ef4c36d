// What can be asked, from outside, of the seats that are open in tmux.
import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { adapterNamed } from "../../agents/registry.ts";
import { type LiveSession, storedSession } from "../../records/live-session.ts";
import type { State } from "../../records/state.ts";
import { lastTmuxSeats, type Pane, tmuxSeats } from "../../records/tmux-seat.ts";
import type { Location } from "../../store/location.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent, readIfPresent, replaceFile } from "../../system/files.ts";
import type { Goal } from "./machine.ts";

/** A headless client that the agent starts has the pane's variables too. */
export const isInPane = ({ tmux, attended, run }: LiveSession, { socket, pane }: Pane): boolean =>
  tmux?.socket === socket && tmux.pane === pane && attended !== false && !run;

/** It is in the folder, which a sandboxed agent can write. */
const requestFile = ({ local }: Location, seat: string): string => join(local, "refresh", seat);

export function takeRequest(location: Location, seat: string): Goal | undefined {
  const [file, taken] = [requestFile(location, seat), requestFile(location, `.${seat}`)];
  ifPresent(() => renameSync(file, taken));
  const text = readIfPresent(taken);
  if (text) rmSync(taken);
  return (["clear", "compact", "stop"] as const).find((goal) => goal === text);
}

/** Asks the driver of the caller's own session or, from outside one, of the seat. With no driver, says what to type. */
export function requestRefresh(
  state: State,
  goal: "clear" | "compact",
  named?: string,
): { seat: string } | { type: string } {
  const own = state.session ? storedSession(state, state.session) : undefined;
  const isForItself = state.byAgent && (!named || named === own?.seat);
  // A sandbox hides the driver's process, but a session in its pane shows that it lives.
  const driven =
    own && isForItself
      ? lastTmuxSeats(state).find((seat) => isInPane(own, seat))
      : tmuxSeats(state).find(({ seat }) => seat === state.seat);
  if (driven) {
    if (readIfPresent(requestFile(state, driven.seat)) !== "stop") replaceFile(requestFile(state, driven.seat), goal);
    return { seat: driven.seat };
  }
  if (isForItself) return { type: (own && adapterNamed(own.client).interactive?.commands[goal]) ?? `/${goal}` };
  throw new UserError(
    "no-tmux-seat",
    `The seat ${state.seat} is not open in tmux.`,
    'Open it with `agentstate run --tmux`, or tell your agent to "save and restart".',
  );
}

/** The seat named, or every seat but the caller's own. Returns their names. */
export function stopTmuxSeats(state: State, { now, seat }: { now?: boolean; seat?: string }): string[] {
  const targets = tmuxSeats(state).filter((open) =>
    seat ? open.seat === seat : !state.session || open.session !== state.session,
  );
  for (const target of targets) {
    if (now) process.kill(target.pid, "SIGTERM");
    else replaceFile(requestFile(state, target.seat), "stop");
  }
  return targets.map((target) => target.seat);
}
