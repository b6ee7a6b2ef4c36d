import { lineEndingOf, setFields, splice } from "../markdown/edit.ts";
import { findSections, outlineOf } from "../markdown/outline.ts";
import { hasLapsed } from "../records/lease.ts";
import { find, readText } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { ANSWERS, type Task, taskKind } from "../records/task.ts";
import { isClosed, taskGraph } from "../records/task-graph.ts";
import { edit, pathOf, put, type Transaction } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { UserError } from "../system/errors.ts";
import { newId } from "../system/ids.ts";
import { compareText } from "../system/text.ts";
import { timestamp } from "../system/time.ts";
import { createTask, type TaskInput } from "../tasks/edit.ts";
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

/** Adds a task straight to a seat's queue, so that no other seat can take it first. */
export const addTaskFor = (state: State, seat: string, input: TaskInput): Promise<Task> =>
  write(state, "task add", (tx) => {
    const task = createTask(tx, input, { assignee: knownSeat(tx, seat) });
    tx.subject = `Add ${task.id} for ${seat}: ${task.title}`;
    return task;
  });

const PROGRESS_FIELDS = ["seat", "machine", "previous-seat", "why", "changed", "imported"];

const originOf = ({ id, repeats }: Task): string => repeats ?? id;

function withoutAnswers(text: string): string {
  const [answers] = findSections(outlineOf(text), [ANSWERS]);
  return answers ? `${splice(text, answers.start, answers.sectionEnd, "").trimEnd()}${lineEndingOf(text)}` : text;
}

/** It comes after the newest copy of each task that the original came after: next week's sending, after next week's draft. */
function copyTask(tx: Transaction, original: Task, seat?: string): Task {
  if (original.once && tx.byAgent)
    throw new UserError("person-only", `${original.id} must not be done twice.`, "Only the person can repeat it.");
  const graph = taskGraph(tx);
  const newestCopy = (id: string): string => {
    const earlier = graph.get(id);
    const copies = graph.tasks.filter((task) => earlier && task.repeats === originOf(earlier));
    return copies.sort((a, b) => compareText(a.created ?? "", b.created ?? "")).at(-1)?.id ?? id;
  };
  const after = original.after.map(newestCopy);
  const twin = graph.tasks.find(
    (task) =>
      originOf(task) === originOf(original) && task.stored !== "dropped" && String(task.after) === String(after),
  );
  if (original.once && after.length > 0 && twin)
    throw new UserError(
      "same-again",
      `A copy would act on the same work as ${twin.id}, which comes after ${after.join(", ")} and must not be done twice.`,
      "Add --chain to repeat that work too.",
    );
  const fields = {
    id: newId(taskKind.prefix),
    status: "todo",
    created: timestamp(),
    repeats: originOf(original),
    assignee: seat === undefined ? original.assignee : knownSeat(tx, seat),
    ...(after.length > 0 && { after }),
    ...Object.fromEntries(PROGRESS_FIELDS.map((key) => [key, undefined])),
  };
  const text = setFields(withoutAnswers(readText(tx, original.path) ?? ""), fields);
  return put(tx, taskKind, pathOf(taskKind, fields.id), text);
}

/** Copies a task's file, with none of its progress or verdicts. `chain` first copies all that it comes after. */
export const repeatTask = (state: State, id: string, seat?: string, { chain = false } = {}): Promise<Task> =>
  write(state, "task repeat", (tx) => {
    const [original, graph] = [find(tx, taskKind, id), taskGraph(tx)];
    const seen = new Set([original]);
    const copyEarlier = ({ after }: Task): void => {
      for (const earlier of after.flatMap((link) => graph.get(link) ?? [])) {
        if (seen.has(earlier)) continue;
        seen.add(earlier);
        copyEarlier(earlier);
        copyTask(tx, earlier);
      }
    };
    if (chain) copyEarlier(original);
    const copy = copyTask(tx, original, seat);
    tx.subject = `Repeat ${original.id} as ${copy.id}: ${original.title}`;
    return copy;
  });
