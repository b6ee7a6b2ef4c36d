// Where each task stands for a run: which it answers for, and which it may take.
import { isGoing, lastRuns } from "../records/run.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { type TaskGraph, taskGraph } from "../records/task-graph.ts";
import type { SavedRun } from "./context.ts";
import { readShelf } from "./workspace/shelf.ts";

export interface Standing {
  graph: TaskGraph;
  /** Done, with its work on the shelf. */
  isShelved(task: Task): boolean;
  /** Whether its work is in some seat's hands on this machine, or on the shelf, and so not on the branch. */
  isUnlanded(task: Task): boolean;
  /** Done, and for this run to keep verified: built by it, or verified when it began. */
  isGuarded(task: Task): boolean;
  /** Done by this run, and not verified. */
  isOwed(task: Task): boolean;
  mayTake(task: Task): boolean;
  /** Whether another run on this machine has work in hand, which may free more tasks. */
  othersAreBusy: boolean;
}

const isEarned = (graph: TaskGraph, task: Task): boolean => ["verified", "accepted"].includes(graph.status(task));

/** The tasks that a new run does not answer for, unless it works on them. */
export function unearnedIn(state: State): string[] {
  const graph = taskGraph(state);
  return graph.tasks
    .filter((task) => task.stored === "done" && (!isEarned(graph, task) || graph.isStale(task)))
    .map(({ id }) => id);
}

export function standingOf(state: State, saved: SavedRun): Standing {
  const graph = taskGraph(state);
  const others = lastRuns<SavedRun>(state).filter(({ seat }) => seat !== saved.seat);
  const inHand = (runs: SavedRun[]): string[] =>
    runs.flatMap(({ work }) => Object.values(work).map(({ task }) => task));
  const taken = new Set(inHand([saved, ...others.filter(isGoing)]));
  const shelf = readShelf(state);
  const inherited = new Set(saved.inherited);
  const isBuilt = ({ id }: Task): boolean => Object.hasOwn(saved.histories, id);
  // A task that someone has since finished by other means owes nothing to its shelved draft.
  const isShelved = (task: Task): boolean => {
    const shelved = task.stored === "done" ? shelf.get(task.id) : undefined;
    return Boolean(
      shelved && (shelved.done === (task.changed ?? "") || shelved.to === graph.newestVerdict(task)?.code),
    );
  };
  const isUnlanded = (task: Task): boolean =>
    taken.has(task.id) || isShelved(task) || others.some(({ work }) => work[task.seat ?? ""]?.task === task.id);
  // A worker can mark a task done that it was not given. One that another seat held is that seat's business.
  const isOurs = (task: Task): boolean =>
    task.seat && (task.changed ?? "") >= saved.since
      ? isBuilt(task) && !others.some(({ workers }) => workers.some(({ seat }) => seat === task.seat))
      : isBuilt(task) || !inherited.has(task.id);
  const isGuarded = (task: Task): boolean => task.stored === "done" && isOurs(task) && !isUnlanded(task);
  // Stale work of another machine's is most likely work whose code has not come here yet.
  const isHere = (task: Task): boolean =>
    isOurs(task) || others.some(({ histories }) => Object.hasOwn(histories, task.id)) || !graph.isStale(task);
  const isSolid = (task: Task | undefined): boolean =>
    task?.stored !== "done" ||
    (!isUnlanded(task) && ((inherited.has(task.id) && !isBuilt(task)) || (isEarned(graph, task) && isHere(task))));
  return {
    graph,
    isShelved,
    isUnlanded,
    isGuarded,
    isOwed: (task) => task.stored === "done" && isOurs(task) && !isEarned(graph, task),
    mayTake: (task) =>
      !taken.has(task.id) && graph.waitingOn(task).length === 0 && task.after.every((id) => isSolid(graph.get(id))),
    othersAreBusy: inHand(others.filter(isGoing)).length > 0,
  };
}
