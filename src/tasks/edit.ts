import { appendItems, removeItems, setBody, setFields, setTitle } from "../markdown/edit.ts";
import { find, readStoredDoc } from "../records/read.ts";
import { readCriteria } from "../records/read-criteria.ts";
import type { State } from "../records/state.ts";
import {
  ACCEPTANCE,
  type Criterion,
  criteriaOf,
  criterionKey,
  type Task,
  taskKind,
  writeCriterion,
} from "../records/task.ts";
import { cycleIn, taskGraph } from "../records/task-graph.ts";
import { create, edit, type Transaction } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { requireText, UserError, usageError } from "../system/errors.ts";
import { cleanTyped } from "../system/redact.ts";

export interface TaskInput {
  title?: string;
  body?: string;
  after?: string[];
  parent?: string;
  priority?: number;
  accept?: string[];
  check?: string[];
  once?: boolean;
}

/** In an edit, `after`, `accept` and `check` add to what is there. */
export interface TaskEdit extends TaskInput {
  removeAfter?: string[];
  /** Criteria by their number in `task show`. */
  removeCriteria?: number[];
}

const criteriaIn = ({ accept = [], check = [] }: TaskInput): Criterion[] => [
  ...accept.flatMap((text) => readCriteria(requireText(text, "A criterion"))),
  ...check.map((text): Criterion => ({ kind: "check", text: requireText(text, "A check") })),
];

const fullId = (tx: Transaction, id: string): string => find(tx, taskKind, id).id;

/** Adds a task inside a larger write. `fields` is further front matter. */
export function createTask(tx: Transaction, input: TaskInput, fields: Record<string, unknown> = {}): Task {
  return create(tx, taskKind, {
    fields: {
      status: "todo",
      priority: input.priority,
      after: [...new Set(input.after?.map((id) => fullId(tx, id)))],
      parent: input.parent ? fullId(tx, input.parent) : undefined,
      once: input.once || undefined,
      ...fields,
    },
    title: requireText(input.title, "A task's title"),
    body: input.body,
    sections: [{ heading: ACCEPTANCE[0], items: criteriaIn(input).map(writeCriterion) }],
  });
}

export const addTask = (state: State, input: TaskInput): Promise<Task> =>
  write(state, "task add", (tx) => {
    const task = createTask(tx, input);
    tx.subject = `Add ${task.id}: ${task.title}`;
    return task;
  });

/** Edits a task inside a larger write. */
export function changeTask(tx: Transaction, task: Task, changes: TaskEdit): Task {
  // A check is stored as typed. If it has a private span, the edit is refused.
  const input = { ...cleanTyped(changes), check: changes.check };
  if (input.once === false && task.once && tx.byAgent)
    throw new UserError("person-only", `Only the person can let ${task.id} be done twice.`, "Ask them.");
  const existing = criteriaOf(readStoredDoc(tx, task.path));
  const removed = (input.removeCriteria ?? []).map((number) => {
    const criterion = existing[number - 1];
    if (!criterion)
      throw usageError(
        `${task.id} has no criterion ${number}.`,
        `Run \`agentstate task show ${task.id}\` to see their numbers.`,
      );
    return criterionKey(criterion);
  });
  const added = criteriaIn(input).filter(
    (criterion) => removed.includes(criterionKey(criterion)) || !task.criteria.includes(criterionKey(criterion)),
  );
  const unlinked = (input.removeAfter ?? []).map((id) => (task.after.includes(id) ? id : fullId(tx, id)));
  const after = [...new Set([...task.after, ...(input.after ?? []).map((id) => fullId(tx, id))])].filter(
    (id) => !unlinked.includes(id),
  );
  const fields = {
    ...(String(after) === String(task.after) ? {} : { after }),
    ...(input.parent === undefined ? {} : { parent: input.parent ? fullId(tx, input.parent) : undefined }),
    ...(input.priority === undefined ? {} : { priority: input.priority }),
    ...(input.once === undefined ? {} : { once: input.once || undefined }),
  };
  const edited = edit(tx, taskKind, task, (original) => {
    let text = Object.keys(fields).length > 0 ? setFields(original, fields) : original;
    if (input.title !== undefined) text = setTitle(text, requireText(input.title, "A task's title"));
    if (input.body !== undefined) text = setBody(text, input.body, ACCEPTANCE);
    if (removed.length > 0)
      text = removeItems(text, ACCEPTANCE, (item) =>
        readCriteria(item).every((criterion) => removed.includes(criterionKey(criterion))),
      );
    return appendItems(text, ACCEPTANCE, added.map(writeCriterion));
  });
  if (removed.some((key) => edited.criteria.includes(key) && !added.map(criterionKey).includes(key))) {
    throw new UserError(
      "nested-criterion",
      "That criterion shares a list item with another.",
      `Edit .agentstate/${task.path} by hand.`,
    );
  }
  if (input.after?.length || input.parent) refuseCycle(tx, [edited]);
  return edited;
}

export function refuseCycle(tx: Transaction, from?: Task[]): void {
  const cycle = cycleIn(taskGraph(tx), from);
  if (cycle)
    throw new UserError(
      "cycle",
      `That would make a cycle: ${cycle.join(" → ")}.`,
      "Leave out one of those links. Nothing was changed.",
    );
}

export const editTask = (state: State, id: string, changes: TaskEdit): Promise<Task> =>
  write(state, "task edit", (tx) => {
    const task = changeTask(tx, find(tx, taskKind, id), changes);
    tx.subject = `Edit ${task.id}: ${task.title}`;
    return task;
  });
