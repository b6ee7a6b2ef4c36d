// Sessions on one task, until it has landed or is set aside, or the run ends.
import { handoffKind } from "../records/handoff.ts";
import { listLatest } from "../records/latest.ts";
import { isOwnHold } from "../records/lease.ts";
import { readStoredDoc } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { criteriaOf, type Task } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { write } from "../records/write.ts";
import { clip, oneLine } from "../system/text.ts";
import { holdTask } from "../tasks/lifecycle.ts";
import { publishHolds, syncIfAutomatic } from "../team/sync/auto.ts";
import { settleSession, takeShare, waitForBudget } from "./budget.ts";
import { nextClient, noteLimit } from "./clients.ts";
import { COMMAND_WORKER } from "./command-worker.ts";
import {
  type Client,
  historyOf,
  isStopping,
  notice,
  type Run,
  remember,
  save,
  setPhase,
  stateOf,
  type Work,
  type Worker,
} from "./context.ts";
import { afterFailure, afterSession, type Failure, limitReached, type SessionFacts, type Step } from "./decide.ts";
import { notify } from "./notify.ts";
import { notLoggedIn } from "./prepare.ts";
import { allowedFor, describeDenial } from "./profile.ts";
import { runSession, type SessionEnd } from "./session.ts";
import { verifyAndLand } from "./verify.ts";
import { abortAll } from "./watch.ts";
import { restoreDependencies, setAside, takeUp, tidyAfterSession } from "./work.ts";
import { snapshotDraft } from "./workspace/fold.ts";
import { prepareForSession } from "./workspace/worktree.ts";

/** Whether a session may start. Reaching a limit ends the run. */
export function mayStart(run: Run, worker: Worker): boolean {
  if (!isStopping(run, worker)) run.halt = limitReached(run.saved, run.setup.breaker, Date.now());
  return !isStopping(run, worker);
}

/** The task, unless it is gone or another seat has taken it. */
function ownTask(state: State, id: string): Task | undefined {
  const task = taskGraph(state).get(id);
  return task?.stored === "doing" && !isOwnHold(state, task) ? undefined : task;
}

const ENDED_BY_ITSELF = ["finished", "usage-limit", "not-logged-in"];
const NOTHING_SEEN = { idle: false, changedCode: false, handedOff: false, askedToHandOff: false, claimedByExit: false };

function factsOf(
  state: State,
  task: Task | undefined,
  { adapter }: Client,
  end: SessionEnd,
  changedCode: boolean,
): SessionFacts {
  const isProgram = adapter.id === COMMAND_WORKER;
  const hasChecks = task && criteriaOf(readStoredDoc(state, task.path)).some(({ kind }) => kind === "check");
  return {
    outcome: end.outcome,
    status: task?.stored,
    once: Boolean(task?.once),
    idle: end.idle,
    changedCode,
    handedOff: listLatest(state, handoffKind).some(
      (handoff) => handoff.seat === state.seat && handoff.created >= end.started && handoff.task === task?.id,
    ),
    askedToHandOff: end.askedToHandOff,
    claimedByExit: isProgram && Boolean(task?.once || hasChecks),
  };
}

/** Runs one session, counts it, and decides what follows. */
async function attempt(
  run: Run,
  worker: Worker,
  work: Work,
  client: Client,
  task: Task,
): Promise<Step & { denials: string[] }> {
  const { saved } = run;
  saved.sessions++;
  saved.fruitless++;
  const number = saved.sessions;
  const { adapter } = client;
  const reportsCost = adapter.headless?.reportsCost;
  const isCharged = reportsCost || (saved.limits.budgetGiven && adapter.id !== COMMAND_WORKER);
  const maxUsd = isCharged ? Math.max(0.01, Number(takeShare(run, worker).toFixed(2))) : undefined;
  await restoreDependencies(run, worker, work);
  const stateBefore = await stateOf(run, worker);
  await prepareForSession(run.home.project, stateBefore.project, worker.seat);
  const before = (await snapshotDraft(stateBefore, work)).tree;
  work.undecided = true;
  setPhase(run, worker, "working");
  save(run, Boolean(task.once));
  run.emit({ type: "session", seat: worker.seat, task, client: adapter.id, number });
  const end = await runSession(run, worker, client, task, maxUsd);
  const isUnpriced = isCharged && end.costUsd === 0 && !(reportsCost && ENDED_BY_ITSELF.includes(end.outcome));
  settleSession(saved, worker.seat, isUnpriced ? undefined : end.costUsd);
  noteLimit(client, end);
  if (end.outcome === "usage-limit") {
    saved.sessions--;
    saved.fruitless = Math.max(0, saved.fruitless - 1);
    run.emit({
      type: "progress",
      seat: worker.seat,
      text: `${adapter.name} cannot go on for now: ${clip(oneLine(end.text), 200)}`,
    });
  } else if (end.outcome === "not-logged-in") {
    const { message, hint } = notLoggedIn(adapter);
    run.halt = { ending: "failed", reason: `${message} ${hint}` };
    abortAll(run);
  } else if (end.lacksProgram) {
    const reason = `The worker command needs a program that is not installed, or not committed: ${clip(oneLine(end.text), 300)}`;
    run.halt = { ending: "failed", reason };
    abortAll(run);
  }

  const after = await tidyAfterSession(run, worker, work);
  const state = await stateOf(run, worker);
  const denials = end.denials.map((denial) =>
    describeDenial(run.setup.profile, denial, allowedFor(state, run.setup.profile, task)),
  );
  for (const denial of denials) notice(run, denial);
  const step = afterSession(factsOf(state, ownTask(state, task.id), client, end, after !== before));
  // Not every session ends in a landing, and other machines should learn of its handoff.
  if (step.next !== "verify") await syncIfAutomatic(state);
  if (step.next === "retry" && end.outcome === "failed") step.failure.note += ` ${end.text}`;
  return { ...step, denials };
}

/** Counts a failure. Returns why the task is blocked, if it now is. */
function countFailure(run: Run, worker: Worker, task: Task, failure: Failure, denials: string[]): string | undefined {
  const excused: Failure = denials[0] ? { note: `${denials[0]}\n${failure.note}`, excuse: "denied" } : failure;
  const rules = { once: Boolean(task.once), maxAttempts: run.setup.maxAttempts };
  const { history, block } = afterFailure(historyOf(run.saved, task.id), excused, rules);
  remember(run.saved, task.id, history);
  run.emit({ type: "failed", seat: worker.seat, task, text: failure.note });
  return block;
}

/** Takes the task back after a failed grade reopened it. Returns nothing if someone has closed or taken it meanwhile. */
async function holdAgain(state: State, id: string, evenIfDone: boolean): Promise<Task | undefined> {
  const isOpen = (task: Task | undefined): task is Task =>
    task?.stored === "todo" || task?.stored === "doing" || (evenIfDone && task?.stored === "done");
  const known = ownTask(state, id);
  if (known?.stored === "doing") return known;
  const held = await write(state, "task start", (tx) => {
    const task = ownTask(tx, id);
    tx.subject = `Mark ${id} doing again`;
    return isOpen(task) ? holdTask(tx, task) : undefined;
  });
  // Another machine may have seen it free. The merge then gives it to that one.
  if (held) await publishHolds(state);
  return held;
}

async function leave(run: Run, worker: Worker, work: Work, why?: string): Promise<void> {
  const task = taskGraph(await stateOf(run, worker)).get(work.task);
  await setAside(run, worker, work, { why });
  if (task && why) run.emit({ type: "blocked", seat: worker.seat, task, text: why });
  if (why || task?.stored !== "blocked") return;
  run.emit({ type: "question", seat: worker.seat, task, text: task.why ?? "" });
  await notify(run, "question", `${task.title}: ${task.why}\nAnswer with: agentstate answer ${task.id} TEXT`);
}

/** Returns whether the task landed. */
export async function buildTask(run: Run, worker: Worker, taken: Task): Promise<boolean> {
  const work = await takeUp(run, worker, taken);
  const { id, once } = taken;
  const status = ownTask(await stateOf(run, worker), id)?.stored;
  // A `once` task is blocked if the runner died during its session.
  let step: Step & { denials?: string[] } = afterSession({
    ...NOTHING_SEEN,
    ...{ outcome: "interrupted", status, once: Boolean(once), idle: !work.undecided },
  });
  for (;;) {
    const { denials = [] } = step;
    if (step.next === "verify") {
      const result = worker.abort.signal.aborted ? "interrupted" : await verifyAndLand(run, worker, work);
      if (result === "landed" || result === "interrupted") return result === "landed";
      step = result;
    }
    const why = step.next === "retry" ? countFailure(run, worker, taken, step.failure, denials) : undefined;
    if (step.next === "block" || step.next === "set-aside" || why) {
      await leave(run, worker, work, step.next === "block" ? step.why : why);
      return false;
    }
    work.undecided = false;
    const task = await holdAgain(await stateOf(run, worker), id, step.next === "retry");
    save(run);
    if (!task) {
      step = { next: ownTask(await stateOf(run, worker), id)?.stored === "done" ? "verify" : "set-aside" };
      continue;
    }
    const client = mayStart(run, worker) ? await nextClient(run, worker) : undefined;
    await waitForBudget(run, worker);
    if (!client || !mayStart(run, worker)) return false;
    // A wait can last hours, in which the person may have finished the task, or dropped it.
    if (ownTask(await stateOf(run, worker), id)?.stored !== "doing") {
      step = { next: "continue" };
      continue;
    }
    step = await attempt(run, worker, work, client, task);
  }
}
