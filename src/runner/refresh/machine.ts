// Decides the next step of a refresh: capsule, ack, clear, receipt, resume. It reads and types nothing itself.
import type { LiveSession } from "../../records/live-session.ts";

export type Goal = "clear" | "compact" | "stop";

interface Observation {
  now: number;
  /** The client's running session, as its hooks report it. */
  session?: Pick<LiveSession, "id" | "status" | "lastActive" | "ending" | "backgroundWork" | "compactions">;
  /** How full its context is, in percent. */
  pressure: number;
  /** Whether its last message holds the exact ack of its newest handoff, which is committed and up to date. */
  acked: boolean;
  /** When the session was last asked something or did something; 0 if never. */
  workedAt: number;
  /** Whether the input box shows and is empty. */
  awaitsInput: boolean;
  /** When the person last pressed a key. */
  keyAt: number;
  /** See `Interactive`. */
  startsWithPrompt: boolean;
  request?: Goal;
  hasNews: boolean;
}

interface Refresh {
  goal: Goal;
  phase: "saving" | "emptying" | "resuming";
  /** The session as it was when this phase last typed, or began. */
  from: Observation["session"];
  tries: number;
  typedAt: number;
  requested?: boolean;
  /** When the clear or the compaction was first typed. */
  emptiedAt?: number;
  /** Whether a prompt has been sent to draw the receipt out. */
  probed?: boolean;
}

export interface Progress {
  refresh?: Refresh;
  finished: number;
  /** That of the last finished refresh. */
  emptiedAt: number;
}

export type Action = "ask" | "clear" | "compact" | "probe" | "resume" | "wake" | "take-back" | "end";

interface Step {
  progress: Progress;
  action?: Action;
  /** What the person sees. */
  note: string;
}

type Move = Omit<Step, "progress"> & { refresh?: Refresh; isFinished?: boolean };

const REFRESH_AT = 80;
const COMPACT_AT = 90;
const TRIES = 3;
export const STEP_MS = 60_000;
const COMPACTION_MS = 600_000;
const BACKGROUND_MS = 120_000;
const QUIET_MS = 3000;

const RECEIPT = "waiting for the start receipt";

/** Why nothing may be typed now. At a dialog, Enter would approve the pending command. */
function obstacle({ session, awaitsInput, now, keyAt }: Observation): string | undefined {
  if (session?.status === "busy") return "waiting for the turn to end, or for an answer to its dialog";
  if (!awaitsInput) return "waiting for an empty input box: send or delete the draft, or close the dialog";
  return now - keyAt < QUIET_MS ? "waiting for a pause in your typing" : undefined;
}

const enter = (refresh: Refresh, phase: Refresh["phase"], { session }: Observation): Refresh => ({
  ...refresh,
  ...{ phase, from: session, tries: 0, typedAt: 0, probed: false },
});

const begin = (goal: Goal, { session, request }: Observation): Refresh => ({
  ...{ goal, phase: "saving", from: session, tries: 0, typedAt: 0 },
  requested: Boolean(request),
});

/** Types one of a phase's tries, if the client is idle. */
function attempt(refresh: Refresh, seen: Observation, action: Action, note: string): Move {
  const reason = obstacle(seen);
  // An Enter that the client dropped leaves the last try in the box.
  const isLeftOver = refresh.tries > 0 && !hasMoved(refresh, seen);
  if (reason) return { refresh, note: reason, action: isLeftOver ? "take-back" : undefined };
  const typed = { from: seen.session ?? refresh.from, tries: refresh.tries + 1, typedAt: seen.now, probed: false };
  return { refresh: { ...refresh, ...typed }, action, note };
}

const hasMoved = ({ from }: Refresh, { session }: Observation): boolean => session?.lastActive !== from?.lastActive;

function save(refresh: Refresh, seen: Observation): Move {
  const { goal, tries, typedAt, requested } = refresh;
  const { session, now } = seen;
  const note = "waiting for a handoff and its ack";
  if (goal !== "stop" && (!session || session.id !== refresh.from?.id)) return { note: "" };
  // A job that ends starts a turn. One that never ends, such as a server, must not hold the refresh for ever.
  if (session?.backgroundWork && now - Date.parse(session.lastActive) < BACKGROUND_MS)
    return { refresh, note: "waiting for a background job" };
  if (!seen.acked && !hasMoved(refresh, seen) && now - typedAt < STEP_MS) return { refresh, note };
  const isSpent = tries >= TRIES;
  if (goal === "stop" && (seen.acked || isSpent || !seen.workedAt))
    return { refresh, note: obstacle(seen) ?? "ending", action: obstacle(seen) ? undefined : "end" };
  if (seen.acked && goal !== "stop") return empty(refresh, goal, seen);
  if (seen.pressure >= COMPACT_AT && goal !== "stop" && (isSpent || !requested)) return empty(refresh, "compact", seen);
  if (!requested && seen.pressure < REFRESH_AT) return { note: "" };
  if (!isSpent) return attempt(refresh, seen, "ask", note);
  const stuck = `stuck: no handoff with its exact ack after ${TRIES} tries. Ask for one, or run \`agentstate refresh\``;
  return { refresh, note: stuck, action: seen.hasNews && !obstacle(seen) ? "wake" : undefined };
}

/** The phase changes only once the command is typed: until then, a new turn can make the ack an old one. */
function empty(refresh: Refresh, goal: "clear" | "compact", seen: Observation): Move {
  const move = attempt({ ...enter(refresh, "emptying", seen), goal, emptiedAt: seen.now }, seen, goal, RECEIPT);
  return move.action ? move : { ...move, refresh };
}

function awaitReceipt(refresh: Refresh, seen: Observation): Move {
  const { goal, from, tries, typedAt, probed } = refresh;
  const { session, now } = seen;
  const isSame = session?.id === from?.id;
  const wasCompacted = goal === "compact" && (session?.compactions ?? 0) > (from?.compactions ?? 0);
  if (session && (!isSame || wasCompacted)) return resume(enter(refresh, "resuming", seen), seen);
  if (seen.startsWithPrompt && !probed && now - typedAt >= QUIET_MS && !obstacle(seen))
    return { refresh: { ...refresh, probed: true }, action: "probe", note: RECEIPT };
  if (now - typedAt < (goal === "compact" ? COMPACTION_MS : STEP_MS)) return { refresh, note: RECEIPT };
  // The old conversation went on, so it needs a new handoff.
  if (session && seen.workedAt > typedAt) return { refresh: enter(refresh, "saving", seen), note: RECEIPT };
  // With no hook reporting, a key press may be the start of a conversation that a second clear would lose.
  const isSafe = seen.keyAt < typedAt - 1000 && (goal === "compact" || !session || seen.acked);
  if (tries < TRIES && isSafe) return attempt(refresh, seen, goal === "clear" ? goal : "compact", RECEIPT);
  return {
    refresh,
    note: "stuck: no start receipt. The work is saved: run `agentstate doctor`, then carry on by hand",
  };
}

function resume(refresh: Refresh, seen: Observation): Move {
  const { tries, typedAt } = refresh;
  const hasTakenOver = seen.workedAt > Number(refresh.emptiedAt);
  if (hasTakenOver || (tries > 0 && hasMoved(refresh, seen))) return { note: "", isFinished: true };
  if (seen.now - typedAt < STEP_MS) return { refresh, note: "resuming" };
  if (tries < TRIES) return attempt(refresh, seen, "resume", "resuming");
  return { refresh, note: "stuck: the client did not take the prompt. Tell it to carry on" };
}

function watch({ emptiedAt }: Progress, seen: Observation): Move {
  const { session } = seen;
  // A turn that was cut off met the person's Esc or a limit. A context that is full with no work done would loop.
  if (session && !session.ending && seen.pressure >= REFRESH_AT && seen.workedAt >= emptiedAt)
    return save(begin("clear", seen), seen);
  if (!seen.hasNews || !(session || seen.startsWithPrompt)) return { note: "" };
  const reason = obstacle(seen);
  return reason ? { note: `news for this seat: ${reason}` } : { action: "wake", note: "" };
}

const PHASES = { saving: save, emptying: awaitReceipt, resuming: resume };

export function nextStep(before: Progress, seen: Observation): Step {
  const current = seen.request && before.refresh?.goal !== "stop" ? begin(seen.request, seen) : before.refresh;
  const { refresh, isFinished, action, note } = current ? PHASES[current.phase](current, seen) : watch(before, seen);
  const progress = isFinished
    ? { finished: before.finished + 1, emptiedAt: current?.emptiedAt ?? 0 }
    : { ...before, refresh };
  return { progress, action, note: refresh ? `${refresh.goal}: ${note}` : note };
}
