// Finishes the work that waits on a branch of the runner's: during a run, and for `run --finish`.
import { checkCommit } from "../grading/check-commit.ts";
import type { Watching } from "../grading/checkout/shell.ts";
import { resolveRevision } from "../project/repository.ts";
import { treeOf, tryGitInProject } from "../project/trees.ts";
import { WAITING_BRANCHES } from "../records/run.ts";
import type { State } from "../records/state.ts";
import { taskGraph } from "../records/task-graph.ts";
import { UserError } from "../system/errors.ts";
import { clip, oneLine } from "../system/text.ts";
import { notice, type Run, remember, save, seatState } from "./context.ts";
import { withLandingLock } from "./land.ts";
import { refuseWorker } from "./operator.ts";
import { findBranchInUse } from "./workspace/git-state.ts";
import { putOnShelf, readShelf } from "./workspace/shelf.ts";
import {
  describeWaitingWork,
  hasWaitingBranch,
  landWaitingWork,
  openTarget,
  readTip,
  type Target,
  type WaitingWork,
  waitingBranchOf,
} from "./workspace/target.ts";
import { listWaitingCommits, readBases, replayCommits, saveBases } from "./workspace/waiting-commits.ts";

interface Obstacle {
  why: string;
  /** The work does not fit the person's newer commits, which a worker can mend. */
  needsWorker?: boolean;
}

/** Puts the waiting commits on the person's tip, if that has moved and the checks pass on the result. */
async function rebaseWaitingWork(state: State, target: Target, watching: Watching): Promise<Obstacle | undefined> {
  const { home } = target;
  const name = waitingBranchOf(target);
  const tip = await readTip(target);
  const commits = await listWaitingCommits(home, name, tip);
  if (!commits[0] || commits[0].parent === tip) return undefined;
  const bases = readBases(home, name);
  if (bases.length === 0) return { why: "it is not known which of its commits are yours; rebase it onto your branch" };
  const replayed = await replayCommits(home, commits, tip);
  if ("conflicts" in replayed)
    return { why: `it conflicts with your commits in ${clip(replayed.conflicts.join(", "), 300)}`, needsWorker: true };
  const graph = taskGraph(state);
  const tasks = [...new Set(commits.flatMap(({ task }) => (task && graph.get(task) ? task : [])))];
  const checked =
    replayed.head === tip ? undefined : await checkCommit(state, replayed.head, tip, { ...watching, tasks });
  if (watching.signal?.aborted) return { why: "its checks were interrupted" };
  if (checked && checked.result !== "pass")
    return {
      why: `the checks do not pass on it and your commits together: ${clip(oneLine(checked.findings.join(" ")), 400)}`,
      needsWorker: true,
    };
  // The earlier bases stay, so that the record is right whether or not the branch then moves.
  saveBases(home, name, [...bases, tip]);
  const { code, stderr } = await tryGitInProject(home, ["branch", "--force", name, replayed.head]);
  return code === 0 ? undefined : { why: `git refused: ${oneLine(stderr)}` };
}

/** The caller holds the landing lock. */
async function rebaseAndLand(state: State, target: Target, watching: Watching): Promise<Obstacle | undefined> {
  const obstacle = await rebaseWaitingWork(state, target, watching);
  if (obstacle) return obstacle;
  const why = await landWaitingWork(target);
  return why ? { why } : undefined;
}

function describeObstacle(target: Target, { why, needsWorker }: Obstacle): Promise<WaitingWork> {
  return describeWaitingWork(target, needsWorker ? `${why} (\`agentstate run\` has a worker mend that)` : why);
}

/**
 * Moves each waiting commit to its task's place on the shelf, from where it is taken up like any finished work that has
 * not landed. The shelf has one place for a task, so this returns false unless each commit has a free one.
 */
async function returnToTasks(run: Run, state: State): Promise<boolean> {
  const { home, lastTip } = run.target;
  const name = waitingBranchOf(run.target);
  const commits = await listWaitingCommits(home, name, lastTip);
  const graph = taskGraph(state);
  const shelf = readShelf(state);
  const tasks = new Set(
    commits.map(({ task = "" }) => task).filter((id) => graph.get(id)?.stored === "done" && !shelf.has(id)),
  );
  if (tasks.size < commits.length) return false;
  for (const { id, parent, merged, message, task = "" } of commits) {
    const [from, to] = await Promise.all([treeOf(home, parent), treeOf(home, id)]);
    await putOnShelf(state, { task, from, to, merged, message: message.slice(0, message.lastIndexOf("\nTask: ")) });
    remember(run.saved, task, { hasWrongStart: true });
    run.graded.delete(task);
  }
  save(run, true);
  return (await tryGitInProject(home, ["branch", "--delete", "--force", name])).code === 0;
}

/**
 * Lands what waited, if the person's checkout now allows it. Where workers can still be
 * started, work that does not fit the person's commits goes back to its tasks. Returns what still waits.
 */
export async function settleWaitingWork(run: Run, { canMend }: { canMend: boolean }): Promise<WaitingWork | undefined> {
  if (!(await hasWaitingBranch(run.target))) return undefined;
  return withLandingLock(run.home, async () => {
    const state = await seatState(run.home, run.saved.seat);
    const obstacle = await rebaseAndLand(state, run.target, { signal: run.workers[0]?.abort.signal });
    if (!obstacle) return undefined;
    if (!canMend || !obstacle.needsWorker) return describeObstacle(run.target, obstacle);
    if (await returnToTasks(run, state)) {
      notice(run, `The work that waited went back to its tasks, because ${obstacle.why}`);
      return undefined;
    }
    // Further tasks would be built on code that lacks the person's commits, and could not land either.
    const reason = `The work on ${waitingBranchOf(run.target)} cannot go back to its tasks. Rebase that branch onto yours, or delete it.`;
    run.halt ??= { ending: "blocked", reason };
    return describeWaitingWork(run.target, obstacle.why);
  });
}

/** Lands the work that waits for a branch, by default the current one. Returns what still waits. */
export async function landOnRequest(
  state: State,
  waitsFor: string | undefined,
  watching: Watching,
): Promise<WaitingWork | undefined> {
  refuseWorker("run");
  const { project } = state;
  const isBranch = waitsFor && (await resolveRevision(project.root, `refs/heads/${waitsFor}`));
  const target = await openTarget(project, isBranch ? waitsFor : await findBranchInUse(project));
  if (waitsFor) target.waitingBranch = WAITING_BRANCHES + waitsFor;
  if (!(await hasWaitingBranch(target)))
    throw new UserError(
      "nothing-waits",
      `No work waits on ${waitingBranchOf(target)}.`,
      `\`git branch --list '${WAITING_BRANCHES}*'\` shows where any does.`,
    );
  const obstacle = await withLandingLock(state, () => rebaseAndLand(state, target, watching));
  return obstacle && describeObstacle(target, obstacle);
}
