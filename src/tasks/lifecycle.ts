import { setFields } from "../markdown/edit.ts";
import { hasLapsed, isHeldHere, isOwnHold, thisMachine } from "../records/lease.ts";
import { find } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { type StoredStatus, type Task, taskKind } from "../records/task.ts";
import { isClosed, mayHaveHappened, taskGraph } from "../records/task-graph.ts";
import { edit, type Transaction } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { requireText, UserError } from "../system/errors.ts";
import { cleanTyped } from "../system/redact.ts";
import { oneLine } from "../system/text.ts";
import { timestamp } from "../system/time.ts";
import { tasksFor } from "./queue.ts";

/** Changes a task's status inside a write. `fields` is further front matter to set. */
export function setStatus(
  tx: Transaction,
  task: Task,
  status: StoredStatus,
  fields: Record<string, unknown> = {},
): Task {
  const changed = task.stored === status ? {} : { changed: timestamp() };
  return edit(tx, taskKind, task, (text) =>
    setFields(
      text,
      cleanTyped({
        status,
        ...changed,
        why: undefined,
        machine: status === "doing" ? task.machine : undefined,
        ...fields,
      }),
    ),
  );
}

function move(state: State, verb: string, id: string, change: (tx: Transaction, task: Task) => Task): Promise<Task> {
  return write(state, `task ${verb}`, (tx) => {
    const task = change(tx, find(tx, taskKind, id));
    tx.subject = `Mark ${task.id} ${task.stored}: ${task.title}`;
    return task;
  });
}

/** Gives a task to the acting seat inside a write, whoever had it. */
export function holdTask(tx: Transaction, task: Task): Task {
  if (isOwnHold(tx, task)) return task;
  const previous = task.seat && task.seat !== tx.seat ? task.seat : task.previousSeat;
  const hold = { seat: tx.seat, machine: thisMachine(tx), changed: timestamp(), "previous-seat": previous };
  return setStatus(tx, task, "doing", hold);
}

export function refuseSecondGo(tx: Transaction, task: Task): void {
  if (mayHaveHappened(task) && tx.byAgent)
    throw new UserError(
      "person-only",
      `Only the person can reopen ${task.id}: it must not be done twice.`,
      "Ask them.",
    );
}

/** For an agent whose seat began a `once` task, in this session or an earlier one. */
export const REPEAT_NOTHING =
  "Repeat nothing: find out what has happened. If you cannot be sure, say what you know with `agentstate task block ID --why TEXT`.";

export function refuseToStart(state: State, task: Task): void {
  const hint = `Run \`agentstate task ready\` for another task${task.once ? "" : ", or add --force"}.`;
  const refusal = (code: string, reason: string): UserError => new UserError(code, `${task.id} ${reason}.`, hint);
  if (task.stored === "doing" && task.seat && !isOwnHold(state, task) && !hasLapsed(state, task))
    throw refusal(
      "task-held",
      `is held by the seat ${task.seat}${isHeldHere(state, task) ? "" : " on another machine"}`,
    );
  if (isClosed(task)) throw refusal("task-closed", `is already ${task.stored}`);
  if (mayHaveHappened(task))
    throw new UserError(
      "task-begun",
      `${task.id} must happen only once, and ${task.stored === "doing" ? "was begun before" : "waits for the person"}.`,
      state.byAgent ? REPEAT_NOTHING : `To have it done again, run \`agentstate task reopen ${task.id}\`.`,
    );
  if (task.stored !== "doing" && task.assignee && task.assignee !== state.seat)
    throw refusal("task-assigned", `is in the queue of the seat ${task.assignee}`);
  const waiting = taskGraph(state).waitingOn(task);
  if (waiting.length > 0) throw refusal("task-waiting", `waits on ${waiting.join(", ")}`);
}

/** A run takes the task for its worker, and starts no session on a `once` task that may have happened. */
export const isHeldByRun = (state: State, task: Task): boolean =>
  Boolean(process.env.AGENTSTATE_RUN) && isOwnHold(state, task);

/** Takes a task for this seat. `force` takes it from another seat, or before the tasks that it waits on. */
export const startTask = (state: State, id: string, { force = false } = {}): Promise<Task> =>
  move(state, "start", id, (tx, task) => {
    if (isHeldByRun(tx, task)) return task;
    if (!force) refuseToStart(tx, task);
    refuseSecondGo(tx, task);
    return holdTask(tx, task);
  });

/** Chooses and takes the seat's next task in one write, so that racing seats get one each. */
export const startNextTask = (
  state: State,
  isWanted: (task: Task) => boolean = () => true,
): Promise<Task | undefined> =>
  write(state, "task start", (tx) => {
    const task = tasksFor(tx).find(isWanted);
    if (!task) return undefined;
    tx.subject = `Mark ${task.id} doing: ${task.title}`;
    return holdTask(tx, task);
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
  move(state, "reopen", id, (tx, task) => {
    refuseSecondGo(tx, task);
    return setStatus(tx, task, "todo", { seat: undefined, "previous-seat": task.seat ?? task.previousSeat });
  });
