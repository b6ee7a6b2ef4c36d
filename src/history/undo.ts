import { thisMachine } from "../records/lease.ts";
import { PROGRESS_FILE, typedPart } from "../records/progress.ts";
import { approvalKind } from "../records/review.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { cycleIn, taskGraph } from "../records/task-graph.ts";
import type { Transaction } from "../records/transaction.ts";
import { verdictKind } from "../records/verdict.ts";
import { HAND_EDIT } from "../records/write.ts";
import { UserError } from "../system/errors.ts";
import { mergeFile } from "../team/merge/file.ts";
import type { Referee } from "../team/merge/parts.ts";
import {
  folderOf,
  newestCommit,
  OUTSIDE_CHRONICLE,
  type StateCommit,
  short,
  stateCommits,
  UNDO_TRAILER,
  type Versions,
  versionsBetween,
} from "./commits.ts";
import { describeVersions, type RecordChange } from "./diff.ts";
import { commitNamed } from "./points.ts";
import { canRollBack, fileNow, isSame, putVersions, rollingBack } from "./roll-back.ts";

interface Undone {
  undone: StateCommit;
  changes: RecordChange[];
  dryRun: boolean;
}

/** The change is nearly always among the last few, and git takes long over a thousand. */
const LOOK_BACK = [20, 1000];
/** Commits that nobody asked for, and so nobody means by "my latest change". */
const BOOKKEEPING = ["sync", "messages"];

const cannotUndo = ({ commit, subject }: StateCommit, reason: string, hint: string): UserError =>
  new UserError("cannot-undo", `${short(commit)} (${subject}) cannot be undone: ${reason}.`, hint);

/** Reverts one change with a new commit. By default that is this seat's latest, so repeating it walks back. */
export const undo = (state: State, typed?: string, { dryRun = false } = {}): Promise<Undone> =>
  rollingBack(state, "undo", dryRun, async (tx) => {
    const undone = typed === undefined ? await latestChange(tx) : await commitNamed(tx, typed);
    if (!undone) {
      const problem = typed === undefined ? `${tx.seat} has no change left to undo.` : `"${typed}" names no change.`;
      throw new UserError("unknown-change", problem, "Give a hash from `agentstate log --kind change`.");
    }
    const versions: Versions[] = [];
    for (const file of await changedBy(tx, undone)) {
      const reverted = await revert(tx, file, undone);
      if (!isSame(reverted.before, reverted.after)) versions.push(reverted);
    }
    if (versions.length === 0)
      throw cannotUndo(
        undone,
        "nothing that it changed is left to take back",
        "`agentstate log` shows what followed it.",
      );
    const earlier = { ...tx, changes: new Map(), entries: new Map() };
    putVersions(tx, versions);
    const paths = new Set(versions.map(({ path }) => path));
    const flaws = flawsIn(tx, paths);
    const known = new Set(flaws.length > 0 ? flawsIn(earlier, paths) : []);
    const flaw = flaws.find((text) => !known.has(text));
    if (flaw) throw cannotUndo(undone, flaw, "Remove that link with `agentstate task edit` first.");
    tx.subject = `Undo ${short(undone.commit)}: ${undone.subject}`;
    tx.trailers.push([UNDO_TRAILER, undone.commit]);
    return { undone, changes: describeVersions(tx, versions), dryRun };
  });

async function latestChange(state: State): Promise<StateCommit | undefined> {
  const options = ["--full-history", "--min-parents=1", "--max-parents=1", "HEAD", "--", ...OUTSIDE_CHRONICLE];
  const here = thisMachine(state);
  const isOwn = ({ machine = here, operation, seat }: StateCommit): boolean =>
    machine === here && (operation === HAND_EDIT || seat === state.seat);
  for (const count of LOOK_BACK) {
    const undone = new Set<string>();
    for (const commit of await stateCommits(state, [`-${count}`, ...options])) {
      if (undone.has(commit.commit)) continue;
      if (commit.undoes) undone.add(commit.undoes);
      else if (isOwn(commit) && !BOOKKEEPING.includes(commit.operation)) return commit;
    }
  }
  return undefined;
}

async function changedBy(state: State, change: StateCommit): Promise<Versions[]> {
  const [parent, merged] = change.parents;
  if (!parent || merged) {
    const reason = parent ? "it merges another clone's changes" : "it made the state";
    throw cannotUndo(change, reason, "Undo single changes, or go back with `agentstate restore`.");
  }
  if (change.operation === "task take")
    throw cannotUndo(change, "other machines go by that hold", "Give the task back with `agentstate task reopen ID`.");
  const versions = await versionsBetween(state, parent, change.commit);
  const isRuling = ({ path }: Versions): boolean => [verdictKind.folder, approvalKind.folder].includes(folderOf(path));
  if (change.operation !== HAND_EDIT && versions.some(isRuling)) {
    const hint = "Grade or review again. To undo an earlier change, give its hash from `agentstate log`.";
    throw cannotUndo(change, "verdicts and approvals are never taken back", hint);
  }
  return versions.filter(canRollBack);
}

/** The file as it is, and as it would be without the change. Later edits stay. */
async function revert(tx: Transaction, { path, before, after }: Versions, change: StateCommit): Promise<Versions> {
  const now = fileNow(tx, path);
  // The generated lines of PROGRESS.md follow from the other files.
  const [was, became, is] = [before, after, now].map((bytes) =>
    bytes && path === PROGRESS_FILE ? Buffer.from(typedPart(bytes.toString())) : bytes,
  ) as [Buffer | null, Buffer | null, Buffer | null];
  if (isSame(was, became) || isSame(was, is)) return { path, before: now, after: now };
  if (isSame(became, is)) return { path, before: now, after: was };
  const referee: Referee = { takes: "first" };
  const merged = mergeFile(path, { base: became, first: is, second: was }, referee);
  if (!referee.wasNeeded) return { path, before: now, after: merged };
  const later = await newestCommit(tx, "HEAD", "--", `:(literal)${path}`);
  const by = later ? ` by ${short(later.commit)} (${later.subject})` : "";
  throw cannotUndo(change, `${path} was changed again${by}`, "Undo the later change first, or edit the file.");
}

/** What would leave a task waiting for ever. A new cycle runs through one of the `changed` files. */
function flawsIn(state: State, changed: Set<string>): string[] {
  if (![...changed].some((path) => folderOf(path) === taskKind.folder)) return [];
  const graph = taskGraph(state);
  const flaws: string[] = [];
  for (const { id, after, parent } of graph.tasks)
    for (const link of parent ? [...after, parent] : after)
      if (!graph.get(link)) flaws.push(`${id} would link to ${link}, which would not exist`);
  const starts = graph.tasks.filter(({ path }) => changed.has(path));
  const cycle = cycleIn(graph, starts);
  return cycle ? [...flaws, `it would make a cycle of ${[...new Set(cycle)].sort().join(", ")}`] : flaws;
}
