// One worker: take the next task, build it, look for what that broke, and again.

import type { Task } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { packIfNeeded } from "../store/pack.ts";
import { sleep } from "../system/time.ts";
import { tasksFor } from "../tasks/queue.ts";
import { syncIfAutomatic } from "../team/sync/auto.ts";
import { keepsHoldsFromRemote, takeNextTask } from "../team/sync/claim.ts";
import { buildTask, mayStart } from "./build-task.ts";
import { POLL_MS, waitUntil } from "./clients.ts";
import { historyOf, isStopping, notice, type Run, save, seatState, setPhase, stateOf, type Worker } from "./context.ts";
import { standingOf } from "./standing.ts";
import { sweep } from "./sweep.ts";
import { settleWaitingWork } from "./waiting.ts";
import { refreshCheckout, setAside, tidy } from "./work.ts";

const OFFLINE_MS = 30_000;

/** Work in hand, then finished work on the shelf, then what the run broke, then whatever is most urgent. */
async function nextTask(run: Run, worker: Worker): Promise<Task | undefined> {
  const { saved } = run;
  await settleWaitingWork(run, { canMend: true });
  const state = await seatState(run.home, worker.seat);
  const { graph, mayTake, isShelved } = standingOf(state, saved);
  const inHand = saved.work[worker.seat];
  const resumed = inHand && graph.get(inHand.task);
  if (resumed) return resumed;
  if (inHand) await setAside(run, worker, inHand);

  const isFree = (task: Task): boolean =>
    mayTake(task) && !run.workers.some(({ status }) => status.task?.id === task.id);
  const shelved = graph.tasks.find((task) => isShelved(task) && !run.graded.has(task.id) && isFree(task));
  const open = tasksFor(state).filter(isFree);
  if (isStopping(run, worker) || (!shelved && (open.length === 0 || !mayStart(run, worker)))) return undefined;
  // A task's work is measured against the code as it is when the task is taken.
  await refreshCheckout(run, worker);
  if (shelved) return shelved;
  const broken = open.filter(({ id }) => historyOf(saved, id).broken);
  const wanted = new Set((broken.length > 0 ? broken : open).map(({ id }) => id));
  const taken = await takeNextTask(await stateOf(run, worker), ({ id }) => wanted.has(id)).catch(async (error) => {
    // A run that has begun outlasts a gap in the network, and a push that waits for the person.
    if (!keepsHoldsFromRemote(error) || saved.sessions === 0) throw error;
    notice(run, `${error.message} ${error.hint}`);
    await waitUntil(run, worker, Date.now() + OFFLINE_MS);
  });
  // Another machine may have been quicker.
  return taken ?? nextTask(run, worker);
}

async function waitForOthers(run: Run, worker: Worker): Promise<boolean> {
  const busy = (): string =>
    String(run.workers.flatMap(({ status }) => (status.phase === "idle" ? [] : (status.task?.id ?? []))));
  const before = busy();
  if (!before && !standingOf(await stateOf(run, worker), run.saved).othersAreBusy) return false;
  // Tasks can also be added or answered from outside, so it looks again now and then.
  for (let round = 0; round < 10 && busy() === before && !isStopping(run, worker); round++) await sleep(POLL_MS);
  return true;
}

export async function seatLoop(run: Run, worker: Worker): Promise<void> {
  const { status } = worker;
  do {
    const task = await run.inTurn(async () => {
      const next = await nextTask(run, worker);
      status.task = next && { id: next.id, title: next.title };
      setPhase(run, worker, next ? "preparing" : "idle");
      return next;
    });
    if (!task) {
      if (await waitForOthers(run, worker)) continue;
      return;
    }
    const landed = await buildTask(run, worker, task);
    if (landed && !worker.abort.signal.aborted) await run.inTurn(() => sweep(run, worker));
    const state = await stateOf(run, worker);
    await packIfNeeded(state);
    await syncIfAutomatic(state);
    status.task = undefined;
  } while (!isStopping(run, worker));
}

/**
 * Unfinished work goes on the shelf, for any seat. A plain run keeps its hold on the task, and so takes it first next
 * time. Work that nothing has been decided about stays in its worktree.
 */
export async function leaveSeat(run: Run, worker: Worker): Promise<void> {
  const work = run.saved.work[worker.seat];
  if (work && worker.checkout) {
    const state = await stateOf(run, worker);
    await tidy(state, run.saved, work);
    const keepsHold = !run.setup.options.seats && !taskGraph(state).get(work.task)?.once;
    if (!work.undecided) await setAside(run, worker, work, { keepsHold });
  }
  worker.status.task = undefined;
  setPhase(run, worker, "stopped");
  save(run, true);
}
