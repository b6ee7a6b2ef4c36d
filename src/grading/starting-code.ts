// Finds the code that a task's work began from, and where the task stands in time among the others.
import { carry, findTree, treeOf, tryGitIn } from "../project/trees.ts";
import { currentRound } from "../records/freeze.ts";
import { frozenKind, newestFrozen } from "../records/frozen.ts";
import { list } from "../records/read.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { isPassed, type Verdict, verdictsOf } from "../records/verdict.ts";
import { historyGit } from "../store/history.ts";
import { compareText } from "../system/text.ts";
import { type CurrentCode, findNewestOnBranch, isOnOtherBranch, onOtherBranches } from "./elsewhere.ts";
import type { Job } from "./jobs.ts";

export type Start = Pick<Job, "base" | "baseCommit">;

/** The first of these that this clone has: its tree or, failing that, its commit's. */
export async function firstStart(
  { project }: State,
  candidates: ({ code?: string; commit?: string } | undefined)[],
): Promise<Start | undefined> {
  for (const { code, commit } of candidates.flatMap((candidate) => candidate ?? [])) {
    for (const name of [code, commit]) {
      const base = isObjectId(name) && (await findTree(project, String(name)));
      if (base) return { base, baseCommit: isObjectId(commit) ? commit : undefined };
    }
  }
  return undefined;
}

const isObjectId = (name = ""): boolean => /^[0-9a-f]+$/.test(name);

/** The project's commit at the oldest of the state's commits that `git log` gives for these arguments. */
export async function projectCommitOf(state: State, args: string[]): Promise<string | undefined> {
  const log = await historyGit(state, ["log", "--format=%(trailers:key=Project-Commit,valueonly)", ...args]);
  return log.match(/\w+/g)?.at(-1);
}

/** The code when the task was first started since it last passed; failing that, when it passed or was added. */
async function recordedStart(state: State, task: Task): Promise<Start | undefined> {
  const start = currentRound(state, task.id).find(({ code }) => code);
  const passed = verdictsOf(state, task.id).findLast(isPassed);
  const known = await firstStart(state, [start, passed]);
  if (known) return known;
  const added = await projectCommitOf(state, ["-1", "--diff-filter=A", "--", `:(literal)${task.path}`]);
  return added ? firstStart(state, [{ commit: added }]) : { base: await treeOf(state.project, undefined) };
}

/** A task may be started on one branch and done on another. It then begins where the two part. */
export async function findStartingCode(state: State, task: Task, head: string | undefined): Promise<Start | undefined> {
  const { project } = state;
  const start = await recordedStart(state, task);
  const { base, baseCommit } = start ?? {};
  if (!base || !baseCommit || !head || !(await isOnOtherBranch(project, baseCommit, head))) return start;
  const fork = String((await tryGitIn(project, ["merge-base", baseCommit, head])).stdout).trim();
  if (!fork) return start;
  const onto = await treeOf(project, fork);
  return { base: (await carry(project, { from: baseCommit, to: base, onto })).tree, baseCommit: fork };
}

/** When the task's work began, and the code that the next task found if one was started after this one was done. */
export async function placeInTime(state: State, task: Task): Promise<Pick<Job, "begun" | "nextStart">> {
  const started = currentRound(state, task.id).find(({ code }) => code);
  const done = newestFrozen(state, task.id)?.created ?? "";
  const [next] = list(state, frozenKind)
    .filter((record) => record.code && record.task !== task.id && record.worktree === state.project.worktree)
    .filter(({ created }) => done !== "" && created > done)
    .sort((a, b) => compareText(a.created, b.created));
  const nextStart = next?.code && (await findTree(state.project, next.code));
  return { begun: started?.created ?? task.created, nextStart };
}

/** The task that started first answers for the time since the last evaluation. The others began during its work. */
export async function addLastGraded(state: State, jobs: Job[], now: CurrentCode): Promise<void> {
  const starts = jobs.flatMap((job) => {
    const [record] = job.task && job.base ? currentRound(state, job.task.id) : [];
    return record ? { job, started: record.created } : [];
  });
  const [first] = starts.sort((a, b) => compareText(a.started, b.started));
  if (!first) return;
  const away = await onOtherBranches(state.project, now.head);
  const isHere = (...ids: (string | undefined)[]): boolean => !ids.some((id) => id && away.has(id));
  // Changes that failed with no task stay open by themselves.
  const isSettled = (verdict: Verdict): boolean => isPassed(verdict) || (!verdict.task && verdict.result === "fail");
  const last = await findNewestOnBranch(
    state,
    now,
    (verdict) => isSettled(verdict) && isHere(verdict.code, verdict.commit),
  );
  if (last && last.created > first.started) return;
  const commits = last ? [] : [await projectCommitOf(state, [])].filter((commit) => isHere(commit));
  const candidates = [last, ...commits.map((commit) => ({ commit })), { commit: first.job.baseCommit }];
  first.job.lastGraded = await firstStart(state, candidates);
}
