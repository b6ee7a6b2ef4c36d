// The runner's decisions. They rest on signals and on state, never on an agent's words, and do no I/O.
import type { SessionResult } from "../agents/headless.ts";
import type { Ending, Limits, RunTotals } from "../records/run.ts";
import type { StoredStatus } from "../records/task.ts";
import { clip } from "../system/text.ts";

export interface Halt {
  ending: Ending;
  reason: string;
}

export interface SessionFacts {
  /** `interrupted` is by the operator, a limit or the runner's death. */
  outcome: SessionResult["outcome"] | "interrupted" | "context-full";
  /** The task's status afterwards. Unset where it is gone, or has passed to another seat. */
  status?: StoredStatus;
  once: boolean;
  /** Whether it can be known that the session did nothing at all. */
  idle: boolean;
  changedCode: boolean;
  handedOff: boolean;
  /** The runner asked for that, because of a full context or a stop. */
  askedToHandOff: boolean;
  /** The worker is a plain program, and exiting with 0 is its way to ask for the task's checks. */
  claimedByExit: boolean;
}

export type Step =
  { next: "verify" | "continue" | "set-aside" } | { next: "block"; why: string } | { next: "retry"; failure: Failure };

export interface Failure {
  note: string;
  /** What makes it no fault of the attempt. */
  excuse?: "denied" | "crashed";
}

const NOTE_LIMIT = 2500;

export const retry = (note: string): Step => ({ next: "retry", failure: { note: clip(note, NOTE_LIMIT) } });

export const MAY_HAVE_HAPPENED = "It must happen only once, and its session ended without saying that it was done.";

const NOT_THE_TASKS_FAULT = ["usage-limit", "not-logged-in", "out-of-budget", "interrupted"];

export function afterSession(facts: SessionFacts): Step {
  const { outcome, status, changedCode, handedOff, claimedByExit } = facts;
  const finished = outcome === "finished";
  if (status === "done") return { next: "verify" };
  if (status !== "doing" && status !== "todo") return { next: "set-aside" };
  if (finished && claimedByExit && !handedOff) return { next: "verify" };
  if (facts.once) {
    const handedOver = handedOff && facts.askedToHandOff && (finished || outcome === "interrupted");
    if (handedOver || (facts.idle && NOT_THE_TASKS_FAULT.includes(outcome))) return { next: "continue" };
    return { next: "block", why: MAY_HAVE_HAPPENED };
  }
  if (NOT_THE_TASKS_FAULT.includes(outcome)) return { next: "continue" };
  if (changedCode && (handedOff || outcome === "context-full")) return { next: "continue" };
  if (changedCode && finished) return { next: "verify" };
  if (outcome === "failed") return { next: "retry", failure: { note: "The worker failed.", excuse: "crashed" } };
  if (outcome === "timed-out") return retry("The session ran out of time.");
  return retry("The session changed no code, and did not mark the task done.");
}

/** What a run remembers of a task that it has worked on. */
export interface TaskHistory {
  attempts: number;
  denied: number;
  crashed: number;
  /** How the earlier sessions went wrong, for the next one's prompt. */
  notes: string[];
  /** How often it was verified. More than once means that it regressed. */
  passes: number;
  /** The run's own work broke it, so it is mended before anything new. */
  broken?: boolean;
  /**
   * The code that was recorded at the task's start is not what the work is built on, so grading must not go by it. That
   * is so once it has passed without landing, since it then starts again with the work in the files.
   */
  hasWrongStart?: boolean;
}

export const FRESH_HISTORY: TaskHistory = { attempts: 0, denied: 0, crashed: 0, notes: [], passes: 0 };

const NOTES_KEPT = 5;

/** A failure with an excuse uses no attempt. It is counted by itself, so that it cannot go on for ever either. */
export function afterFailure(
  history: TaskHistory,
  { note, excuse }: Failure,
  { once, maxAttempts }: { once: boolean; maxAttempts: number },
): { history: TaskHistory; block?: string } {
  const counter = excuse ?? "attempts";
  const count = history[counter] + 1;
  const counted = { ...history, [counter]: count, notes: [...history.notes, note].slice(-NOTES_KEPT) };
  if (once) return { history: counted, block: `It must happen only once, so it was not tried again. ${note}` };
  if (count < maxAttempts) return { history: counted };
  const lead = {
    attempts: `Not verified in ${count === 1 ? "1 attempt" : `${count} attempts`}.`,
    denied: "It needs a permission.",
    crashed: "Its sessions keep failing.",
  };
  return { history: counted, block: `${lead[counter]} ${note}` };
}

/** No session can do anything with less. */
export const LEAST_USD = 0.005;

/** Why no further session may start, if anything. */
export function limitReached(
  run: RunTotals & { limits: Limits; fruitless: number },
  breaker: number,
  now: number,
): Halt | undefined {
  const { maxSessions, budgetUsd, until } = run.limits;
  if (run.fruitless >= breaker)
    return { ending: "stalled", reason: `Nothing new was verified in the last ${run.fruitless} sessions.` };
  if (budgetUsd - run.costUsd < LEAST_USD) return budgetSpent(run.limits);
  if (run.sessions >= maxSessions)
    return {
      ending: "out-of-budget",
      reason: `The cap on sessions, ${maxSessions}, is reached. Raise it with --max-sessions.`,
    };
  return now >= until ? OUT_OF_TIME : undefined;
}

export const budgetSpent = ({ budgetUsd }: Limits): Halt => ({
  ending: "out-of-budget",
  reason: `The budget of $${budgetUsd} is spent. Raise it with --budget.`,
});

export const OUT_OF_TIME: Halt = { ending: "out-of-budget", reason: "The time is up. Give it longer with --until." };

const MINUTE_MS = 60_000;

/** When to try a client again. Where it names no time, or one that is past, the pause doubles with each limit in a row. */
export function restUntil(resetsAt: number | undefined, limitsInARow: number, now: number): number {
  const pause = Math.min((resetsAt ? 1000 : MINUTE_MS) * 2 ** limitsInARow, 30 * MINUTE_MS);
  return Math.max(resetsAt ?? 0, now + pause);
}
