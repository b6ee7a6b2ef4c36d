// The work in a seat's hands: taking it up, tidying after each session, and setting it aside.

import { isOwnHold } from "../records/lease.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { write } from "../records/write.ts";
import { setUpWorktrees } from "../setup/installation.ts";
import { redactDeep } from "../system/redact.ts";
import { clip, oneLine } from "../system/text.ts";
import { setStatus } from "../tasks/lifecycle.ts";
import {
  historyOf,
  isStopping,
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
import { smokeTest } from "./smoke.ts";
import { absorbSession, keepPersonsChanges, takeBaseline } from "./workspace/baseline.ts";
import { shelve, unshelve } from "./workspace/shelf.ts";
import { addWorktree, moveToTip } from "./workspace/worktree.ts";

const WHY_LIMIT = 600;

/** Brings a seat's worktree to the base branch's tip, making it first if need be. */
export async function refreshCheckout(run: Run, worker: Worker): Promise<void> {
  const { options, branch } = run.setup;
  if (!options.seats || !branch) return;
  if (worker.checkout) return moveToTip(worker.checkout, branch);
  worker.checkout = await addWorktree(run.home, worker.seat, branch);
  await setUpWorktrees(run.home);
}

/** Runs init.sh in the seat's checkout, and returns the gist of a failure. */
export async function smoke(run: Run, worker: Worker, work: Work): Promise<string | undefined> {
  const failure = await smokeTest(await stateOf(run, worker), run.setup.initScript, {
    signal: worker.abort.signal,
    onProgress: (text) => run.emit({ type: "progress", seat: worker.seat, text }),
  });
  worker.smoke = { head: work.base.head, failure };
  if (!failure) work.smokePassed = true;
  return failure;
}

/** Starts on a task, or carries on with the work that an earlier run left in this seat. */
export async function takeUp(run: Run, worker: Worker, { id }: Task): Promise<Work> {
  const state = await stateOf(run, worker);
  const earlier = run.saved.work[worker.seat];
  const isolated = Boolean(run.setup.options.seats);
  const base = await takeBaseline(state, earlier);
  const work: Work = { ...earlier, task: id, folder: state.project.root, isolated, base, left: undefined };
  run.saved.work[worker.seat] = work;
  remember(run.saved, id, {});
  save(run, true);
  const ref = await keepPersonsChanges(state, base, run.saved.id);
  if (ref && !run.keptPersonsChanges) {
    run.keptPersonsChanges = true;
    run.emit({ type: "notice", text: `Your uncommitted changes stay out of the run's commits. A copy is in ${ref}.` });
  }
  setPhase(run, worker, "preparing");
  // A run may have been killed just as the work went on the shelf, or before it came off.
  if (!earlier || earlier.left === earlier.base.files) {
    const lost = await unshelve(state, base, id);
    const note = `Earlier work on this task no longer fitted these files, and was left out: ${lost.join(", ")}`;
    if (lost.length > 0) remember(run.saved, id, { notes: [...historyOf(run.saved, id).notes, note] });
  }
  if (worker.smoke && worker.smoke.head === base.head) work.smokePassed ||= !worker.smoke.failure;
  else if ((await smoke(run, worker, work)) && !worker.abort.signal.aborted)
    run.emit({
      type: "notice",
      text: `init.sh fails before the work, and the worker is told:\n${worker.smoke?.failure}`,
    });
  return work;
}

/** Brings the work to rest after a session or a crash. Returns the files in which the person's changes were put back. */
export async function tidy(state: State, work: Work): Promise<{ tree: string; restored: string[] }> {
  const { base, tree, messages, restored } = await absorbSession(state, work.base, work.isolated);
  work.base = base;
  if (messages.length > 0) work.message = messages.join("\n\n");
  return { tree, restored };
}

/** Lets go of the files for a long wait, so that what the person does meanwhile stays theirs. */
export async function standingBack(run: Run, worker: Worker, wait: () => Promise<void>): Promise<void> {
  const work = run.saved.work[worker.seat];
  if (!work || work.isolated) return wait();
  work.left = await tidyAfterSession(run, worker, work);
  await wait();
  if (isStopping(run, worker)) return;
  const state = await stateOf(run, worker);
  work.base = await takeBaseline(state, work);
  await keepPersonsChanges(state, work.base, run.saved.id);
  work.left = undefined;
  save(run, true);
}

export async function tidyAfterSession(run: Run, worker: Worker, work: Work): Promise<string> {
  const { tree, restored } = await tidy(await stateOf(run, worker), work);
  if (restored.length > 0) notice(run, `A worker undid your changes to ${restored.join(", ")}; they were put back.`);
  save(run);
  return tree;
}

/** Takes the work out of the files and keeps it. The task is blocked with `why`, or else released if the seat holds it. */
export async function shelveWork(state: State, saved: SavedRun, work: Work, why?: string): Promise<void> {
  await shelve(state, work.base, work.task);
  // Whoever takes it up again starts with a full set of attempts.
  if (why) remember(saved, work.task, { attempts: 0, denied: 0, crashed: 0 });
  await write(state, "run", (tx) => {
    const task = taskGraph(tx).get(work.task);
    if (!task || !(why || isOwnHold(tx, task))) return;
    tx.subject = `${why ? "Block" : "Release"} ${task.id}: ${task.title}`;
    if (why) setStatus(tx, task, "blocked", { why: clip(oneLine(redactDeep(why)), WHY_LIMIT) });
    else setStatus(tx, task, "todo", { seat: undefined, "previous-seat": tx.seat });
  });
  delete saved.work[state.seat];
}

export async function setAside(run: Run, worker: Worker, work: Work, why?: string): Promise<void> {
  await shelveWork(await stateOf(run, worker), run.saved, work, why);
  worker.smoke = undefined;
  save(run, true);
}
