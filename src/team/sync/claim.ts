import { isOwnHold } from "../../records/lease.ts";
import { find, list } from "../../records/read.ts";
import { reopen, type State } from "../../records/state.ts";
import { type Task, taskKind } from "../../records/task.ts";
import { edit, type Transaction } from "../../records/transaction.ts";
import { refuseReadOnlyHistory, write } from "../../records/write.ts";
import { UserError } from "../../system/errors.ts";
import { holdTask, refuseToStart, setStatus, startNextTask, startTask } from "../../tasks/lifecycle.ts";
import { tasksFor } from "../../tasks/queue.ts";
import { WAITS_FOR_APPROVAL } from "../passwords/gate.ts";
import { exchange, withSyncLock } from "./exchange.ts";
import { findRemote, hasRemote, type Remote } from "./remote.ts";
import { grant, grantedTo, leaveRequest, openRequests, type Request, withdraw } from "./requests.ts";
import { prepareToSend } from "./sync.ts";

/** By path, the holds that are committed here but not yet pushed: for whom, and the task as it was. */
type Tentative = Map<string, { seat: string; was: Task }>;

/** Whether a push failed for a reason that passes: the network, or text that the person has yet to approve. */
export const keepsHoldsFromRemote = (error: unknown): error is UserError =>
  error instanceof UserError && ["remote-unreachable", WAITS_FOR_APPROVAL].includes(error.code);

/**
 * Takes the seat's next task. With a remote, the task is its own only once the hold has been pushed. Out of reach of
 * the remote, it takes only what no other machine would: a task that it already held, or one in its own queue. A seat
 * of the same name elsewhere has the same queue, so that leaves out `once` tasks.
 */
export async function takeNextTask(state: State, isWanted?: (task: Task) => boolean): Promise<Task | undefined> {
  const remote = await findRemote(state);
  if (!remote) return startNextTask(state, isWanted);
  refuseReadOnlyHistory(state, "task take");
  const among = isWanted && list(state, taskKind).flatMap((task) => (isWanted(task) ? task.id : []));
  try {
    const id = await requestHold(state, remote, among);
    if (id === undefined) return undefined;
    return (await write(state, "task take", (tx) => beginWork(tx, id))) ?? (await takeNextTask(state, isWanted));
  } catch (error) {
    if (!keepsHoldsFromRemote(error)) throw error;
    const own = await startNextTask(
      state,
      (task) => !task.once && (isOwnHold(state, task) || task.assignee === state.seat) && (isWanted?.(task) ?? true),
    );
    if (own) return own;
    if (error.code === WAITS_FOR_APPROVAL) throw error;
    const hint = `Until it is back, this seat takes only its own queue (\`agentstate task assign ID ${state.seat}\`), and no --once task.`;
    throw new UserError(error.code, error.message, hint);
  }
}

/** `task start`. It uses no network, except that a `once` task's hold is pushed first, unless the person forces it. */
export async function claimTask(state: State, id: string, { force = false } = {}): Promise<Task> {
  const isShared = !(force && !state.byAgent) && hasRemote(state);
  const task = isShared ? find(state, taskKind, id) : undefined;
  if (!task?.once || task.stored !== "todo") return startTask(state, id, { force });
  const taken = await takeNextTask(state, (candidate) => candidate.id === task.id);
  if (taken) return taken;
  const merged = await reopen(state);
  refuseToStart(merged, find(merged, taskKind, task.id));
  return claimTask(merged, task.id);
}

/** Waits until another seat's push has carried this one's hold, or until it is this one's turn to push. */
async function requestHold(state: State, remote: Remote, among: string[] | undefined): Promise<string | undefined> {
  const request = leaveRequest(state, among);
  const isServed = (): boolean => grantedTo(request) !== undefined;
  try {
    await withSyncLock(state, async () => isServed() || pushHolds(state, remote, request), { givesUp: isServed }).catch(
      (error) => {
        if (!isServed()) throw error;
      },
    );
    return grantedTo(request) ?? undefined;
  } finally {
    withdraw(request);
  }
}

async function pushHolds(state: State, remote: Remote, own: Request): Promise<void> {
  const tentative: Tentative = new Map();
  // One that comes later may know of a task that the fetch has missed, so it is not told that none is free.
  const early = openRequests(state);
  let grants: [Request, string][] = [];
  const beforePush = (tx: Transaction): void => {
    const requests = [own, ...openRequests(state).filter(({ file }) => file !== own.file)];
    grants = holdForEach(tx, requests, tentative);
  };
  try {
    await exchange(state, remote, { beforePush, isTentative: (path) => tentative.has(path) });
  } catch (error) {
    if (tentative.size > 0) await write(state, "sync", (tx) => giveBack(tx, tentative));
    throw error;
  }
  for (const [request, id] of grants) grant(request, id);
  for (const request of early) if (!grants.some(([{ file }]) => file === request.file)) grant(request, null);
}

function holdForEach(tx: Transaction, requests: Request[], tentative: Tentative): [Request, string][] {
  prepareToSend(tx);
  const made: string[] = [];
  const granted = new Set<string>();
  const grants = requests.flatMap((request): [Request, string][] => {
    const { seat, among } = request;
    const [asSeat, wanted] = [{ ...tx, seat }, among && new Set(among)];
    const tried = list(tx, taskKind).filter((task) => tentative.has(task.path) && isOwnHold(asSeat, task));
    const task = [...tried, ...tasksFor(asSeat)].find(
      ({ id, once }) => (wanted?.has(id) ?? true) && !(once && granted.has(id)),
    );
    if (!task) return [];
    granted.add(task.id);
    if (!isOwnHold(asSeat, task)) {
      holdTask(asSeat, task);
      tentative.set(task.path, { seat, was: task });
      made.push(`${task.id} for ${seat}`);
    }
    return [[request, task.id]];
  });
  if (made.length > 0) Object.assign(tx, { subject: `Hold ${made.join(", ")}`, isTentative: true });
  return grants;
}

/** What is derived from a start, such as the code that the work is measured against, comes from the seat's checkout. */
function beginWork(tx: Transaction, id: string): Task | undefined {
  const task = list(tx, taskKind).find((held) => held.id === id && isOwnHold(tx, held));
  tx.subject = `Note where the work on ${id} begins`;
  return task && edit(tx, taskKind, task, (text) => text);
}

function giveBack(tx: Transaction, tentative: Tentative): void {
  Object.assign(tx, { subject: "Give back holds that could not be pushed", isTentative: true });
  for (const task of list(tx, taskKind)) {
    const hold = tentative.get(task.path);
    if (!hold || !isOwnHold({ ...tx, seat: hold.seat }, task)) continue;
    const { stored, seat, machine, changed, previousSeat } = hold.was;
    setStatus(tx, task, stored, { seat, machine, changed, "previous-seat": previousSeat });
  }
}
