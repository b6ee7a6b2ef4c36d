import { find, list, readStoredDoc } from "../../records/read.ts";
import { readCriteria } from "../../records/read-criteria.ts";
import type { State } from "../../records/state.ts";
import { criteriaOf, criterionKey, type Task, taskKind } from "../../records/task.ts";
import { isClosed } from "../../records/task-graph.ts";
import type { Transaction } from "../../records/transaction.ts";
import { changeTask, createTask, refuseCycle } from "../../tasks/edit.ts";
import { setStatus } from "../../tasks/lifecycle.ts";
import type { PlannedTask } from "./answer.ts";
import { specOf } from "./spec.ts";

export interface Amendment {
  added: string[];
  changed: string[];
  dropped: string[];
}

/** A plan rewrites only its own spec's open tasks. A `once` task that was begun must not give way to a fresh copy. */
export const isAmendable = (state: State, task: Task, spec: string): boolean =>
  !isClosed(task) && !(task.once && task.stored !== "todo") && specOf(state, task) === spec;

function rewrite(tx: Transaction, task: Task, { title, body, checks, accept, once }: PlannedTask): void {
  const wanted = [...accept.flatMap(readCriteria), ...checks.map((text) => ({ kind: "check" as const, text }))];
  const keys = wanted.map(criterionKey);
  const removeCriteria = criteriaOf(readStoredDoc(tx, task.path)).flatMap((criterion, index) =>
    keys.includes(criterionKey(criterion)) ? [] : index + 1,
  );
  changeTask(tx, task, { title, body, accept, check: checks, once: once || undefined, removeCriteria });
}

/** Makes the spec's open tasks match the plan. */
export function applyTasks(tx: Transaction, planned: PlannedTask[], spec: string): Amendment {
  const existing = new Map(list(tx, taskKind).map((task) => [task.id, task]));
  const amendable = [...existing.values()].filter((task) => isAmendable(tx, task, spec));
  const ids = new Map<string, string>();
  const start = Date.now() - planned.length;
  for (const [index, task] of planned.entries()) {
    const known = existing.get(task.key);
    if (known && !amendable.includes(known)) continue;
    if (known) rewrite(tx, known, task);
    // Of ready tasks the oldest goes first, so the times keep the planner's order.
    const fields = { spec, created: new Date(start + index).toISOString() };
    ids.set(task.key, (known ?? createTask(tx, { ...task, after: [], check: task.checks }, fields)).id);
  }
  // Old links go before new ones come, or a reversed link would look like a cycle.
  const links = planned
    .filter(({ key }) => ids.has(key))
    .map(({ key, after }) => ({ id: ids.get(key) ?? key, after: after.map((link) => ids.get(link) ?? link) }));
  for (const { id, after } of links) {
    const removeAfter = existing.get(id)?.after.filter((link) => !after.includes(link));
    if (removeAfter?.length) changeTask(tx, find(tx, taskKind, id), { removeAfter });
  }
  for (const { id, after } of links) if (after.length > 0) changeTask(tx, find(tx, taskKind, id), { after });
  refuseCycle(tx);

  const dropped = amendable.filter(({ id }) => !ids.has(id));
  for (const task of dropped) setStatus(tx, task, "dropped", { why: "The spec no longer asks for it." });
  const isChanged = ({ id, path }: Task): boolean => {
    const change = tx.changes.get(path);
    return ids.has(id) && String(change?.before) !== String(change?.after);
  };
  return {
    added: [...ids.values()].filter((id) => !existing.has(id)),
    changed: amendable.filter(isChanged).map(({ id }) => id),
    dropped: dropped.map(({ id }) => id),
  };
}
