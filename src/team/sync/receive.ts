import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listArrivedCommands } from "../../records/foreign-checks.ts";
import { UnreadableError } from "../../records/kind.ts";
import { noteKind } from "../../records/note.ts";
import { PROGRESS_FILE, progressText } from "../../records/progress.ts";
import { orReport } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { putFile, type Transaction } from "../../records/transaction.ts";
import { commitMessage } from "../../store/commit.ts";
import { historyGit, historyHead, readObjects } from "../../store/history.ts";
import { CONFIG_FILE } from "../../store/location.ts";
import type { AssertHeld } from "../../store/lock.ts";
import { publishMerge } from "../../store/merge.ts";
import type { FileChange } from "../../store/publish.ts";
import { rootTree } from "../../store/read-trees.ts";
import { isSealedPath } from "../../store/sealed.ts";
import { subfolders } from "../../store/tree.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent } from "../../system/files.ts";
import { carryPrivateSpans } from "../merge/private-spans.ts";
import { isPersonal } from "../sharing/private-files.ts";
import { type Difference, incomingDifferences, refuseObstacles, refuseUnknownState, refuseUnsafe } from "./inspect.ts";
import { findMergeBase } from "./merge-base.ts";
import { type Meeting, planMerge } from "./plan.ts";

export interface Received {
  /** The paths that changed here. */
  files: string[];
  conflicts: string[];
}

/** States started apart share no commit, but both grew from the template, which is what a first commit holds. */
const firstCommit = async (state: State, head: string): Promise<string> =>
  historyGit(state, ["rev-list", "--first-parent", "--max-parents=0", head, "--"]);

/** Has the write rebuild the generated lines. It commits only if they differ. */
export const rebuildProgress = (tx: Transaction): void =>
  orReport(tx, () => putFile(tx, PROGRESS_FILE, progressText(tx)));

/** A file saved while the merge was worked out would be left alone, and its commit would undo the other side. */
function refuseFreshEdits({ folder, leftOut }: Transaction, changes: Map<string, FileChange>): void {
  for (const [path, { before, after }] of changes) {
    const current = ifPresent(() => readFileSync(join(folder, path)));
    if (current ? [before, after].some((known) => known?.equals(current)) : !before) continue;
    const problem = leftOut?.find((file) => file.path === path);
    if (problem) throw new UnreadableError(problem);
    throw new UserError(
      "in-the-way",
      `.agentstate/${path} holds something that is not committed, and the remote changes it too.`,
      "Sync again. If this repeats, move that file away. Nothing was changed.",
    );
  }
}

/** Moves the view to the merged files. What it has read of a folder that did not change still holds. */
async function followMerge(tx: Transaction): Promise<void> {
  const merged = subfolders(await rootTree(tx, await historyHead(tx)));
  for (const kind of tx.rows.keys())
    if (isSealedPath(`${kind.folder}/`) || merged.get(kind.folder) !== tx.trees.get(kind.folder)) tx.rows.delete(kind);
  tx.entries.clear();
  tx.trees = new Map([...merged].filter(([folder]) => tx.trees.has(folder)));
}

/** Older versions send session records and personal notes. For this machine, those files do not exist. */
async function withoutPersonalFiles(state: State, all: Map<string, Difference>): Promise<Map<string, Difference>> {
  const notes = [...all].filter(([path]) => path.startsWith(`${noteKind.folder}/`));
  const ids = notes.flatMap(([, { before, after }]) => [before, after].filter((id) => id !== undefined));
  const contents = new Map((await readObjects(state, ids)).map((content, index) => [ids[index], content]));
  const unlessPersonal = (path: string, id: string | undefined): string | undefined =>
    id && !isPersonal({ path, content: contents.get(id) ?? Buffer.alloc(0) }) ? id : undefined;
  const shared = new Map<string, Difference>();
  for (const [path, difference] of all) {
    const before = unlessPersonal(path, difference.before);
    const after = unlessPersonal(path, difference.after);
    if (before === difference.before && after === difference.after) shared.set(path, difference);
    else if (before || after) shared.set(path, { ...difference, before, after });
  }
  return shared;
}

interface Arrival {
  theirs: string;
  /** What stands for HEAD in the shared history. Unset for a private remote, which has the state's own history. */
  sharedHead?: string;
  isTentative: Meeting["isTentative"];
}

/** Brings a fetched commit into the state, at the start of a write, which then goes on from the merged files. */
export async function receive(
  tx: Transaction,
  { theirs, sharedHead, isTentative }: Arrival,
  assertHeld: AssertHeld,
): Promise<Received> {
  const ours = await historyHead(tx);
  const ancestor = await findMergeBase(tx, sharedHead ?? ours, theirs);
  const base = ancestor ?? (await firstCommit(tx, ours));
  if (base === theirs) return { files: [], conflicts: [] };
  const offered = await incomingDifferences(tx, base, theirs);
  await refuseUnsafe(tx, offered, "remote");
  const incoming = sharedHead ? await withoutPersonalFiles(tx, offered) : offered;
  await refuseUnknownState(tx, theirs, incoming.get(CONFIG_FILE));
  const { changes, conflicts } = await planMerge(tx, { base, ours, theirs, joins: !ancestor, incoming, isTentative });
  refuseObstacles(tx, [...changes.keys()]);
  carryPrivateSpans(tx, changes);

  const trailers = [
    ["Operation", "sync"],
    ["Seat", tx.seat],
  ] satisfies [string, string][];
  const movesForward = base === ours && [...offered].every(([path, difference]) => incoming.get(path) === difference);
  const message = movesForward ? undefined : commitMessage("Merge the remote's state", trailers);
  refuseFreshEdits(tx, changes);
  await publishMerge(tx, { ours, theirs, changes, message }, assertHeld);
  await followMerge(tx);
  listArrivedCommands(tx, "sync");
  if (message) rebuildProgress(tx);
  return { files: [...changes.keys()], conflicts };
}
