import { setFields } from "../markdown/edit.ts";
import { find } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { type StoredStatus, type Task, taskKind } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { edit, redactDeep, type Transaction } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { requireText, UserError } from "../system/errors.ts";
import { oneLine } from "../system/text.ts";
import { timestamp } from "../system/time.ts";

/** Changes a task's status inside a write. `fields` is further front matter to set. */
export function setStatus(
  tx: Transaction,
  task: Task,
  status: StoredStatus,
  fields: Record<string, unknown> = {},
): Task {
  const changed = task.stored === status ? {} : { changed: timestamp() };
  return edit(tx, taskKind, task, (text) =>
    setFields(text, redactDeep({ status, ...changed, why: undefined, ...fields })),
  );
}

function move(state: State, verb: string, id: string, change: (tx: Transaction, task: Task) => Task): Promise<Task> {
  return write(state, `task ${verb}`, (tx) => {
    const task = change(tx, find(tx, taskKind, id));
    tx.subject = `Mark ${task.id} ${task.stored}: ${task.title}`;
    return task;
  });
}

/** Takes a task for this seat. `force` takes it from another seat, or before the tasks that it waits on. */
export const startTask = (state: State, id: string, { force = false } = {}): Promise<Task> =>
  move(state, "start", id, (tx, task) => {
    const hint = `Run \`agentstate task ready\` for another task, or add --force.`;
    if (!force && task.stored === "doing" && task.seat && task.seat !== tx.seat) {
      throw new UserError("task-held", `${task.id} is held by the seat ${task.seat}.`, hint);
    }
    if (!force && (task.stored === "done" || task.stored === "dropped")) {
      throw new UserError("task-closed", `${task.id} is already ${task.stored}.`, hint);
    }
    const waiting = taskGraph(tx).waitingOn(task);
    if (!force && waiting.length > 0)
      throw new UserError("task-waiting", `${task.id} waits on ${waiting.join(", ")}.`, hint);
    return setStatus(tx, task, "doing", { seat: tx.seat });
  });

export const finishTask = (state: State, id: string): Promise<Task> =>
  move(state, "done", id, (tx, task) => setStatus(tx, task, "done"));

export const blockTask = (state: State, id: string, why: string): Promise<Task> =>
  move(state, "block", id, (tx, task) =>
    setStatus(tx, task, "blocked", { why: oneLine(requireText(why, "The reason")) }),
  );

export const dropTask = (state: State, id: string, why?: string): Promise<Task> =>
  move(state, "drop", id, (tx, task) => setStatus(tx, task, "dropped", { why: why && oneLine(why) }));

export const reopenTask = (state: State, id: string): Promise<Task> =>
  move(state, "reopen", id, (tx, task) => setStatus(tx, task, "todo", { seat: undefined }));
