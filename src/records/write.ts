// The one write path: lock, commit hand edits, apply the change, refresh what is derived, commit.

import { projectHead } from "../project/repository.ts";
import { mend, withWriteLock } from "../store/access.ts";
import { recallTime, rememberTime } from "../store/clock.ts";
import { commitChanges, commitMessage, type Trailer } from "../store/commit.ts";
import { collectHandEdits, surveyOrRebuild } from "../store/hand-edits.ts";
import { historyIsWritable, refuseDuringMerge } from "../store/history.ts";
import type { AssertHeld } from "../store/lock.ts";
import { publish, stage } from "../store/publish.ts";
import { keepReplacedPrivateText } from "../store/replaced-private-text.ts";
import { isSealedPath, SEAL_TRAILER } from "../store/sealed.ts";
import { UserError } from "../system/errors.ts";
import { redactDeep } from "../system/redact.ts";
import { DERIVATIONS } from "./derivations.ts";
import { adoptExistingCommands, listArrivedCommands } from "./foreign-checks.ts";
import { renewLease, thisMachine } from "./lease.ts";
import { screened } from "./read.ts";
import { preloadTasks, type State, stateAt } from "./state.ts";
import type { Transaction } from "./transaction.ts";
import { cacheWarmer } from "./warm-caches.ts";
import { warmUp } from "./warm-up.ts";

export const HAND_EDIT = "hand edit";

/**
 * Runs `change` under the lock and commits what it did, as one commit named by `operation`. If it throws, nothing is
 * written. Other writers wait meanwhile, so do slow work first. Inside, read from `tx` and do not call `write`.
 */
export async function write<T>(
  state: State,
  operation: string,
  change: (tx: Transaction, assertHeld: AssertHeld) => T | Promise<T>,
): Promise<T> {
  if ("trailers" in state) throw new Error(`${operation} was started inside another write`);
  return withWriteLock(state, async (assertHeld) => {
    await mend(state);
    recallTime(state);
    refuseDuringMerge(state);
    const commits = historyIsWritable(state);
    const looking = Promise.all([
      commits ? surveyOrRebuild(state) : undefined,
      projectHead(state.project),
      operation !== HAND_EDIT && warmUp(),
    ]);
    if (operation.startsWith("task ")) preloadTasks(state);
    const [surveyed, head] = await looking;
    const { edits, leftOut } = await collectHandEdits(state, surveyed?.edited ?? []);
    for (const problem of leftOut) state.problems.set(problem.path, problem);
    const begin = (subject: string): Transaction => ({
      ...stateAt(state, state),
      trees: new Map(surveyed?.trees),
      subject,
      trailers: [],
      projectHead: head,
      commits,
      leftOut,
    });

    const byHand = begin(`Record edits to ${[...edits.keys()].slice(0, 10).join(", ")}`);
    for (const [path, content] of edits) byHand.changes.set(path, { before: content, after: content, byHand: true });
    if (commits) adoptExistingCommands(byHand);
    await finish(byHand, HAND_EDIT, assertHeld);
    if (commits) listArrivedCommands(byHand);

    const tx = { ...begin(operation), trees: byHand.trees };
    Object.assign(state, { trees: new Map(), rows: new Map(), entries: new Map(), sawHandEdits: false });
    const result = await change(tx, assertHeld);
    // A sync, or a person who gives orders from a terminal, is no sign that the seat's agent lives.
    const showsLife = tx.changes.size > 0 && operation !== "sync" && (tx.byAgent || tx.seat !== tx.assumedSeat);
    if (commits) rememberTime(tx);
    await finish(tx, operation, assertHeld);
    if (commits && showsLife) renewLease(tx);
    // The caller's view becomes the state as this write left it.
    Object.assign(state, { trees: tx.trees, rows: tx.rows, entries: tx.entries, committed: commits });
    for (const [path, problem] of [...byHand.problems, ...tx.problems]) state.problems.set(path, problem);
    return result;
  });
}

/** Gives edits made outside the tool their own commit. */
export const commitHandEdits = (state: State): Promise<void> => write(state, HAND_EDIT, () => {});

/** For `evaluate` and `review`, whose records count only from their own commits. */
export function refuseReadOnlyHistory(state: State, command: string): void {
  if (historyIsWritable(state)) return;
  throw new UserError(
    "read-only-history",
    `\`agentstate ${command}\` cannot commit here: the git directory is read-only.`,
    "Run it outside the agent's sandbox.",
  );
}

async function finish(tx: Transaction, operation: string, assertHeld: AssertHeld): Promise<void> {
  if (tx.changes.size === 0) return;
  if (!tx.isTentative) for (const derive of DERIVATIONS) await derive(tx);
  keepReplacedPrivateText(tx, tx.changes);
  const sealed = [...tx.changes].filter(([path, { byHand }]) => isSealedPath(path) && !byHand).map(([path]) => path);
  if (tx.commits) {
    const trailers: Trailer[] = [
      ["Operation", operation],
      ["Seat", tx.seat],
      ["Session", tx.session],
      ["Machine", thisMachine(tx)],
      ["Project-Commit", tx.projectHead],
      ...tx.trailers,
      ...sealed.map((path): Trailer => [SEAL_TRAILER, path]),
    ];
    const message = commitMessage(screened(tx, redactDeep(tx.subject)), trailers);
    await commitChanges(tx, tx.changes, message, assertHeld, cacheWarmer(tx));
  } else {
    // Without a commit there is no seal, and the file would look forged.
    for (const path of sealed) tx.changes.delete(path);
    tx.entries.clear();
    assertHeld();
    const warmCaches = cacheWarmer(tx);
    await publish(tx, await stage(tx, tx.changes));
    warmCaches();
  }
}
