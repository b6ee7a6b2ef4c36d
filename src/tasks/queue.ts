import { hasLapsed, isOwnHold } from "../records/lease.ts";
import { overviewOf } from "../records/overview.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { byLatestChange, byUrgency, type TaskGraph, taskGraph, tasksIn } from "../records/task-graph.ts";

/** Ready, or left behind by a seat that went silent. */
export const isFree = (state: State, graph: TaskGraph, task: Task): boolean =>
  graph.isReady(task) || (hasLapsed(state, task) && graph.waitingOn(task).length === 0);

/** What `task ready` lists, in no set order. */
export const freeTasks = (state: State, graph: TaskGraph): Task[] =>
  tasksIn(state, "todo")
    .filter(graph.isReady)
    .concat(tasksIn(state, "doing").filter((task) => isFree(state, graph, task)));

/** The tasks assigned to a seat that it has yet to start, the most urgent first. */
export const queueOf = (state: State, seat: string = state.seat): Task[] =>
  overviewOf(state).queued.filter(({ assignee }) => assignee === seat);

/** What the seat could work on, best first: what it holds and may resume, its queue, then what is free and in nobody's queue. */
export function tasksFor(state: State): Task[] {
  const graph = taskGraph(state);
  // What another tool had in progress has no holder here, and no lease that could lapse.
  const isUnheld = (task: Task): boolean =>
    !task.seat && !!task.imported && !task.once && graph.waitingOn(task).length === 0;
  const doing = tasksIn(state, "doing");
  const free = [...doing.filter(isUnheld).sort(byUrgency), ...freeTasks(state, graph).sort(byUrgency)];
  const isAbandoned = ({ stored }: Task): boolean => stored === "doing";
  return [
    ...doing.filter((task) => isOwnHold(state, task) && !task.once).sort(byLatestChange),
    ...free.filter(({ assignee }) => assignee === state.seat),
    ...free.filter((task) => task.assignee !== state.seat && (!task.assignee || isAbandoned(task))),
  ];
}
