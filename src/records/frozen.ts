// What a task asked for, and how work is graded, as they stood when the work began. Later edits can only add to them.
import { sectionItems } from "../markdown/document.ts";
import { flagField, listField, numberField, textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";
import { list, readStoredDoc } from "./read.ts";
import { rulingOn } from "./review.ts";
import { recordsAbout } from "./sequence.ts";
import type { State } from "./state.ts";
import { type Criterion, criteriaOf, criterionKey, impliedCriterion, type StoredStatus, type Task } from "./task.ts";
import { objectField } from "./verdict.ts";

export interface FrozenSummary {
  /** Absent on a record of the evaluator's settings. */
  task?: string;
  sequence: number;
  status?: StoredStatus | "deleted";
  /** The keys of the criteria that it adds, and of those that a person let go. */
  criteria: string[];
  released: string[];
  /** The tree when the task was started, uncommitted work included. */
  code?: string;
  commit?: string;
  worktree?: string;
  /** A drop or a deletion that no person is known to have made. */
  disputed?: true;
  /** Of the settings that it holds. */
  fingerprint?: string;
  created: string;
}

export type Frozen = Entry<FrozenSummary>;

export const frozenKind: Kind<FrozenSummary> = {
  name: "frozen record",
  folder: "frozen",
  prefix: "f",
  listCommand: "log",
  summarize: (doc) => ({
    task: textField(doc, "task"),
    sequence: numberField(doc, "sequence") ?? 0,
    status: textField(doc, "status") as FrozenSummary["status"],
    criteria: listField(doc, "criteria"),
    released: listField(doc, "released"),
    code: objectField(doc, "code"),
    commit: objectField(doc, "commit"),
    worktree: textField(doc, "worktree"),
    disputed: flagField(doc, "disputed") || undefined,
    fingerprint: textField(doc, "fingerprint"),
    created: textField(doc, "created") ?? "",
  }),
};

export const CRITERIA_HEADINGS: Record<Criterion["kind"], string> = { check: "Checks", prose: "Criteria" };

/** Oldest first. With undefined, the records of the settings. */
export const frozenRecords = (state: State, task: string | undefined): Frozen[] =>
  recordsAbout(list(state, frozenKind), task);

export const newestFrozen = (state: State, task: string): Frozen | undefined => frozenRecords(state, task).at(-1);

export const dropSubject = ({ id }: Frozen): string => `drop ${id}`;

export function dropWaits(state: State, task: string): boolean {
  const record = newestFrozen(state, task);
  return record?.disputed === true && rulingOn(state, dropSubject(record)) !== "approved";
}

const releaseSubject = (record: Frozen, key: string): string => `release ${record.id} ${key}`;

/** The criteria that are frozen and that no person has let go, each with the record that holds its text. */
export function frozenKeys(state: State, task: string): Map<string, Frozen> {
  const keys = new Map<string, Frozen>();
  for (const record of frozenRecords(state, task)) {
    for (const key of record.released) keys.delete(key);
    for (const key of record.criteria) keys.set(key, record);
  }
  for (const [key, record] of keys) if (rulingOn(state, releaseSubject(record, key)) === "approved") keys.delete(key);
  return keys;
}

const criteriaFrozenIn = (state: State, record: Frozen): Criterion[] =>
  (["check", "prose"] as const).flatMap((kind) =>
    sectionItems(readStoredDoc(state, record.path), CRITERIA_HEADINGS[kind]).map((text) => ({ kind, text })),
  );

export const lacksCriterion = (task: Task, key: string): boolean =>
  key !== task.implied && !task.criteria.includes(key);

/** The frozen criteria that the task's file no longer has. */
export function lostCriteria(state: State, task: Task): { criterion: Criterion; subject: string }[] {
  return [...frozenKeys(state, task.id)]
    .filter(([key]) => lacksCriterion(task, key))
    .flatMap(([key, record]) =>
      criteriaFrozenIn(state, record)
        .filter((criterion) => criterionKey(criterion) === key)
        .map((criterion) => ({ criterion, subject: releaseSubject(record, key) })),
    );
}

/** The criteria in the task's file or, where it has none, its title and body. */
export function statedCriteria(state: State, task: Task, doc = readStoredDoc(state, task.path)): Criterion[] {
  const criteria = task.implied ? [impliedCriterion(doc)] : criteriaOf(doc);
  return [...new Map(criteria.map((criterion) => [criterionKey(criterion), criterion])).values()];
}

export const DESCRIPTION_HEADING = "Description";

/** The title and body as the work found them, or as the person has reworded them since. */
export function frozenDescription(state: State, task: string): string | undefined {
  for (const record of frozenRecords(state, task).toReversed()) {
    const [text] = sectionItems(readStoredDoc(state, record.path), DESCRIPTION_HEADING);
    if (text) return text;
  }
  return undefined;
}

/** All that the task is graded on. The longest frozen come first, so that no later check can prepare their ground. */
export function gradedCriteria(state: State, task: Task): Criterion[] {
  const keys = frozenKeys(state, task.id);
  const since = (criterion: Criterion): number => keys.get(criterionKey(criterion))?.sequence ?? Number.MAX_VALUE;
  return [...statedCriteria(state, task), ...lostCriteria(state, task).map(({ criterion }) => criterion)].sort(
    (a, b) => since(a) - since(b),
  );
}
