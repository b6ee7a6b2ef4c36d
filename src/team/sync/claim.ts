import { isOwnHold } from "../../records/lease.ts";
import { list } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { type Task, taskKind } from "../../records/task.ts";
import { write } from "../../records/write.ts";
import { UserError } from "../../system/errors.ts";
import { holdNextTask, setStatus, startNextTask } from "../../tasks/lifecycle.ts";
import { exchange } from "./exchange.ts";
import { findRemote } from "./remote.ts";
import { prepareToSend } from "./sync.ts";

/**
 * Takes the seat's next task. With a remote, the task is its own only once the hold has been pushed. Out of reach of
 * the remote, it takes only what no other machine would: a task that it already held, or one in its own queue.
 */
export async function takeNextTask(
  state: State,
  isWanted: (task: Task) => boolean = () => true,
): Promise<Task | undefined> {
  const remote = await findRemote(state);
  if (!remote) return startNextTask(state, isWanted);
  const tentative = new Set<string>();
  let taken: Task | undefined;
  const beforePush = async (): Promise<void> => {
    taken = await write(state, "task start", (tx) => {
      prepareToSend(tx);
      const held = new Set(list(tx, taskKind).flatMap((task) => (isOwnHold(tx, task) ? task.path : [])));
      const task = holdNextTask(tx, isWanted);
      if (task && !held.has(task.path)) tentative.add(task.path);
      return task;
    });
  };
  try {
    await exchange(state, remote, { beforePush, tentative });
    return taken;
  } catch (error) {
    if (tentative.size > 0) await release(state, tentative);
    if (!(error instanceof UserError) || error.code !== "remote-unreachable") throw error;
    const own = await startNextTask(
      state,
      (task) => (isOwnHold(state, task) || task.assignee === state.seat) && isWanted(task),
    );
    if (own) return own;
    const hint = `Until it is back, this seat takes only its own queue: \`agentstate task assign ID ${state.seat}\`.`;
    throw new UserError(error.code, error.message, hint);
  }
}

const release = (state: State, paths: Set<string>): Promise<void> =>
  write(state, "task reopen", (tx) => {
    tx.subject = "Give back a task whose hold could not be pushed";
    for (const task of list(tx, taskKind))
      if (paths.has(task.path) && isOwnHold(tx, task)) setStatus(tx, task, "todo", { seat: undefined });
  });
