import { compareText } from "../system/text.ts";
import { dropWaits, newestFrozen } from "./frozen.ts";
import { list, matchId } from "./read.ts";
import { stalenessIn } from "./staleness.ts";
import type { State } from "./state.ts";
import { type StoredStatus, type Task, taskKind } from "./task.ts";
import { isPassed, type Verdict, verdictsOf } from "./verdict.ts";

export type Status = StoredStatus | "verified" | "accepted";

/** The tasks, and all that is derived from them and their verdicts. */
export interface TaskGraph {
  tasks: Task[];
  /** The task that an id in `after` or `parent` means. People type the start of an id there too. */
  get(id: string): Task | undefined;
  status(task: Task): Status;
  newestVerdict(task: Task): Verdict | undefined;
  /** The newest verdict, unless the task was reopened or its criteria grew since. */
  standingVerdict(task: Task): Verdict | undefined;
  /** Whether files that a verified or accepted task touched or cited have changed since. */
  isStale(task: Task): boolean;
  /** Whether an agent dropped it, and the person has not agreed yet. What comes after it waits until then. */
  dropWaits(task: Task): boolean;
  /** The ids in `after` that are not finished or dropped. A missing or unreadable task is not finished. */
  waitingOn(task: Task): string[];
  isReady(task: Task): boolean;
}

export const isClosed = ({ stored }: Task): boolean => stored === "done" || stored === "dropped";

/** A `once` task that has left `todo`. Not even its own seat knows: the session that began it may be dead. */
export const mayHaveHappened = ({ once, stored }: Task): boolean => Boolean(once) && stored !== "todo";

/** The most urgent first, then the oldest. */
export const byUrgency = (a: Task, b: Task): number =>
  a.priority - b.priority || compareText(a.created ?? "", b.created ?? "") || compareText(a.id, b.id);

export const byLatestChange = (a: Task, b: Task): number =>
  compareText(b.changed ?? b.created ?? "", a.changed ?? a.created ?? "") || compareText(a.id, b.id);

const groupings = new WeakMap<Task[], Record<StoredStatus, Task[]>>();

/** The tasks whose files say one of these. Most questions are about the few in hand, and need no look at the rest. */
export function tasksIn(state: State, ...statuses: StoredStatus[]): Task[] {
  const tasks = list(state, taskKind);
  const groups = groupings.get(tasks) ?? { todo: [], doing: [], blocked: [], done: [], dropped: [] };
  if (!groupings.has(tasks)) tasks.forEach((task) => void groups[task.stored].push(task));
  groupings.set(tasks, groups);
  return ([] as Task[]).concat(...statuses.map((status) => groups[status]));
}

const finders = new WeakMap<Task[], TaskGraph["get"]>();

function finderFor(tasks: Task[]): TaskGraph["get"] {
  const byId = new Map<string, Task | undefined>();
  tasks.forEach((task) => void byId.set(task.id, task));
  return (id) => {
    const task = byId.get(id);
    if (task || byId.has(id)) return task;
    const matches = id.length >= 4 ? matchId(tasks, id) : [];
    return byId.set(id, matches.length === 1 ? matches[0] : undefined).get(id);
  };
}

export function taskGraph(state: State): TaskGraph {
  const tasks = list(state, taskKind);
  const get = finders.get(tasks) ?? finderFor(tasks);
  finders.set(tasks, get);
  const hasAged = stalenessIn(state);
  const newestVerdict = (task: Task): Verdict | undefined => verdictsOf(state, task.id).at(-1);
  const standingVerdict = (task: Task): Verdict | undefined => {
    const verdict = task.stored === "done" ? newestVerdict(task) : undefined;
    const stands =
      verdict &&
      (task.implied ? [task.implied] : task.criteria).every((key) => verdict.criteria.includes(key)) &&
      verdict.frozen >= (newestFrozen(state, task.id)?.sequence ?? 0);
    return stands ? verdict : undefined;
  };
  const waits = (task: Task): boolean => task.stored === "dropped" && dropWaits(state, task.id);
  const isOpen = (id: string): boolean => {
    const task = get(id);
    return !task || !isClosed(task) || waits(task);
  };
  return {
    tasks,
    get,
    newestVerdict,
    standingVerdict,
    status(task) {
      const result = standingVerdict(task)?.result;
      return result === "pass" ? "verified" : result === "accepted" ? result : task.stored;
    },
    isStale(task) {
      const verdict = standingVerdict(task);
      return verdict !== undefined && isPassed(verdict) && hasAged(verdict);
    },
    dropWaits: waits,
    waitingOn: (task) => task.after.filter(isOpen),
    isReady: (task) => task.stored === "todo" && !task.after.some(isOpen),
  };
}

/** A cycle as the ids along it, ending where it began. It keeps its own stack, since chains can be very long. */
export function findCycle(starts: Iterable<string>, edges: (id: string) => string[]): string[] | undefined {
  const finished = new Set<string>();
  for (const start of starts) {
    if (finished.has(start)) continue;
    const stack = [{ id: start, rest: [...edges(start)] }];
    const onPath = new Set([start]);
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const id = top.rest.pop();
      if (id === undefined) {
        finished.add(top.id);
        onPath.delete(top.id);
        stack.pop();
      } else if (onPath.has(id)) {
        const path = [...onPath];
        return [...path.slice(path.indexOf(id)), id];
      } else if (!finished.has(id)) {
        onPath.add(id);
        stack.push({ id, rest: [...edges(id)] });
      }
    }
  }
  return undefined;
}

/** A cycle of `after` links, or of `parent` links, that can be reached from the tasks given. */
export function cycleIn(graph: TaskGraph, from: Task[] = graph.tasks): string[] | undefined {
  const starts = from.map(({ id }) => id);
  const along = (links: (task: Task) => string[]): string[] | undefined =>
    findCycle(starts, (id) => {
      const task = graph.get(id);
      return task ? links(task).map((link) => graph.get(link)?.id ?? link) : [];
    });
  return along(({ after }) => after) ?? along(({ parent }) => (parent ? [parent] : []));
}
