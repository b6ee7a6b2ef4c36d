// The derivation that keeps a `once` task from being done again through an edit of its file, which any agent can make.
import { setFields } from "../markdown/edit.ts";
import { earlierVersions, isPersons, runIsOpen, taskChanges, taskIn } from "./freeze.ts";
import { frozenRecords } from "./frozen.ts";
import { list } from "./read.ts";
import type { Change } from "./state.ts";
import { taskKind } from "./task.ts";
import { mayHaveHappened } from "./task-graph.ts";
import { edit, type Transaction } from "./transaction.ts";

const PUT_BACK = "It must happen only once, and an edit of its file put it back. Should it be done again?";

/** As with criteria, this holds from when the task begins and, during a run, for every task. */
export async function keepOnce(tx: Transaction): Promise<void> {
  const changes = taskChanges(tx);
  const changeOf = (path: string): Change => changes.get(path) as Change;
  if (!tx.commits || [...changes.values()].every((change) => isPersons(tx, change))) return;
  const isRunning = runIsOpen(tx);
  const tasks = list(tx, taskKind).filter(
    ({ id, path, once, stored }) =>
      changes.has(path) && (!once || stored === "todo") && (isRunning || frozenRecords(tx, id).length > 0),
  );
  const earlier = await earlierVersions(
    tx,
    tasks.map(({ path }) => [path, changeOf(path)]),
  );
  for (const task of tasks) {
    const bytes = earlier.get(task.path);
    // Most tasks need no parsing to be ruled out.
    const before = bytes?.includes("once") ? taskIn(tx, task.path, bytes) : undefined;
    // Commands guard the status themselves.
    const isPutBack = before && changeOf(task.path).byHand && mayHaveHappened(before) && task.stored === "todo";
    if (isPutBack || (before?.once && !task.once))
      edit(tx, taskKind, task, (text) =>
        setFields(text, { once: true, ...(isPutBack && { status: "blocked", why: PUT_BACK }) }),
      );
  }
}
