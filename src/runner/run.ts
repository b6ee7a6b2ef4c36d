// A whole run: start or resume, let the seats work until nothing is left, check the final code, and report.
import { reflectIfConfigured } from "../memory/reflect.ts";
import type { Checkout } from "../project/repository.ts";
import type { State } from "../records/state.ts";
import { setUpClients } from "../setup/init.ts";
import { asUserError } from "../system/errors.ts";
import { newId } from "../system/ids.ts";
import { executable } from "../system/package.ts";
import { startWatchdog, watchJobs } from "../system/process.ts";
import { processInfo } from "../system/process-table.ts";
import { clip, shellQuote } from "../system/text.ts";
import { takingTurns, timestamp } from "../system/time.ts";
import { publishHolds } from "../team/sync/auto.ts";
import { budgetLeft } from "./budget.ts";
import { restedClient } from "./clients.ts";
import { COMMAND_WORKER } from "./command-worker.ts";
import {
  isStopping,
  notice,
  type Run,
  type RunEvent,
  remember,
  type SavedRun,
  save,
  seatState,
  setPhase,
  type Worker,
} from "./context.ts";
import { type Halt, LEAST_USD, MAY_HAVE_HAPPENED } from "./decide.ts";
import { takeInbox, withdrawWrapUp } from "./inbox.ts";
import { notify } from "./notify.ts";
import { clearStopRequest } from "./operator.ts";
import { lastRunOf, type RunSetup, refuseClash } from "./prepare.ts";
import { recover, withRunLock } from "./recover.ts";
import { leaveSeat, seatLoop } from "./seat-loop.ts";
import { unearnedIn } from "./standing.ts";
import { openTasks, type RunSummary, recordRun, summarise, summaryText } from "./summary.ts";
import { sweep } from "./sweep.ts";
import { settleWaitingWork } from "./waiting.ts";
import { abortAll, watchRun } from "./watch.ts";
import { mayHaveHappened, shelveWork } from "./work.ts";
import { dropLentFiles } from "./workspace/supplies.ts";
import { openTarget } from "./workspace/target.ts";
import { removeWorktreeIfSaved, reopenWorktree, worktreeFolder } from "./workspace/worktree.ts";

interface RunControls {
  emit(event: RunEvent): void;
  /** Ends the run at once, with a checkpoint. */
  signal?: AbortSignal;
}

const STOPPED: Halt = { ending: "stopped", reason: "`agentstate run` carries on from here." };
const WATCHDOG_PATIENCE_MS = 30_000;

/** A killed run goes on as itself. After any other ending short of the finish, a new run takes over its work. */
function nextSaved(state: State, setup: RunSetup, last: SavedRun | undefined): SavedRun {
  const { work = {}, histories = {} } = last?.ending === "finished" ? {} : (last ?? {});
  const totals = { sessions: 0, costUsd: 0, verified: 0, fruitless: 0, unpriced: 0, priced: { usd: 0, hours: 0 } };
  const begun =
    last && !last.ending ? last : { ...totals, id: newId("run"), since: timestamp(), inherited: unearnedIn(state) };
  return {
    ...begun,
    work,
    histories,
    branch: setup.branch,
    untold: undefined,
    ending: undefined,
    seat: state.seat,
    pid: process.pid,
    started: processInfo(process.pid)?.started ?? 0,
    limits: setup.limits,
    notional: setup.notional,
    alive: Date.now(),
    jobs: [],
    shares: {},
    workers: setup.seats.map((seat) => ({
      seat,
      phase: "idle",
      folder: worktreeFolder(state, seat),
    })),
  };
}

async function removeWorktree(run: Run, seat: string, worktree: Checkout): Promise<void> {
  const unsaved = await removeWorktreeIfSaved(run.home.project, worktree, seat);
  if (unsaved.length === 0) return;
  notice(
    run,
    `The worktree of ${seat} stays for the next run, since nothing else holds ${clip(unsaved.join(", "), 200)}. To discard it: git worktree remove --force ${shellQuote(worktree.root)}`,
  );
}

/** Gives each seat the work that it had in hand. What belongs to a seat that this run lacks goes on the shelf. */
async function handBackWork(run: Run): Promise<void> {
  for (const [seat, work] of Object.entries(run.saved.work)) {
    const worktree = await reopenWorktree(seat, work.folder);
    const worker = run.workers.find(({ status }) => status.seat === seat && status.folder === work.folder);
    if (worker) worker.checkout = worktree;
    if (worker && worktree) await dropLentFiles(worktree);
    if (worker || !worktree) continue;
    const state = await seatState(run.home, seat, worktree);
    await shelveWork(run, state, work, { why: mayHaveHappened(state, work) ? MAY_HAVE_HAPPENED : undefined });
    await removeWorktree(run, seat, worktree);
  }
}

/** An error in one seat ends the run, in good order. */
async function guarded(run: Run, worker: Worker, action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    const { message, hint } = asUserError(error);
    if (!worker.abort.signal.aborted) run.halt = { ending: "failed", reason: `${message} ${hint}` };
    abortAll(run);
  }
}

/** Returns whether all that the run answers for was checked on the final code. */
async function workUntilDone(run: Run): Promise<boolean> {
  for (;;) {
    await Promise.all(
      run.workers
        .filter(({ status }) => status.phase !== "stopped")
        .map(async (worker) => {
          await guarded(run, worker, () => seatLoop(run, worker));
          if (isStopping(run, worker)) await guarded(run, worker, () => leaveSeat(run, worker));
        }),
    );
    const worker = run.workers.find((candidate) => !isStopping(run, candidate));
    if (!worker) return false;
    if (Object.keys(run.saved.histories).length === 0) return true;
    let changed: number | undefined;
    await guarded(run, worker, async () => {
      changed = await sweep(run, worker, { final: true });
      setPhase(run, worker, "idle");
    });
    if (changed === 0 && !run.halt) return true;
  }
}

async function reflectWithinBudget(run: Run, state: State): Promise<void> {
  const [maxUsd, client] = [budgetLeft(run), restedClient(run)?.adapter.id];
  if (maxUsd < LEAST_USD) return;
  const agent = client === COMMAND_WORKER ? undefined : client;
  const reflection = await reflectIfConfigured(state, { agent, maxUsd, signal: run.workers[0]?.abort.signal });
  if (!reflection) return;
  run.saved.costUsd += reflection.costUsd;
  run.notices.add(reflection.text);
}

async function conclude(run: Run, checked: boolean): Promise<RunSummary> {
  const { saved, home } = run;
  for (const worker of run.workers) {
    await guarded(run, worker, () => leaveSeat(run, worker));
    const { seat, checkout } = worker;
    if (checkout && !saved.work[seat]) await guarded(run, worker, () => removeWorktree(run, seat, checkout));
    clearStopRequest(home, seat);
    withdrawWrapUp(home, seat);
    for (const text of takeInbox(home, seat)) notice(run, `The run ended before this reached ${seat}. ${text}`);
  }
  const waiting = await settleWaitingWork(run, { canMend: false });
  const state = await seatState(home, saved.seat);
  const open = openTasks(state, saved);
  // The next run answers for what this one's workers called done.
  for (const { id, status } of open) if (status === "done") remember(saved, id, {});
  const unreadable = [...state.problems.keys()].filter((path) => path.startsWith("tasks/"));
  for (const path of unreadable) notice(run, `.agentstate/${path} cannot be read; \`agentstate status\` says why.`);
  const ending: Halt =
    open.length + unreadable.length === 0 && !waiting
      ? { ending: "finished", reason: "Nothing is left to do." }
      : { ending: "blocked", reason: "What is left waits for you, or for another seat." };
  // A run that was stopped, or reached a limit, spends nothing more.
  if (checked) await reflectWithinBudget(run, state);
  const summary = summarise(run, checked ? ending : (run.halt ?? STOPPED), open, waiting);
  await recordRun(state, saved, summary);
  const unsent = await publishHolds(state);
  if (unsent) summary.notices.push(`The state is not synced: ${unsent}`);
  await notify(run, summary.ending, summaryText(summary));
  saved.ending = summary.ending;
  save(run, true);
  return summary;
}

async function runLocked(state: State, setup: RunSetup, { emit, signal }: RunControls): Promise<RunSummary> {
  refuseClash(state, setup.seats);
  const last = lastRunOf(state);
  if (last) await recover(state, last);
  // The hold on work in hand may have lapsed, and passed to another machine.
  await publishHolds(state);
  const saved = nextSaved(await seatState(state, state.seat), setup, last);
  const run: Run = {
    home: state,
    setup,
    saved,
    target: await openTarget(state.project, setup.branch),
    clients: setup.clients.map(({ adapter }) => ({ adapter, restsUntil: 0, limitsInARow: 0 })),
    workers: saved.workers.map((status) => ({
      status,
      seat: status.seat,
      abort: new AbortController(),
      hooksRan: new Map(),
    })),
    graded: new Set(),
    notices: new Set(),
    inTurn: takingTurns(),
    emit,
  };
  for (const seat of setup.seats) clearStopRequest(state, seat);
  await recordRun(await seatState(state, state.seat), saved);
  save(run, true);
  emit({ type: "started", setup, resumed: saved.id === last?.id });
  for (const text of last?.untold ?? []) notice(run, text);

  const cleanUp = [executable, "run", "--clean-up", "--seat", state.seat];
  const dismissWatchdog = startWatchdog(process.execPath, cleanUp, { cwd: state.project.root });
  watchJobs((jobs) => {
    saved.jobs = jobs;
    save(run);
  });
  const endWatch = watchRun(run);
  signal?.addEventListener("abort", () => abortAll(run));
  if (signal?.aborted) abortAll(run);
  try {
    const clients = run.clients.flatMap(({ adapter }) => (adapter.id === COMMAND_WORKER ? [] : adapter.id));
    for (const text of await setUpClients(state.project.root, clients)) emit({ type: "notice", text });
    await handBackWork(run);
    return await conclude(run, await workUntilDone(run));
  } finally {
    endWatch();
    watchJobs(undefined);
    dismissWatchdog();
  }
}

export const runTasks = (state: State, setup: RunSetup, controls: RunControls): Promise<RunSummary> =>
  withRunLock(state, state.seat, () => runLocked(state, setup, controls), WATCHDOG_PATIENCE_MS);
