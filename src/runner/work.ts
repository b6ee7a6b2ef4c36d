// The work in a seat's hands: taking it up, tidying after each session, and setting it aside.
import { projectHead } from "../project/repository.ts";
import { keepSnapshot } from "../project/snapshot.ts";
import { changeFiles, gitInProject, treeOf } from "../project/trees.ts";
import { isOwnHold } from "../records/lease.ts";
import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { write } from "../records/write.ts";
import { redactDeep } from "../system/redact.ts";
import { clip, oneLine } from "../system/text.ts";
import { setStatus } from "../tasks/lifecycle.ts";
import {
  addNote,
  notice,
  type Run,
  remember,
  type SavedRun,
  save,
  setPhase,
  stateOf,
  type Work,
  type Worker,
} from "./context.ts";
import { refuseMissingTools } from "./obstacles.ts";
import { smokeTest } from "./smoke.ts";
import { foldCommits, snapshotDraft } from "./workspace/fold.ts";
import { clearLooseFiles, emptyWorktree, readShelf, shelveDraft, unshelveDraft } from "./workspace/shelf.ts";
import { lacksGenerated, listIgnored, readLentPaths, supplyFiles, supplySubmodules } from "./workspace/supplies.ts";
import { readBuildTip } from "./workspace/target.ts";
import { openWorktree, repairWorktree } from "./workspace/worktree.ts";

const WHY_LIMIT = 600;

const LEFT_BASE =
  "The session moved to an older commit or to another branch. Only its own changes were kept, on top of the commit that the task began from. To bring in another branch, use `git merge`.";

/** Changes that belong to no task, such as a hook's, must not become the next one's. A copy of them is kept. */
async function clearStrayChanges(run: Run, state: State): Promise<void> {
  const { project } = state;
  const { tree, head, changed } = await snapshotOf(state, undefined, readLentPaths(project));
  if (changed.length === 0) return;
  const ref = await keepSnapshot(project, `runs/${run.saved.id}/${tree.slice(0, 12)}`, tree);
  await changeFiles(project, tree, await treeOf(project, head));
  notice(
    run,
    `Changes to ${clip(changed.join(", "), 200)} in ${project.root} belonged to no task. The private store has them, in ${ref}.`,
  );
}

/** Brings the worktree of a seat with no work in hand to the commit that work is built on, making it if need be. */
export async function refreshCheckout(run: Run, worker: Worker): Promise<void> {
  const tip = await readBuildTip(run.target);
  worker.checkout ??= await openWorktree(run.home, worker.seat, tip);
  const state = await stateOf(run, worker);
  if ((await projectHead(worker.checkout)) !== worker.cleanAt || worker.cleanAt !== tip) {
    await clearStrayChanges(run, state);
    await gitInProject(worker.checkout, ["reset", "--quiet", "--hard", "--no-recurse-submodules", tip, "--"]);
    await supplySubmodules(run.home.project, worker.checkout);
    worker.cleanAt = tip;
  }
  await supplyFiles(run.home, state);
}

/** Runs init.sh in the seat's worktree, and returns the gist of a failure. */
export async function smoke(run: Run, worker: Worker, work: Work): Promise<string | undefined> {
  const failure = await smokeTest(run.home.project, await stateOf(run, worker), run.setup.initScript, {
    isFirst: !worker.smoke || worker.smoke.head !== work.base,
    signal: worker.abort.signal,
    onProgress: (text) => run.emit({ type: "progress", seat: worker.seat, text }),
  });
  worker.smoke = { head: work.base, failure };
  if (!failure) work.smokePassed = true;
  return failure;
}

async function takeFromShelf(run: Run, state: State, work: Work): Promise<void> {
  const conflicts = await unshelveDraft(state, work);
  if (conflicts.length > 0)
    addNote(
      run.saved,
      work.task,
      `The code has changed since the earlier work. Resolve the conflicts in ${conflicts.join(", ")}.`,
    );
  work.isOnShelf = false;
  save(run, true);
  clearLooseFiles(state.project, work.task);
}

async function beginWork(state: State, task: string): Promise<Work> {
  const { project } = state;
  const ignored = [...(await listIgnored(project)), ...readLentPaths(project)];
  const base = String(await projectHead(project));
  return { task, folder: project.root, base, merged: [], ignored, isOnShelf: readShelf(state).has(task) };
}

/** Starts on a task, or carries on with the work that an earlier run left in this seat. */
export async function takeUp(run: Run, worker: Worker, { id }: Task): Promise<Work> {
  const state = await stateOf(run, worker);
  const earlier = run.saved.work[worker.seat];
  const work = earlier ?? (await beginWork(state, id));
  run.saved.work[worker.seat] = work;
  worker.cleanAt = undefined;
  remember(run.saved, id, {});
  save(run, true);
  setPhase(run, worker, "preparing");
  const holdsNoWork = !earlier && !work.isOnShelf;
  // A run may have been killed as the work was going on the shelf, or coming off it.
  if (earlier?.isOnShelf) await emptyWorktree(state, work);
  if (work.isOnShelf) await takeFromShelf(run, state, work);
  if (earlier) await supplyFiles(run.home, state);

  const { signal } = worker.abort;
  if (worker.smoke?.head === work.base) work.smokePassed ||= !worker.smoke.failure;
  else if ((await smoke(run, worker, work)) && !signal.aborted)
    run.emit({
      type: "notice",
      text: `init.sh fails before the work, and the worker is told:\n${worker.smoke?.failure}`,
    });
  if (holdsNoWork && !worker.smoke?.failure) {
    run.toolsChecked ??= refuseMissingTools(run.home.project, state, signal);
    await run.toolsChecked;
  }
  return work;
}

/** Brings the work to rest after a session or a crash. */
export async function tidy(state: State, saved: SavedRun, work: Work): Promise<void> {
  repairWorktree(state.project);
  if (work.isOnShelf) return;
  const { hadLeftBase } = await foldCommits(state, work);
  if (hadLeftBase) addNote(saved, work.task, LEFT_BASE);
}

/** Returns the tree of the files. */
export async function tidyAfterSession(run: Run, worker: Worker, work: Work): Promise<string> {
  const state = await stateOf(run, worker);
  await tidy(state, run.saved, work);
  save(run);
  await supplyFiles(run.home, state);
  return (await snapshotDraft(state, work)).tree;
}

/** Runs init.sh again if the last session deleted what it had made, so that this one has its dependencies. */
export async function restoreDependencies(run: Run, worker: Worker, work: Work): Promise<void> {
  if (worker.checkout && lacksGenerated(worker.checkout)) await smoke(run, worker, work);
}

/** Whether this is a `once` task whose session was cut off, so that nobody knows what it did. */
export function mayHaveHappened(state: State, work: Pick<Work, "task" | "undecided">): boolean {
  const task = taskGraph(state).get(work.task);
  return Boolean(work.undecided && task?.once && task.stored === "doing");
}

/** Blocks the task with `why`. Without one, it releases the task if the seat holds it. */
export async function releaseTask(state: State, saved: SavedRun, id: string, why?: string): Promise<void> {
  // Whoever takes it up again starts with a full set of attempts.
  if (why) remember(saved, id, { attempts: 0, denied: 0, crashed: 0 });
  await write(state, "run", (tx) => {
    const task = taskGraph(tx).get(id);
    if (!task || !(why || isOwnHold(tx, task))) return;
    tx.subject = `${why ? "Block" : "Release"} ${task.id}: ${task.title}`;
    if (why) setStatus(tx, task, "blocked", { why: clip(oneLine(redactDeep(why)), WHY_LIMIT) });
    else setStatus(tx, task, "todo", { seat: undefined, "previous-seat": tx.seat });
  });
}

export interface Shelving {
  /** Blocks the task with this reason. */
  why?: string;
  /** The seat goes on holding the task, so that its next run takes it first. */
  keepsHold?: boolean;
}

/** Moves a seat's work from its worktree to the shelf, and lets go of the task. */
export async function shelveWork(run: Run, state: State, work: Work, { why, keepsHold }: Shelving): Promise<void> {
  if (!work.isOnShelf) await shelveDraft(state, work);
  work.isOnShelf = true;
  save(run, true);
  await emptyWorktree(state, work);
  if (!keepsHold) await releaseTask(state, run.saved, work.task, why);
  delete run.saved.work[state.seat];
  save(run, true);
}

export async function setAside(run: Run, worker: Worker, work: Work, shelving: Shelving = {}): Promise<void> {
  await shelveWork(run, await stateOf(run, worker), work, shelving);
  worker.smoke = undefined;
}
