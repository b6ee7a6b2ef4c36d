// Showing and tuning the context watch.
import { readStatusLine } from "../agents/claude/context.ts";
import { sessionId } from "../agents/presence.ts";
import { describeFullness, type Fullness, fullnessOf } from "../records/fullness.ts";
import { isRunning, liveSessions, saveWindowHint, storedSession } from "../records/live-session.ts";
import { contextCap, contextPoints, contextReminders } from "../records/settings/context.ts";
import { putSetting, settingOrFallback } from "../records/settings/setting.ts";
import { type State, stateAt } from "../records/state.ts";
import { write } from "../records/write.ts";
import { findLocation } from "../store/location.ts";

export interface SessionFullness extends Omit<Fullness, "pressure"> {
  id: string;
  seat: string;
  text: string;
}

/** The running sessions whose clients have given a count. Inside a session, its own comes first. */
export const runningContexts = (state: State): SessionFullness[] =>
  liveSessions(state)
    .filter(isRunning)
    .sort((a, b) => Number(b.id === state.session) - Number(a.id === state.session))
    .flatMap(({ id, seat, context }) => {
      if (!context?.tokens) return [];
      const fullness = fullnessOf(state, context);
      const { tokens, window, percent } = fullness;
      return { id, seat, tokens, window, percent, text: describeFullness(fullness) };
    });

export interface Watch {
  reminders: boolean;
  points: number[];
  cap: number;
}

export const readWatch = (state: State): Watch => ({
  reminders: settingOrFallback(state, contextReminders),
  points: settingOrFallback(state, contextPoints),
  cap: settingOrFallback(state, contextCap),
});

/** `warnAt` becomes the first point, and the later ones stay. Giving points turns the reminders on. */
export async function changeWatch(state: State, change: Partial<Watch> & { warnAt?: number }): Promise<void> {
  await write(state, "context", (tx) => {
    const { warnAt, cap } = change;
    const base = change.points ?? readWatch(tx).points;
    const points = warnAt === undefined ? change.points : [warnAt, ...base.filter((point) => point > warnAt)];
    const reminders = change.reminders ?? (points && true);
    if (points) putSetting(tx, contextPoints, points);
    if (cap !== undefined) putSetting(tx, contextCap, cap || undefined);
    if (reminders !== undefined) putSetting(tx, contextReminders, reminders ? undefined : false);
    tx.subject = "Change the context reminders";
  });
}

/** A few words for Claude Code's status line, or none. That line alone is told the real window, so it is passed on. */
export function statusLine(input: string): string {
  const { clientSession, cwd, usage } = readStatusLine(input);
  const location = findLocation(cwd);
  if (!location || !usage) return "";
  const id = sessionId(clientSession);
  const state = stateAt(location, { session: id });
  const session = storedSession(state, id);
  if (session && usage.window) saveWindowHint(state, id, usage.window);
  const { tokens, percent } = fullnessOf(state, { ...usage, window: session?.context?.window ?? usage.window });
  return `${state.seat} · context ${percent === undefined ? `${Math.round(tokens / 1000)}k` : `${percent}%`}`;
}
