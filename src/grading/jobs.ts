// Decides what an evaluation grades, and against which code.
import { bodyText } from "../markdown/document.ts";
import type { Snapshot } from "../project/snapshot.ts";
import { frozenDescription, gradedCriteria, newestFrozen } from "../records/frozen.ts";
import { find, readDoc, readStoredDoc } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { ACCEPTANCE, type Criterion, criterionKey, impliedCriterion, type Task, taskKind } from "../records/task.ts";
import { byUrgency, type TaskGraph, taskGraph, tasksIn } from "../records/task-graph.ts";
import { isPassed, type VerdictDetail, verdictsOf } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { UserError } from "../system/errors.ts";
import { findWaitingTasks, isElsewhere, wasCommittedElsewhere } from "./elsewhere.ts";
import { addLastGraded, findStartingCode, firstStart, placeInTime, type Start } from "./starting-code.ts";

/** One verdict to reach: on a task, or on all that changed. */
export interface Job {
  task?: Task;
  title: string;
  /** What the evaluator is told about the work, besides the criteria. */
  context: string;
  criteria: Criterion[];
  /** The sequence of the task's newest frozen record. */
  frozen: number;
  /** The tree that the work began from. Undefined where this clone does not have it. */
  base?: string;
  /** The commit that that tree sat on. */
  baseCommit?: string;
  /** The code as it was last graded before the task started. What changed from there to `base` is asked about too. */
  lastGraded?: Start;
  /** When the task was started or, failing that, added. */
  begun?: string;
  /** The code at the first start of another task after this one was marked done. */
  nextStart?: string;
  /** The passing verdict that is being checked again. */
  previous?: VerdictDetail;
  /** Whether that verdict's prose criteria are judged again, and not only its checks. */
  rejudges?: boolean;
}

export interface Selection {
  /** Tasks that are marked done. By default, all that are not verified, and those that are stale. */
  ids?: string[];
  /** Checks verified tasks again, stale or not. */
  all?: boolean;
  /** Set by a caller that started the tasks itself, on code that no builder had touched. */
  trustsStart?: boolean;
  /** The commit that the work is built on, for a task that was started again with its work already in the files. */
  startCommit?: string;
}

export async function taskJobs(
  state: State,
  snapshot: Promise<Snapshot>,
  { ids = [], all, trustsStart, startCommit }: Selection,
): Promise<{ jobs: Job[]; notices: string[] }> {
  const graph = taskGraph(state);
  const named = [...new Set(ids.map((id) => doneTask(state, id)))];
  const isThorough = all || named.length > 0;
  const jobs: Job[] = [];
  const notices: string[] = [];
  const whereabouts = new Map<string, boolean>();
  let waiting: Set<string> | undefined;
  for (const task of named.length > 0 ? named : graph.tasks.filter(({ stored }) => stored === "done").sort(byUrgency)) {
    const verdict = graph.standingVerdict(task);
    const passed = verdict && isPassed(verdict) ? verdict : undefined;
    const isStale = passed !== undefined && passed.code !== (await snapshot).tree && graph.isStale(task);
    if (passed && !isStale && !isThorough) continue;
    if (named.length === 0) {
      if (cameFinished(state, graph, task)) continue;
      const { commit, worktree } = passed ?? newestFrozen(state, task.id) ?? {};
      const place = `${commit} ${worktree}`;
      if (!whereabouts.has(place))
        whereabouts.set(place, await isElsewhere(state.project, (await snapshot).head, commit, worktree));
      if (passed) waiting ??= await findWaitingTasks(state.project, (await snapshot).head);
      const isAway =
        whereabouts.get(place) ||
        waiting?.has(task.id) ||
        (passed && isStale && (await wasCommittedElsewhere(state.project, passed, await snapshot)));
      if (isAway) {
        notices.push(`${task.id} was done on another branch or checkout. Evaluate it there, or name it here.`);
        continue;
      }
    }
    const previous = passed && readVerdict(state, passed);
    jobs.push({
      task,
      title: task.title,
      context: `${task.title}\n\n${bodyText(readDoc(state, task.path), ...ACCEPTANCE)}`,
      criteria: criteriaToGrade(state, task, previous),
      frozen: newestFrozen(state, task.id)?.sequence ?? 0,
      ...(!passed &&
        ((await firstStart(state, [{ commit: startCommit }])) ??
          (await findStartingCode(state, task, (await snapshot).head)))),
      ...(!passed && !trustsStart && (await placeInTime(state, task))),
      previous,
      rejudges: isStale && all,
    });
  }
  if (!trustsStart) await addLastGraded(state, jobs, await snapshot);
  return { jobs, notices };
}

/** A task with no prose criterion is judged on its title and body, checks or not. A verdict from before that rule stands. */
function criteriaToGrade(state: State, task: Task, previous: VerdictDetail | undefined): Criterion[] {
  const criteria = gradedCriteria(state, task);
  if (criteria.some(({ kind }) => kind === "prose")) return criteria;
  const text = frozenDescription(state, task.id) ?? impliedCriterion(readStoredDoc(state, task.path)).text;
  const description: Criterion = { kind: "prose", text };
  const wasGraded = previous?.criteria.some(({ key }) => key === criterionKey(description));
  return previous && !wasGraded ? criteria : [...criteria, description];
}

/** The verdicts that sent tasks back for this very code. They stand until the code or the task moves on. */
export function findUnmendedFailures(state: State, code: string): VerdictDetail[] {
  return tasksIn(state, "todo", "doing", "blocked").flatMap(({ id }) => {
    const verdict = verdictsOf(state, id).at(-1);
    const stands = verdict?.result === "fail" && verdict.code === code && verdict.worktree === state.project.worktree;
    return stands ? readVerdict(state, verdict) : [];
  });
}

function doneTask(state: State, id: string): Task {
  const task = find(state, taskKind, id);
  if (task.stored === "done") return task;
  throw new UserError("not-done", `${task.id} is ${task.stored}.`, `Run \`agentstate task done ${task.id}\` first.`);
}

const cameFinished = (state: State, graph: TaskGraph, task: Task): boolean =>
  Boolean(task.imported) && !task.changed && !newestFrozen(state, task.id) && !graph.newestVerdict(task);
