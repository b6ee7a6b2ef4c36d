// Takes over a run that version 0.1 saved. Without `--seats` it worked in the person's checkout, and left its work there.
import { lstatSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../project/repository.ts";
import { keepSnapshot, type Snapshot } from "../project/snapshot.ts";
import { carry, changeFiles, changesBetween, findTree } from "../project/trees.ts";
import { runFile } from "../records/run.ts";
import { snapshotOf } from "../records/snapshot.ts";
import type { Location } from "../store/location.ts";
import { ifPresent } from "../system/files.ts";
import { remember, type SavedRun, saveRun, seatState, type Work } from "./context.ts";
import { MAY_HAVE_HAPPENED } from "./decide.ts";
import { closeSessions } from "./session.ts";
import { mayHaveHappened, releaseTask } from "./work.ts";
import { checkoutAt, findUnfinishedOperation } from "./workspace/git-state.ts";
import { putOnShelf } from "./workspace/shelf.ts";

interface OldWork extends Pick<Work, "task" | "folder" | "undecided" | "message"> {
  isolated: boolean;
  /** `files` is the tree of the checkout before the task, with the person's uncommitted changes. */
  base: { head?: string; files: string; ignored: string[] };
  /** The tree of the checkout as the run left it. It is unset after a power cut, and `git gc` may have pruned it. */
  left?: string;
}

/** The files as a run left them that was last heard of at `time`, going by when each was last written. */
async function rebuildLeftTree(project: Checkout, from: string, now: Snapshot, time: number): Promise<string> {
  const only = now.changed.filter((path) => {
    const stats = ifPresent(() => lstatSync(join(project.root, path)));
    return stats !== undefined && stats.mtimeMs <= time;
  });
  return (await carry(project, { from, to: now.tree, onto: from, only })).tree;
}

/** Shelves the work that lies in the person's checkout, and returns what the person must be told. */
async function shelveFromCheckout(home: Location, saved: SavedRun, seat: string, old: OldWork): Promise<string> {
  const state = await seatState(home, seat, checkoutAt(old.folder) ?? home.project);
  const { project } = state;
  const { task, message } = old;
  await closeSessions(state, saved.id);
  // The recorded start holds the person's uncommitted files, which the worktree lacks.
  remember(saved, task, { hasWrongStart: true });
  if (mayHaveHappened(state, old)) await releaseTask(state, saved, task, MAY_HAVE_HAPPENED);
  const from = await findTree(project, old.base.files);
  if (!from || findUnfinishedOperation(project))
    return `An earlier version may have left work on ${task} in ${project.root}, where it cannot be told from yours. It stays there, and the worker sees only what is committed.`;
  const now = await snapshotOf(state, undefined, old.base.ignored);
  const recorded = old.left && (await findTree(project, old.left));
  const left = recorded || (await rebuildLeftTree(project, from, now, statSync(runFile(home, saved.seat)).mtimeMs));
  if (from === left) return `An earlier version began ${task} in your checkout. It goes on in a worktree.`;
  await putOnShelf(state, { task, from, to: left, message });
  const backup = await keepSnapshot(project, `runs/${saved.id}/${now.tree.slice(0, 12)}`, now.tree);
  // A file that the person has since edited or committed is theirs, and stays.
  const editedSince = await changesBetween(project, left, now.tree);
  const only = now.changed.filter((path) => !editedSince.has(path));
  const { tree } = await carry(project, { from: left, to: from, onto: now.tree, only });
  await changeFiles(project, now.tree, tree);
  return `An earlier version left its work on ${task} in your checkout. It now goes on in a worktree. The private store has your files as they were, in ${backup}.`;
}

/** Converts the saved run in place. The caller holds the run's lock, and has ended its processes. */
export async function upgradeRun(home: Location, saved: SavedRun): Promise<void> {
  for (const [seat, work] of Object.entries(saved.work)) {
    if (typeof work.base === "string") continue;
    const old = work as unknown as OldWork;
    const { task, folder, undecided, message, base } = old;
    if (old.isolated && base.head) {
      saved.work[seat] = { task, folder, undecided, message, base: base.head, merged: [], ignored: base.ignored };
      continue;
    }
    saved.untold = [...(saved.untold ?? []), await shelveFromCheckout(home, saved, seat, old)];
    delete saved.work[seat];
    saveRun(home, saved, true);
  }
  const { leftOut = [] } = saved as { leftOut?: { text: string }[] };
  saved.untold = [...(saved.untold ?? []), ...leftOut.map(({ text }) => text)];
  Object.assign(saved, { leftOut: undefined });
}
