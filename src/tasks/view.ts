import { sep } from "node:path";
import { bodyText } from "../markdown/document.ts";
import { find, readDoc } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { ACCEPTANCE, type Criterion, criteriaOf, type Task, taskKind } from "../records/task.ts";
import { byUrgency, isClosed, type Status, type TaskGraph, taskGraph } from "../records/task-graph.ts";
import { compareText } from "../system/text.ts";
import { freeTasks, isFree } from "./queue.ts";

/** A task as every door shows it. */
export interface TaskView {
  id: string;
  title: string;
  status: Status;
  /** Files that its verdict rests on have changed since. */
  stale: boolean;
  priority: number;
  after: string[];
  ready: boolean;
  parent?: string;
  seat?: string;
  assignee?: string;
  previousSeat?: string;
  why?: string;
  once?: boolean;
  file: string;
}

export interface TaskDetail extends TaskView {
  body: string;
  criteria: Criterion[];
  waitingOn: string[];
  children: string[];
  verdict?: { id: string; result: string; created: string };
}

export function viewTask(state: State, task: Task, graph: TaskGraph = taskGraph(state)): TaskView {
  const { id, title, priority, after, parent, seat, assignee, previousSeat, why, once } = task;
  // `join` would cost more than all the rest for 10,000 tasks.
  const file = state.folder + sep + task.path.replace("/", sep);
  return {
    id,
    title,
    status: graph.status(task),
    stale: graph.isStale(task),
    priority,
    after,
    ready: isFree(state, graph, task),
    parent,
    seat,
    assignee,
    previousSeat,
    why,
    once,
    file,
  };
}

const ORDER = ["doing", "blocked", "todo", "done", "dropped"];

/** Open tasks and those that are done but not verified; with `all`, every task. */
export function listTasks(state: State, { all = false } = {}): TaskView[] {
  const graph = taskGraph(state);
  return graph.tasks
    .filter((task) => all || !isClosed(task) || graph.status(task) === "done")
    .sort((a, b) => ORDER.indexOf(a.stored) - ORDER.indexOf(b.stored) || byUrgency(a, b))
    .map((task) => viewTask(state, task, graph));
}

export function readyTasks(state: State): TaskView[] {
  const graph = taskGraph(state);
  return freeTasks(state, graph)
    .sort(byUrgency)
    .map((task) => viewTask(state, task, graph));
}

export function showTask(state: State, id: string): TaskDetail {
  const task = find(state, taskKind, id);
  const graph = taskGraph(state);
  const doc = readDoc(state, task.path);
  const verdict = graph.newestVerdict(task);
  return {
    ...viewTask(state, task, graph),
    body: bodyText(doc, ...ACCEPTANCE),
    criteria: criteriaOf(doc),
    waitingOn: graph.waitingOn(task),
    children: graph.tasks
      .filter(({ parent }) => parent && graph.get(parent) === task)
      .map((child) => child.id)
      .sort(compareText),
    verdict: verdict && { id: verdict.id, result: verdict.result, created: verdict.created },
  };
}
