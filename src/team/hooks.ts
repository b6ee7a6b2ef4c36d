// What seats need at each event. With no messages, that is a touch of one file and a stat of one folder.

import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentEvent, Reply } from "../agents/events.ts";
import { renewLease } from "../records/lease.ts";
import { sessionFile, storedSession } from "../records/live-session.ts";
import { mustPickSeat } from "../records/seat.ts";
import { chosenSeatFile, openState, type State, stateAt } from "../records/state.ts";
import { ifPresent, readIfPresent, replaceFile } from "../system/files.ts";
import { isAlive } from "../system/process-table.ts";
import { compareText } from "../system/text.ts";
import { quoteMessage, takeMessages, unreadMessages } from "./messages.ts";

interface Call {
  state: State;
  event: AgentEvent;
  room: number;
}

/** A folder that changed this recently could change again and keep its time. */
const SETTLING_MS = 2500;

/** Clearing a conversation gives the same client a new session, which keeps the seat that the old one took. */
function inheritSeat(state: State, session: string, pid: number): void {
  const choosers = ifPresent(() => readdirSync(dirname(chosenSeatFile(state, session)))) ?? [];
  const [latest] = choosers
    .flatMap((id) => storedSession(state, id) ?? [])
    .filter((earlier) => earlier.pid === pid && isAlive(pid, earlier.pidStarted))
    .sort((a, b) => compareText(b.lastActive, a.lastActive));
  if (!latest) return;
  replaceFile(chosenSeatFile(state, session), readIfPresent(chosenSeatFile(state, latest.id)) ?? "");
  Object.assign(state, stateAt(state, { session, byAgent: true }));
}

export function keepSeat({ state, event }: Call): undefined {
  if (event.type === "start" && event.source === "clear" && event.pid && state.session)
    inheritSeat(state, state.session, event.pid);
  renewLease(state);
}

export async function deliverMessages({ state, event, room }: Call): Promise<Reply | undefined> {
  if ((event.type !== "prompt" && event.type !== "tool-end") || event.deaf || event.subagent || !state.session)
    return undefined;
  const changed = statSync(join(state.folder, "messages"), { throwIfNoEntry: false })?.ctimeMs;
  if (changed === undefined) return undefined;
  const seenFile = sessionFile(state, state.session, "messages-seen");
  const seen = `${state.seat} ${state.assumedSeat} ${changed}`;
  if (readIfPresent(seenFile) === seen) return undefined;

  const isSettled = Math.abs(Date.now() - changed) > SETTLING_MS;
  const current = await openState(state, state);
  if (unreadMessages(current).length > 0 && !mustPickSeat(current))
    return { context: (await takeMessages(current, room)).map(quoteMessage).join("\n\n") || undefined };
  if (isSettled) replaceFile(seenFile, seen);
  return undefined;
}
