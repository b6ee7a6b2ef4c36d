// The one write path: lock, commit hand edits, apply the change, refresh what is derived, commit.

import { posix } from "node:path";
import { resolveRevision } from "../project/repository.ts";
import { mend, withWriteLock } from "../store/access.ts";
import { commitChanges, commitMessage, type Trailer } from "../store/commit.ts";
import { findHandEdits } from "../store/hand-edits.ts";
import { historyIsWritable, refuseDuringMerge } from "../store/history.ts";
import { remember } from "../store/listing.ts";
import type { AssertHeld } from "../store/lock.ts";
import { BULK } from "../store/objects.ts";
import { publish } from "../store/publish.ts";
import { isSealedPath, SEAL_TRAILER } from "../store/sealed.ts";
import { UserError } from "../system/errors.ts";
import { DERIVATIONS } from "./derivations.ts";
import type { Entry, Kind } from "./kind.ts";
import { renewLease } from "./lease.ts";
import { forgetDoc, list, rememberDoc, screened, sourceOf } from "./read.ts";
import { type State, stateAt } from "./state.ts";
import { redactBytes, type Transaction } from "./transaction.ts";

export const HAND_EDIT = "hand edit";

/**
 * Runs `change` under the lock and commits what it did, as one commit named by `operation`. If it throws, nothing is
 * written. Other writers wait meanwhile, so do slow work first. Inside, read from `tx` and do not call `write`.
 */
export async function write<T>(
  state: State,
  operation: string,
  change: (tx: Transaction) => T | Promise<T>,
): Promise<T> {
  if ("trailers" in state) throw new Error(`${operation} was started inside another write`);
  const projectHead = resolveRevision(state.project.root);
  projectHead.catch(() => {});
  return withWriteLock(state, async (assertHeld) => {
    await mend(state);
    refuseDuringMerge(state);
    const commits = historyIsWritable(state);
    const [edits, head] = await Promise.all([commits ? findHandEdits(state) : [], projectHead]);
    const begin = (subject: string): Transaction => ({
      ...stateAt(state, state),
      subject,
      trailers: [],
      projectHead: head,
      commits,
    });

    const byHand = begin("Record edits to");
    for (const [path, before] of edits)
      byHand.changes.set(path, { before, after: before && redactBytes(before), byHand: true });
    byHand.subject += ` ${[...byHand.changes.keys()].slice(0, 10).join(", ")}`;
    await finish(byHand, HAND_EDIT, assertHeld);

    const tx = begin(operation);
    try {
      const result = await change(tx);
      await finish(tx, operation, assertHeld);
      // A sync, or a person who gives orders from a terminal, is no sign that the seat's agent lives.
      if (commits && tx.changes.size > 0 && operation !== "sync" && (tx.byAgent || tx.seat !== tx.assumedSeat))
        renewLease(tx);
      return result;
    } finally {
      Object.assign(state, { rows: new Map(), entries: new Map(), sawHandEdits: false });
      for (const [path, problem] of [...byHand.problems, ...tx.problems]) state.problems.set(path, problem);
    }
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
  for (const derive of DERIVATIONS) await derive(tx);
  const sealed = [...tx.changes].filter(([path, { byHand }]) => isSealedPath(path) && !byHand).map(([path]) => path);
  if (tx.commits) {
    const trailers: Trailer[] = [
      ["Operation", operation],
      ["Seat", tx.seat],
      ["Session", tx.session],
      ["Project-Commit", tx.projectHead],
      ...tx.trailers,
      ...sealed.map((path): Trailer => [SEAL_TRAILER, path]),
    ];
    await commitChanges(tx, tx.changes, commitMessage(screened(tx, tx.subject), trailers), assertHeld);
  } else {
    // Without a commit there is no seal, and the file would look forged.
    for (const path of sealed) tx.changes.delete(path);
    assertHeld();
    await publish(tx, tx.changes);
  }
  warmCaches(tx);
}

/** The parser is loaded now, and need not be by the next reader. */
function warmCaches(tx: Transaction): void {
  const written = new Map<Kind, Map<string, { text: string; value: Entry } | null>>();
  for (const [path, { after, record }] of tx.changes) {
    if (!after) forgetDoc(tx, path);
    if (!record) continue;
    const text = String(after);
    const files = written.get(record.kind) ?? new Map();
    written.set(record.kind, files.set(posix.basename(path), record.entry ? { text, value: record.entry } : null));
    if (record.doc && tx.changes.size <= BULK) rememberDoc(tx, path, text, record.doc);
  }
  for (const [kind, files] of written) {
    const source = sourceOf(tx, kind);
    if (source.version === undefined) remember(source, files, tx.rows.get(kind));
    else list(stateAt(tx, tx), kind);
  }
}
