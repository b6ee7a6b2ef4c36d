// The derivation that keeps a `once` task from being done again through an edit of its file, which any agent can make.
import { setFields } from "../markdown/edit.ts";
import { historyGit, readObjects } from "../store/history.ts";
import { UserError } from "../system/errors.ts";
import { earlierVersions, isPersons, runIsOpen, taskChanges, taskIn } from "./freeze.ts";
import { frozenRecords } from "./frozen.ts";
import { list } from "./read.ts";
import type { Change } from "./state.ts";
import { type Task, taskKind } from "./task.ts";
import { mayHaveHappened, tasksIn } from "./task-graph.ts";
import { edit, pathOf, type Transaction } from "./transaction.ts";

const PUT_BACK = "It must happen only once, and an edit of its file put it back. Should it be done again?";

const hasBegun = (tx: Transaction, { id }: Task): boolean => frozenRecords(tx, id).length > 0;

/** The newest readable version of each task in the history, by id. Its file may since have been moved, deleted or broken. */
async function inHistory(tx: Transaction, tasks: Task[]): Promise<Map<string, Task>> {
  const found = new Map<string, Task>();
  if (tasks.length === 0) return found;
  const gone = [...taskChanges(tx)].flatMap(([path, { after }]) => (after ? [] : path));
  const paths = tasks.flatMap(({ id, path }) => [path, pathOf(taskKind, id.replaceAll("/", "-"))]).concat(gone);
  const log = await historyGit(
    tx,
    ["--literal-pathspecs", "log", "--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "-m", "--stdin"],
    { input: ["HEAD", "--", ...paths, ""].join("\n") },
  );
  const versions = [...log.matchAll(/ ([0-9a-f]{40}) [AM]\0([^\0]+)/g)];
  const contents = await readObjects(
    tx,
    versions.map(([, blob = ""]) => blob),
  );
  for (const [index, [, , path = ""]] of versions.entries()) {
    const task = taskIn(tx, path, contents[index]);
    if (task && !found.has(task.id)) found.set(task.id, task);
  }
  return found;
}

/** Each task as it was before its change or, where that was made by hand, as last committed. */
async function versionsBefore(tx: Transaction, changes: [Task, Change][]): Promise<(Task | undefined)[]> {
  const earlier = await earlierVersions(
    tx,
    changes.map(([{ path }, change]) => [path, change]),
  );
  const lost: Task[] = [];
  const versions = changes.map(([task, { byHand }]) => {
    const bytes = earlier.get(task.path);
    const mustBeFound = byHand && hasBegun(tx, task);
    // Most tasks need no parsing to be ruled out.
    const before = mustBeFound || bytes?.includes("once") ? taskIn(tx, task.path, bytes) : undefined;
    if (mustBeFound && before?.id !== task.id) lost.push(task);
    return before;
  });
  const found = await inHistory(tx, lost);
  return changes.map(([{ id }], index) => found.get(id) ?? versions[index]);
}

/** In a sandbox no hand edit is committed, so none has been put right by the time that the task is started. */
async function refuseSecondStart(tx: Transaction, changes: Map<string, Change>): Promise<void> {
  const restarted = tasksIn(tx, "doing").flatMap((task): [Task, Change][] => {
    const change = changes.get(task.path);
    const restarts = change && hasBegun(tx, task) && taskIn(tx, task.path, change.before)?.stored === "todo";
    return restarts ? [[task, { ...change, byHand: true }]] : [];
  });
  const begun = (await versionsBefore(tx, restarted)).find((before) => before && mayHaveHappened(before));
  if (begun)
    throw new UserError(
      "task-begun",
      `${begun.id} must happen only once, and an edit of its file put it back.`,
      `Only the person can have it done again, with \`agentstate task reopen ${begun.id}\`.`,
    );
}

/** As with criteria, this holds from when the task begins and, during a run, for every task. */
export async function keepOnce(tx: Transaction): Promise<void> {
  const changes = taskChanges(tx);
  const changeOf = (path: string): Change => changes.get(path) as Change;
  if ([...changes.values()].every((change) => isPersons(tx, change))) return;
  if (!tx.commits) return refuseSecondStart(tx, changes);
  const isRunning = runIsOpen(tx);
  const tasks = list(tx, taskKind).filter(
    (task) => changes.has(task.path) && (!task.once || task.stored === "todo") && (isRunning || hasBegun(tx, task)),
  );
  const versions = await versionsBefore(
    tx,
    tasks.map((task) => [task, changeOf(task.path)]),
  );
  for (const [index, task] of tasks.entries()) {
    const before = versions[index];
    // Commands guard the status themselves.
    const isPutBack = before && changeOf(task.path).byHand && mayHaveHappened(before) && task.stored === "todo";
    if (isPutBack || (before?.once && !task.once))
      edit(tx, taskKind, task, (text) =>
        setFields(text, { once: true, ...(isPutBack && { status: "blocked", why: PUT_BACK }) }),
      );
  }
}
