// The derivation that writes frozen records. It sees every change, by command or by hand.

import { keepSnapshot } from "../project/snapshot.ts";
import { readObjects } from "../store/history.ts";
import { CONFIG_FILE, promptPath } from "../store/location.ts";
import { checksum } from "../system/ids.ts";
import {
  CRITERIA_HEADINGS,
  DESCRIPTION_HEADING,
  type Frozen,
  frozenKeys,
  frozenKind,
  frozenRecords,
  statedCriteria,
} from "./frozen.ts";
import {
  differences,
  EVALUATOR_PROMPT,
  freezeRules,
  GUARDED_SETTINGS,
  rulesInForce,
  statedRules,
} from "./grading-rules.ts";
import { parseRecord } from "./parse.ts";
import { list, orReport, reading, toEntry } from "./read.ts";
import { lastRuns } from "./run.ts";
import { nextSequence } from "./sequence.ts";
import { parseConfig } from "./settings/setting.ts";
import { snapshotOf } from "./snapshot.ts";
import type { Change, State } from "./state.ts";
import { type Criterion, criteriaOf, criterionKey, impliedCriterion, type Task, taskKind } from "./task.ts";
import { create, type Transaction } from "./transaction.ts";
import { isPassed, verdictsOf } from "./verdict.ts";

type Draft = Parameters<typeof create>[2];

/** The ref that holds a tree which a task is compared with. A task's id can be any file name. */
export const heldAs = (role: "start" | "graded", id: string): string =>
  `evaluate/${role}-${/^[\w-]+$/.test(id) ? id : checksum(id)}`;

/** The records since the task last passed. */
export function currentRound(state: State, task: string): Frozen[] {
  const passed = verdictsOf(state, task).findLast(isPassed)?.frozen ?? 0;
  return frozenRecords(state, task).filter(({ sequence }) => sequence > passed);
}

/** Nobody can tell who edited a file, so only a command typed outside an agent's session is the person's. */
export const isPersons = (tx: Transaction, change: Change): boolean => !tx.byAgent && !change.byHand;

export const taskChanges = (tx: Transaction): Map<string, Change> =>
  new Map([...tx.changes].filter(([path]) => /^tasks\/[^/]+\.md$/.test(path)));

/** A run that was killed counts too, since it will be resumed. */
export const runIsOpen = (state: State): boolean => lastRuns(state).some(({ ending }) => !ending);

export async function freeze(tx: Transaction): Promise<void> {
  if (!tx.commits) return;
  const changes = taskChanges(tx);
  const changed = changes.size > 0 ? list(tx, taskKind).filter(({ path }) => changes.has(path)) : [];
  let snapshot: Promise<{ tree: string }> | undefined;
  // All are drafted before any is made, since each new record has the list of them read again.
  const drafts = await deletions(tx, changes);
  // During a run, what the person did not type may be a worker's doing.
  const suspect = [...changes].filter(([, change]) => !isPersons(tx, change));
  const earlier = await earlierVersions(tx, suspect.length > 0 && runIsOpen(tx) ? suspect : []);
  for (const task of changed) {
    const change = changes.get(task.path) as Change;
    // A hand edit is committed later, when the code may no longer be as the work found it.
    const starts = task.stored === "doing" && !change.byHand && !currentRound(tx, task.id).some(({ code }) => code);
    if (starts) snapshot ??= snapshotOf(tx);
    // A snapshot that fails must not stop the task from starting: it is then compared with the commit.
    const code = starts ? (await snapshot?.catch(() => undefined))?.tree : undefined;
    if (code) await keepSnapshot(tx.project, heldAs("start", task.id), code);
    const draft = recordOf(tx, task, change, code, earlier.get(task.path));
    if (draft) drafts.push(draft);
  }
  orReport(tx, () => followRules(tx, drafts.length > 0));
  for (const draft of drafts) create(tx, frozenKind, draft);
}

export async function earlierVersions(
  tx: Transaction,
  changes: [string, Change][],
): Promise<Map<string, Change["before"]>> {
  // A hand edit's `before` is the file as it was found.
  const committed = await readObjects(
    tx,
    changes.flatMap(([path, { byHand }]) => (byHand ? `HEAD:${path}` : [])),
  );
  return new Map(changes.map(([path, { before, byHand }]) => [path, byHand ? (committed.shift() ?? null) : before]));
}

/** The criteria that a change took from a task that has not begun. */
function takenAway(tx: Transaction, task: Task, earlier: Buffer | null | undefined): Criterion[] {
  const before = taskIn(tx, task.path, earlier);
  if (before?.stored !== "todo" && before?.stored !== "blocked") return [];
  return statedCriteria(tx, before, parseRecord(taskKind, String(earlier))).filter(
    (criterion) => ![task.implied, ...task.criteria].includes(criterionKey(criterion)),
  );
}

function recordOf(
  tx: Transaction,
  task: Task,
  change: Change,
  code: string | undefined,
  earlier: Change["before"] | undefined,
): Draft | undefined {
  const isNew = change.before === null;
  const isBegun = task.stored === "doing" || task.stored === "done";
  if (isNew && !isBegun && !(task.stored === "dropped" && tx.byAgent && !task.imported)) return undefined;
  const records = frozenRecords(tx, task.id);
  const previous = records.at(-1);
  const cameFinished = task.imported && !task.changed && task.stored !== "doing";
  const isAgentsDrop = task.stored === "dropped" && (tx.byAgent || Boolean(earlier));
  const keys = frozenKeys(tx, task.id);
  const taken = keys.size === 0 ? takenAway(tx, task, earlier) : [];
  if (!previous && taken.length === 0 && (cameFinished || !(isBegun || isAgentsDrop))) return undefined;

  const freezes = isBegun || keys.size > 0;
  const added = freezes ? statedCriteria(tx, task).filter((criterion) => !keys.has(criterionKey(criterion))) : [];
  // The title and body are frozen once, so that notes added to the body do not pile up as criteria.
  const criteria = task.implied && keys.size > 0 ? [] : [...taken, ...added];
  const moved =
    previous?.status !== task.stored &&
    [previous?.status, task.stored].some((status) => status === "done" || status === "dropped" || status === "deleted");
  const description = freezes ? describeIfDue(tx, task, change, keys.size === 0) : undefined;
  if (!moved && !code && criteria.length === 0 && !description) return undefined;

  const before = isPersons(tx, change) && !task.implied ? taskIn(tx, task.path, change.before) : undefined;
  return {
    fields: {
      task: task.id,
      sequence: nextSequence(records),
      status: task.stored,
      disputed: (task.stored === "dropped" && (moved ? !isPersons(tx, change) : previous?.disputed)) || undefined,
      criteria: criteria.map(criterionKey),
      // A person who gives a task its first criteria says what its title meant.
      released: before?.implied && keys.has(before.implied) ? [before.implied] : [],
      code,
      commit: tx.projectHead,
      worktree: tx.project.worktree,
    },
    title: task.title,
    sections: [
      ...Object.entries(CRITERIA_HEADINGS).map(([kind, heading]) => ({
        heading,
        verbatim: criteria.filter((criterion) => criterion.kind === kind).map(({ text }) => text),
      })),
      { heading: DESCRIPTION_HEADING, verbatim: description ? [description] : [] },
    ],
  };
}

/** A task that has only checks is judged on its title and body too. Once it has begun, only the person can reword those. */
function describeIfDue(tx: Transaction, task: Task, change: Change, isFirst: boolean): string | undefined {
  if (task.implied || !change.after) return undefined;
  const doc = parseRecord(taskKind, String(change.after));
  if (criteriaOf(doc).some(({ kind }) => kind === "prose")) return undefined;
  const { text } = impliedCriterion(doc);
  const isReworded = (): boolean => impliedCriterion(parseRecord(taskKind, String(change.before ?? ""))).text !== text;
  return isFirst || (isPersons(tx, change) && isReworded()) ? text : undefined;
}

export function taskIn(tx: Transaction, path: string, bytes: Buffer | null | undefined): Task | undefined {
  const quiet = { ...tx, problems: new Map() };
  return bytes
    ? orReport(quiet, () => reading(path, () => toEntry(taskKind, path, parseRecord(taskKind, String(bytes)))))
    : undefined;
}

export const DELETED_FILE = "Deleted file";

/** Deleting an unfinished task's file is a drop by other means. The record keeps the file, to bring it back. */
async function deletions(tx: Transaction, changes: Map<string, Change>): Promise<Draft[]> {
  const gone = [...changes].filter(([, change]) => !change.after && !isPersons(tx, change)).map(([path]) => path);
  if (gone.length === 0) return [];
  const ids = new Set(list(tx, taskKind).map(({ id }) => id));
  const files = await readObjects(
    tx,
    gone.map((path) => `HEAD:${path}`),
  );
  return gone.flatMap((path, index) => {
    const task = taskIn(tx, path, files[index]);
    if (!task || ids.has(task.id)) return [];
    const records = frozenRecords(tx, task.id);
    const newest = currentRound(tx, task.id).at(-1);
    const isSettled = newest ? newest.status === "dropped" && !newest.disputed : records.length > 0 || !tx.byAgent;
    if (isSettled) return [];
    return {
      fields: { task: task.id, sequence: nextSequence(records), status: "deleted", disputed: true, file: path },
      title: task.title,
      sections: [{ heading: DELETED_FILE, verbatim: [String(files[index]).trimEnd()] }],
    };
  });
}

/** The rules freeze with the first task. After that, added checks join them, and so does what the person sets. */
function followRules(tx: Transaction, taskMoved: boolean): void {
  const config = tx.changes.get(CONFIG_FILE);
  if (!taskMoved && !config && !tx.changes.has(promptPath(EVALUATOR_PROMPT))) return;
  const isFrozen = frozenRecords(tx, undefined).length > 0;
  if (isFrozen ? !config : !taskMoved) return;
  const rules = rulesInForce(tx);
  if (config && isPersons(tx, config) && !hasWorkInFlight(tx)) {
    const stated = statedRules(tx);
    const before = { ...parseConfig(String(config.before ?? "")), prompt: stated.prompt };
    const set = differences(before, stated);
    for (const { key } of GUARDED_SETTINGS) if (set.includes(key)) rules.values[key] = stated.values[key];
  }
  freezeRules(tx, rules);
}

const hasWorkInFlight = (state: State): boolean =>
  list(state, taskKind).some(({ id, stored }) => stored !== "dropped" && currentRound(state, id).length > 0);
