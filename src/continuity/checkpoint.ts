import { checkoutsAround, currentBranch } from "../project/repository.ts";
import {
  isRunning,
  type LiveSession,
  liveSession,
  liveSessions,
  markClosed,
  pruneJournals,
  saveLiveSession,
} from "../records/live-session.ts";
import { heldTask } from "../records/overview.ts";
import { orReport } from "../records/read.ts";
import type { Session } from "../records/session.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import { commitOnBranch } from "../records/settings/snapshots.ts";
import { type State, stateAt } from "../records/state.ts";
import { write } from "../records/write.ts";
import { historyIsWritable } from "../store/history.ts";
import { errorMessage } from "../system/errors.ts";
import { clip } from "../system/text.ts";
import { catchUpWithTranscript } from "./catch-up.ts";
import { journalCodeChanges } from "./code-changes.ts";
import { sealQuotedRules } from "./rules.ts";
import { endingOf, putSessionRecord } from "./session-record.ts";
import { commitUncommitted, type KeptSnapshot, saveSnapshot } from "./snapshots.ts";

export interface CheckpointOptions {
  /** Whether the work has come to a stop, where the person's opt-in commits it on the branch. */
  atStop?: boolean;
}

export interface Checkpoint {
  /** Unset where none could be taken. */
  snapshot?: KeptSnapshot;
  /** Whether the work was also committed on the branch. */
  onBranch: boolean;
  /** The records that were brought up to date. */
  sessions: Session[];
  /** What could not be done. The rest was. */
  failures: string[];
}

/**
 * Commits the state, snapshots the project's uncommitted work, and writes the record of this session. Sessions of this
 * checkout that have ended or died are closed with it.
 */
export async function checkpoint(state: State, { atStop = false }: CheckpointOptions = {}): Promise<Checkpoint> {
  const result: Checkpoint = { onBranch: false, sessions: [], failures: [] };
  if (!historyIsWritable(state)) {
    result.failures.push("The git directory is read-only here, so the next hook makes the checkpoint.");
    return result;
  }
  const attempt = <T>(step: Promise<T>): Promise<T | undefined> =>
    step.catch((error) => void result.failures.push(errorMessage(error)));

  let snapshot = await attempt(saveSnapshot(state));
  result.snapshot = snapshot;
  const own = state.session ? liveSession(state, state.session) : undefined;
  const others = liveSessions(state).filter((other) => other.id !== own?.id && isToBeClosed(state, other));
  const sessions = [...(own ? [own] : []), ...others];
  const isHere = ({ checkout }: LiveSession): boolean => checkout === state.project.root;
  for (const session of sessions) {
    catchUpWithTranscript(state, session);
    if (snapshot && isHere(session)) await journalCodeChanges(state, session.id, snapshot);
  }
  // The runner commits only what is verified.
  if (atStop && snapshot?.ref && !process.env.AGENTSTATE_RUN && settingOrFallback(state, commitOnBranch)) {
    const subject = clip(`Checkpoint: ${heldTask(state)?.title ?? snapshot.changed.join(", ")}`, 72);
    result.onBranch = Boolean(await attempt(commitUncommitted(state, subject).then(() => true)));
    if (result.onBranch) snapshot = await attempt(saveSnapshot(state));
  }
  const code = { snapshot, branch: await currentBranch(state.project) };
  await write(state, "checkpoint", (tx) => {
    tx.subject = `Checkpoint ${sessions.map(({ id }) => id).join(", ")}`;
    sealQuotedRules(tx);
    result.sessions = sessions.flatMap((seen) => {
      // Read again under the lock, so that a slower hook cannot put back an older record.
      const session = liveSession(tx, seen.id) ?? seen;
      return orReport(tx, () => putSessionRecord(tx, session, isHere(session) ? code : {})) ?? [];
    });
  });
  for (const { id, ended } of result.sessions) if (ended) close(state, id);
  if (result.sessions.some(({ ended }) => ended)) pruneJournals(state);
  return result;
}

const checkoutAt = (root: string): State["project"] | undefined =>
  [...checkoutsAround(root)].find((checkout) => checkout.root === root);

/** A session of another worktree needs a snapshot of that one, unless the worktree is gone. */
const isToBeClosed = (state: State, session: LiveSession): boolean =>
  !isRunning(session) && (session.checkout === state.project.root || !checkoutAt(session.checkout));

/** Closes the sessions that are over, each with a snapshot of its own checkout. Does nothing where there are none. */
export async function closeDeadSessions(state: State): Promise<string[]> {
  const dead = liveSessions(state).filter((session) => !isRunning(session));
  const failures: string[] = [];
  for (const { id, seat, checkout } of new Map(dead.map((session) => [session.checkout, session])).values()) {
    const project = checkoutAt(checkout) ?? state.project;
    failures.push(...(await checkpoint(stateAt({ ...state, project }, { seat, session: id }))).failures);
  }
  return failures;
}

function close(state: State, id: string): void {
  const session = liveSession(state, id);
  // It may have been resumed meanwhile.
  if (!session || isRunning(session)) return;
  saveLiveSession(state, { ...session, status: "ended", ending: endingOf(session) });
  markClosed(state, id);
}
