// What a briefing and PROGRESS.md say of the tasks. Each write that changes it saves it, so that a session's start and
// most other writes read no more than this, however many tasks and verdicts there are.
import { join } from "node:path";
import { isWorthSurveying } from "../store/hand-edits.ts";
import { type FolderStamp, isAsStamped, stampOf } from "../store/listing.ts";
import { CACHE_VERSION } from "../store/listing-cache.ts";
import { readMirror } from "../store/sealed.ts";
import { readCache, writeCache } from "../system/files.ts";
import { firstBy } from "../system/order.ts";
import { compareText } from "../system/text.ts";
import { isHeldHere } from "./lease.ts";
import { listPassesWithFindings } from "./passed-findings.ts";
import { list } from "./read.ts";
import { bearsOnOverview, DEFAULT_SEAT, OVERVIEW, type State } from "./state.ts";
import { type Task, taskKind } from "./task.ts";
import { byLatestChange, byUrgency, isClosed, type Status, taskGraph, tasksIn } from "./task-graph.ts";
import { type Verdict, verdictKind, verdictsOf } from "./verdict.ts";

export interface Several<Item = Task> {
  first: Item[];
  count: number;
}

/** Nothing in it depends on the seat, the checkout or the time. */
export interface Overview {
  doing: (Task & { isWaiting: boolean })[];
  blocked: Task[];
  /** The tasks in some seat's queue. These and `ready` have the most urgent first. */
  queued: Task[];
  ready: Several;
  /** The seats that open tasks name. */
  seats: string[];
  /** How many wait on others. */
  waiting: number;
  /** These two have the latest first. */
  done: Several<Task & { status: Status }>;
  unverified: Several;
  /** The failed verdicts that nobody has answered yet, on tasks and on each checkout's changes. The newest first. */
  failed: Verdict[];
  passedWithFindings: Verdict[];
}

const KEPT = 10;

export const several = (tasks: Task[], order = byLatestChange): Several => ({
  first: firstBy(tasks, KEPT, order),
  count: tasks.length,
});

function workOut(state: State): Overview {
  const graph = taskGraph(state);
  const [todo, done] = [tasksIn(state, "todo"), tasksIn(state, "done")];
  const ready = several(todo.filter(graph.isReady), byUrgency);
  const named = tasksIn(state, "todo", "doing", "blocked").filter(({ seat, assignee }) => seat || assignee);
  const onChanges = new Map(verdictsOf(state, undefined).map((verdict) => [verdict.worktree, verdict]));
  const isOpen = (verdict: Verdict): boolean => {
    const task = verdict.task ? graph.get(verdict.task) : undefined;
    if (!task) return verdict === onChanges.get(verdict.worktree);
    return verdict === (isClosed(task) ? graph.standingVerdict(task) : graph.newestVerdict(task));
  };
  return {
    doing: tasksIn(state, "doing").map((task) => ({ ...task, isWaiting: graph.waitingOn(task).length > 0 })),
    blocked: tasksIn(state, "blocked"),
    seats: [...new Set(named.flatMap(({ seat, assignee }) => [seat ?? [], assignee ?? []].flat()))],
    queued: named.filter(({ stored, assignee }) => stored === "todo" && assignee).sort(byUrgency),
    ready,
    waiting: todo.length - ready.count,
    done: { first: several(done).first.map((task) => ({ ...task, status: graph.status(task) })), count: done.length },
    unverified: several(done.filter((task) => graph.status(task) === "done")),
    failed: list(state, verdictKind)
      .filter((verdict) => verdict.result === "fail" && isOpen(verdict))
      .sort((a, b) => compareText(b.created, a.created)),
    passedWithFindings: listPassesWithFindings(state, graph),
  };
}

interface Saved {
  /** Of the code and the sealed folders. */
  version: string;
  /** The tasks' folder as git knows it and, where it is small, as a look at its files finds it. */
  tree?: string;
  stamp?: FolderStamp;
  overview: Overview;
}

const fileOf = ({ history }: State): string => join(history, "cache", "overview.json");

const versionOf = (state: State): string => CACHE_VERSION + JSON.stringify(readMirror(state)?.versions);

/** `version` must be no newer than what `state` has read. */
export function saveOverview(state: State, tree: string | undefined, version: string = versionOf(state)): void {
  const overview = state.entries.get(OVERVIEW) as Overview | undefined;
  const rows = state.rows.get(taskKind);
  // An unreadable file is named each time.
  if (!overview || !rows || [...state.problems.keys()].some(bearsOnOverview)) return;
  const stamp = isWorthSurveying(state) ? undefined : stampOf(rows);
  writeCache(fileOf(state), { version, tree, stamp, overview } satisfies Saved);
}

/** A view that has read or changed the records goes by those. */
const isUntouched = (state: State): boolean =>
  ![...state.rows.keys()].map(({ folder }) => `${folder}/`).some(bearsOnOverview) &&
  ![...state.changes.keys()].some(bearsOnOverview);

/** Do not modify the result. */
export function overviewOf(state: State): Overview {
  if (state.entries.has(OVERVIEW)) return state.entries.get(OVERVIEW) as Overview;
  const version = isUntouched(state) && versionOf(state);
  const tree = state.trees.get(taskKind.folder);
  const saved = version ? readCache<Saved>(fileOf(state)) : undefined;
  const holds =
    saved?.version === version &&
    (tree ? saved.tree === tree : saved.stamp && isAsStamped(join(state.folder, taskKind.folder), saved.stamp));
  const overview = holds ? saved.overview : workOut(state);
  state.entries.set(OVERVIEW, overview);
  if (version && !holds) saveOverview(state, tree, version);
  return overview;
}

/** The task that the seat is working on: the one that it started last. Its namesake on another machine has its own. */
export const heldTask = (state: State): Task | undefined =>
  tasksInHand(state)
    .filter((task) => (task.seat ?? DEFAULT_SEAT) === state.seat && isHeldHere(state, task))
    .sort(byLatestChange)[0];

export const tasksInHand = (state: State): Task[] =>
  state.rows.has(taskKind) ? tasksIn(state, "doing") : overviewOf(state).doing;

/** The tasks that were finished at or after a time, the latest first. */
export function doneSince(state: State, time: string): Task[] {
  const { first, count } = overviewOf(state).done;
  const oldest = first.at(-1);
  const hasAll = count === first.length || (oldest?.changed ?? oldest?.created ?? "") < time;
  return (hasAll ? first : tasksIn(state, "done")).filter(({ changed = "" }) => changed >= time).sort(byLatestChange);
}
