import { setFields } from "../markdown/edit.ts";
import { hasLapsed } from "../records/lease.ts";
import { find, readText } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { type Task, taskKind } from "../records/task.ts";
import { isClosed } from "../records/task-graph.ts";
import { edit, pathOf, put } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { UserError } from "../system/errors.ts";
import { newId } from "../system/ids.ts";
import { timestamp } from "../system/time.ts";
import { refuseSecondGo, setStatus } from "../tasks/lifecycle.ts";
import { knownSeat } from "./seats.ts";

/** Puts a task in a seat's queue or, with no seat, in nobody's. `force` takes it from the seat that holds it. */
export const assignTask = (state: State, id: string, seat?: string, { force = false } = {}): Promise<Task> =>
  write(state, "task assign", (tx) => {
    const task = find(tx, taskKind, id);
    const assignee = seat === undefined ? undefined : knownSeat(tx, seat);
    tx.subject = `Assign ${task.id} to ${assignee ?? "nobody"}: ${task.title}`;
    if (isClosed(task))
      throw new UserError(
        "task-closed",
        `${task.id} is already ${task.stored}.`,
        `Make a fresh copy with \`agentstate task repeat ${task.id}\`.`,
      );
    if (!assignee || task.stored !== "doing" || task.seat === assignee)
      return edit(tx, taskKind, task, (text) => setFields(text, { assignee }));
    if (task.seat && !force && !hasLapsed(tx, task))
      throw new UserError("task-held", `${task.id} is held by the seat ${task.seat}.`, "Add --force to take it away.");
    refuseSecondGo(tx, task);
    return setStatus(tx, task, "todo", { assignee, seat: undefined, "previous-seat": task.seat });
  });

/** A copy of a task's file, with none of its progress or verdicts. */
export const repeatTask = (state: State, id: string, seat?: string): Promise<Task> =>
  write(state, "task repeat", (tx) => {
    const original = find(tx, taskKind, id);
    if (original.once && tx.byAgent)
      throw new UserError("person-only", `${original.id} must not be done twice.`, "Only the person can repeat it.");
    const fields = {
      id: newId(taskKind.prefix),
      status: "todo",
      created: timestamp(),
      repeats: original.id,
      assignee: seat === undefined ? original.assignee : knownSeat(tx, seat),
      ...Object.fromEntries(["seat", "machine", "previous-seat", "why", "changed"].map((key) => [key, undefined])),
    };
    tx.subject = `Repeat ${original.id} as ${fields.id}: ${original.title}`;
    return put(tx, taskKind, pathOf(taskKind, fields.id), setFields(readText(tx, original.path) ?? "", fields));
  });
