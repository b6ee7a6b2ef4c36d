// Chooses what a seat resumes from. It only reads, so a handoff is never used up.
import { type Handoff, handoffKind } from "../records/handoff.ts";
import { listLatest } from "../records/latest.ts";
import { isRunning, liveSessions } from "../records/live-session.ts";
import { heldTask } from "../records/overview.ts";
import { orReport, readDoc, screened } from "../records/read.ts";
import { mustPickSeat } from "../records/seat.ts";
import { type Activity, activityIn, type Session, sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { timeOrder } from "../system/time.ts";
import { activityOf, effortOf } from "./activity.ts";
import { readJournal } from "./journal.ts";
import { endingOf } from "./session-record.ts";

export interface SeenSession extends Pick<Session, "id" | "did" | "updated" | "ended" | "snapshot"> {
  /** Whether its client is running now. */
  running?: boolean;
  activity(): Activity | undefined;
}

export interface Choice {
  id: string;
  kind: "handoff" | "session";
  chosen: boolean;
  reason: string;
}

export interface Selection {
  handoff?: Handoff;
  /** A later handoff that says too little to lead. */
  thin?: Handoff;
  /** The sessions to report, the one that matters most first. */
  sessions: SeenSession[];
  /** Whether more have worked since the handoff. */
  hasUnreported: boolean;
  /** Work sessions from before those, the newest first, whose prompts may still hold the request. */
  earlier: SeenSession[];
  /** Why, for the newest few of each kind. */
  choices: Choice[];
}

const SHOWN = { work: 3, talk: 2, earlier: 6, choices: 10 };

/** The seat's sessions, the latest active first. The journal of an open one is ahead of its record. */
function sessionsOf(
  state: State,
  isOurs: (session: { id: string; seat: string; task?: string }) => boolean,
): SeenSession[] {
  const seen = new Map<string, SeenSession>();
  for (const session of listLatest(state, sessionKind)) {
    if (!isOurs(session)) continue;
    const { id, did, updated, ended, snapshot, path, held } = session;
    const activity = (): Activity | undefined => {
      const recorded = orReport(state, () => activityIn(readDoc(state, path)));
      // The guard cannot know who wrote a file, but a journal proves that these words were the person's.
      const { prompts } = activityOf(held ? readJournal(state, id) : []);
      return recorded && prompts.length > 0 ? { ...recorded, prompts } : recorded;
    };
    seen.set(id, { id, did, updated, ended, snapshot, activity });
  }
  for (const live of liveSessions(state)) {
    if (!isOurs(live)) continue;
    const journal = readJournal(state, live.id);
    let activity: Activity | undefined;
    seen.set(live.id, {
      id: live.id,
      did: effortOf(journal),
      updated: live.lastActive,
      ended: endingOf(live) ?? live.ending,
      snapshot: seen.get(live.id)?.snapshot,
      running: isRunning(live),
      activity() {
        if (activity) return activity;
        const { prompts, briefings, ...rest } = activityOf(journal);
        activity = { ...screened(state, rest), prompts, briefings };
        return activity;
      },
    });
  }
  const compareTimes = timeOrder();
  return [...seen.values()].sort((a, b) => compareTimes(b.updated, a.updated));
}

export function select(state: State): Selection {
  const hasNoSeat = mustPickSeat(state);
  const isOurs = (seat: string, session?: string): boolean =>
    seat === state.seat && (!hasNoSeat || (session !== undefined && session === state.session));
  // A task that was taken over from a dead seat comes with what that seat left for it.
  const task = hasNoSeat ? undefined : heldTask(state);
  const isInherited = ({ seat, task: id }: { seat: string; task?: string }): boolean =>
    seat === task?.previousSeat && id === task.id;
  const compareTimes = timeOrder();
  const handoffs = listLatest(state, handoffKind)
    .filter((other) => isOurs(other.seat, other.session) || isInherited(other))
    .sort((a, b) => compareTimes(b.created, a.created));
  const handoff = handoffs.find(({ actionable }) => actionable);
  const all = sessionsOf(state, (other) => isOurs(other.seat, other.id) || isInherited(other));
  const isWork = ({ did, id }: SeenSession): boolean => did === "changes" || did === "calls" || id === handoff?.session;
  const isCurrent = ({ id, updated }: SeenSession): boolean =>
    !handoff || compareTimes(updated, handoff.created) > 0 || id === handoff.session;
  const current = all.filter((session) => session.did !== "nothing" && isCurrent(session));
  // After a compaction, the session's own work comes before any other's.
  const own = current.find(({ id }) => id === state.session);
  const lead = current.find(({ did, id }) => did === "changes" || id === handoff?.session);
  const work = [...new Set([lead ?? [], current.filter(isWork)].flat())].slice(0, SHOWN.work);
  const talk = current.filter((session) => !isWork(session)).slice(0, SHOWN.talk);
  const sessions = [...new Set([own ?? [], work, talk].flat())];

  const reasonFor = (session: SeenSession): string => {
    if (session.did === "nothing") return "nothing happened in it";
    if (!isCurrent(session)) return "the handoff is newer";
    if (!sessions.includes(session)) return "newer sessions fill the briefing";
    if (session.id === handoff?.session) return "it wrote the handoff";
    if (!isWork(session)) return "it only talked, so it follows the real work";
    return session === lead ? "the latest that changed the project" : "recent work";
  };
  const handoffReason = (other: Handoff): string => {
    if (other === handoff) return "the seat's newest handoff that can be acted on";
    return other.actionable ? "there is a newer one" : "too thin to act on";
  };
  const newest = <Item>(items: Item[], chosen: (Item | undefined)[]): Item[] =>
    items.filter((item, index) => index < SHOWN.choices || chosen.includes(item));
  return {
    handoff,
    thin: handoffs[0] === handoff ? undefined : handoffs[0],
    sessions,
    hasUnreported: current.some((session) => isWork(session) && !sessions.includes(session)),
    earlier: all.filter((session) => isWork(session) && !sessions.includes(session)).slice(0, SHOWN.earlier),
    choices: [
      ...newest(handoffs, [handoff]).map(
        (other): Choice => ({ id: other.id, kind: "handoff", chosen: other === handoff, reason: handoffReason(other) }),
      ),
      ...newest(all, sessions).map(
        (other): Choice => ({
          id: other.id,
          kind: "session",
          chosen: sessions.includes(other),
          reason: reasonFor(other),
        }),
      ),
    ],
  };
}
