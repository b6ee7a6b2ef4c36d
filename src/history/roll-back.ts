// What `undo` and `restore` share: putting old versions back as an ordinary write, so that the rules of every other
// edit apply. Verdicts and frozen criteria stay, which is why going back earns no `verified`.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { kindAt } from "../records/kinds.ts";
import { list } from "../records/read.ts";
import { rehearse } from "../records/rehearse.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { put, putFile, remove, type Transaction } from "../records/transaction.ts";
import { commitHandEdits, refuseReadOnlyHistory, write } from "../records/write.ts";
import { isSealedPath } from "../store/sealed.ts";
import { UserError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { CHRONICLE_FOLDERS, folderOf, type Versions } from "./commits.ts";

export const canRollBack = ({ path }: Versions): boolean =>
  !isSealedPath(path) && !CHRONICLE_FOLDERS.includes(folderOf(path));

export const fileNow = ({ folder }: State, path: string): Buffer | null =>
  ifPresent(() => readFileSync(join(folder, path))) ?? null;

export const isSame = (a: Buffer | null, b: Buffer | null): boolean => (a && b ? a.equals(b) : a === b);

export async function rollingBack<T>(
  state: State,
  operation: string,
  dryRun: boolean,
  change: (tx: Transaction) => Promise<T>,
): Promise<T> {
  refuseReadOnlyHistory(state, operation);
  if (dryRun) await commitHandEdits(state);
  return (dryRun ? rehearse : write)(state, operation, change);
}

export function putVersions(tx: Transaction, versions: Versions[]): void {
  // An old version may hold a command that never ran here.
  tx.origin = "going back in history";
  const guarded = tx.byAgent ? list(tx, taskKind).filter(({ once, stored }) => once && stored !== "todo") : [];
  for (const file of versions) putVersion(tx, file);
  const reopened = guarded.find(({ id, stored }) => ![undefined, stored].includes(taskGraph(tx).get(id)?.stored));
  if (reopened)
    throw new UserError(
      "person-only",
      `${reopened.id} must not be done twice, so only the person can take it back.`,
      "Ask them to run this in their own terminal. Nothing was changed.",
    );
}

function putVersion(tx: Transaction, { path, after }: Versions): void {
  const kind = kindAt(path);
  if (!kind) putFile(tx, path, after);
  else if (!after) remove(tx, kind, { path });
  else {
    try {
      put(tx, kind, path, after.toString());
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      // It was unreadable then too, and comes back as it was.
      putFile(tx, path, after);
    }
  }
}
