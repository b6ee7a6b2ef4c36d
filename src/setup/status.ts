import { runningContexts, type SessionFullness } from "../continuity/context.ts";
import { leftOutWarnings } from "../continuity/snapshots.ts";
import { gradingWarnings, reviewWarnings } from "../grading/warnings.ts";
import { decisionKind } from "../records/decision.ts";
import { describeProblem } from "../records/kind.ts";
import { nextActionOf } from "../records/next-action.ts";
import { typedProgress } from "../records/progress.ts";
import { list, orReport } from "../records/read.ts";
import { endingText, isGoing, lastRuns } from "../records/run.ts";
import { readConfig } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import {
  byLatestChange,
  byUrgency,
  cycleIn,
  type Status,
  type TaskGraph,
  taskGraph,
  tasksIn,
} from "../records/task-graph.ts";
import { commitHandEdits } from "../records/write.ts";
import { recallLeftOut } from "../store/hand-edits.ts";
import { hookErrors } from "../store/hook-log.ts";
import { listReplacedPrivateText } from "../store/replaced-private-text.ts";
import { readMirror, sealedFoldersTouched } from "../store/sealed.ts";
import { firstBy } from "../system/order.ts";
import { age } from "../system/time.ts";
import { freeTasks } from "../tasks/queue.ts";
import { type TaskView, viewTask } from "../tasks/view.ts";
import { strandedTasks } from "../team/overview.ts";

export interface ProjectStatus {
  goal: string;
  seat: string;
  next: string | null;
  counts: Record<Status, number> & { ready: number };
  /** The first few of each. */
  active: TaskView[];
  unverified: TaskView[];
  ready: TaskView[];
  /** How full each running session is. */
  context: SessionFullness[];
  /** What a person should look at, a sentence each. */
  warnings: string[];
}

const SHOWN = 5;
const DAY_MS = 86_400_000;

/** A caller that shows the review queue itself has no use for a warning about it. */
export async function projectStatus(state: State, { warnsOfReview = true } = {}): Promise<ProjectStatus> {
  if (sealedFoldersTouched(state, state.trees)) await commitHandEdits(state);
  const graph = taskGraph(state);
  const count = (status: Task["stored"]): number => tasksIn(state, status).length;
  const finished = { done: [], verified: [], accepted: [] } as Record<string, Task[]>;
  for (const task of tasksIn(state, "done")) finished[graph.status(task)]?.push(task);
  const { done = [], verified = [], accepted = [] } = finished;
  const ready = freeTasks(state, graph);
  const first = (tasks: Task[], order = byLatestChange): TaskView[] =>
    firstBy(tasks, SHOWN, order).map((task) => viewTask(state, task, graph));
  // Read so that their problems are named.
  list(state, decisionKind);
  orReport(state, () => readConfig(state));
  return {
    goal: orReport(state, () => typedProgress(state).goal) ?? "",
    seat: state.seat,
    next: nextActionOf(state)?.text ?? null,
    counts: {
      ...{ todo: count("todo"), ready: ready.length, doing: count("doing"), blocked: count("blocked") },
      ...{ done: done.length, verified: verified.length, accepted: accepted.length, dropped: count("dropped") },
    },
    active: first(tasksIn(state, "doing", "blocked")),
    unverified: first(done),
    ready: first(ready, byUrgency),
    context: runningContexts(state),
    warnings: [
      ...graphWarnings(graph, tasksIn(state, "todo")),
      ...claimWarnings(done),
      ...onceWarnings(state),
      ...sealWarnings(state),
      ...uncommittedWarnings(state),
      ...gradingWarnings(state, graph),
      ...(warnsOfReview ? reviewWarnings(state) : []),
      ...hookWarnings(state),
      ...leftOutWarnings(state),
      ...lastRuns(state).flatMap((run) => (run.ending || isGoing(run) ? [] : endingText(run))),
    ],
  };
}

function graphWarnings(graph: TaskGraph, todo: Task[]): string[] {
  // A cycle needs a link to a task that is no older, and most links point back in time.
  const isOlder = (id: string | undefined, { created = "" }: Task): boolean =>
    !id || (graph.get(id)?.created ?? created) < created;
  const open = todo.filter((task) => !(isOlder(task.parent, task) && task.after.every((id) => isOlder(id, task))));
  const cycle = cycleIn(graph, open);
  return [
    ...(cycle
      ? [
          `These tasks wait on each other: ${cycle.join(" → ")}. Remove a link with \`agentstate task edit ID --remove-after ID\`.`,
        ]
      : []),
    ...open
      .flatMap(({ id, after }) =>
        after
          .filter((link) => !graph.get(link))
          .map((link) => `${id} waits on ${link}, which is missing or unreadable.`),
      )
      .slice(0, SHOWN),
  ];
}

const claimWarnings = (unverified: Task[]): string[] =>
  unverified
    .filter(({ claimed }) => claimed)
    .slice(0, SHOWN)
    .map(
      ({ id, claimed }) => `${id} says "${claimed}" in its file, which verifies nothing. Run \`agentstate evaluate\`.`,
    );

const onceWarnings = (state: State): string[] =>
  strandedTasks(state)
    .slice(0, SHOWN)
    .map(
      ({ id }) =>
        `${id} must happen only once. It was begun, and no agent is seen at its seat. Find out what happened, then \`agentstate task done ${id}\`, or say what is left: \`agentstate answer ${id} TEXT\`.`,
    );

const sealWarnings = (state: State): string[] =>
  (readMirror(state)?.tampered ?? [])
    .slice(0, SHOWN)
    .map((path) => `${path} was added, changed or removed by hand. That counts for nothing, and verifies nothing.`);

/** Text that is on this machine and in no commit. */
function uncommittedWarnings(state: State): string[] {
  const leftOut = recallLeftOut(state).map((problem) => `${describeProblem(problem)}.`);
  const replaced = listReplacedPrivateText(state).map(
    (path) =>
      `Private text was replaced in ${path}. Its only copy is .agentstate/.local/private/${path}; delete that if you do not need it.`,
  );
  return [...leftOut, ...replaced].slice(0, SHOWN);
}

const hookWarnings = (state: State): string[] =>
  hookErrors(state)
    .filter(({ at }) => Date.now() - Date.parse(at) < DAY_MS)
    .slice(-1)
    .map(({ at, hook, message }) => `The hook "${hook}" failed ${age(at)}: ${message} Run \`agentstate doctor\`.`);
