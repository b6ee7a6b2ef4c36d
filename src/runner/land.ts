// From graded work to a commit on the branch.
import { join } from "node:path";
import { checkCommit } from "../grading/check-commit.ts";
import { currentBranch, projectHead } from "../project/repository.ts";
import { gitInProject } from "../project/trees.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { withLock } from "../store/lock.ts";
import { UserError } from "../system/errors.ts";
import { clip } from "../system/text.ts";
import { showTask } from "../tasks/view.ts";
import { notice, type Run, save, stateOf, type Work, type Worker } from "./context.ts";
import { retry, type Step } from "./decide.ts";
import { followHead } from "./workspace/baseline.ts";
import { commitWork } from "./workspace/commit.ts";
import { catchUp, fastForward, tipOf } from "./workspace/worktree.ts";

export const conflict = (paths: string[]): Step =>
  retry(
    `Other work landed first, and was merged into the files. Resolve the conflict markers in ${paths.join(", ")}, keeping what both sides need.`,
  );

export function commitMessage(state: State, task: Task, work: Work, verified: boolean): string {
  const described = work.message ?? `${task.title}\n\n${clip(showTask(state, task.id).body, 2000)}`;
  const verdict = verified
    ? taskGraph(state).newestVerdict(task)?.id
    : "none; its checks pass, and the rest is not graded";
  return `${described.trim()}\n\nTask: ${task.id}\nVerdict: ${verdict}\n`;
}

/** Returns the finding where the project's hooks refuse the commit. */
async function commit(run: Run, worker: Worker, work: Work, message: string): Promise<Step | undefined> {
  const state = await stateOf(run, worker);
  const { refusal, leftOut } = await commitWork(state, work.base, message, worker.abort.signal);
  if (refusal) return retry(`git refused to commit the work:\n${refusal}`);
  run.saved.leftOut.push(...leftOut);
  for (const { text } of leftOut) notice(run, text);
  return undefined;
}

async function landInPlace(run: Run, worker: Worker, work: Work, message: string): Promise<Step | undefined> {
  const state = await stateOf(run, worker);
  if ((await currentBranch(state.project)) !== run.setup.branch)
    throw new UserError(
      "branch-changed",
      "The checkout moved to another branch during the run.",
      "Move back, then run again.",
    );
  work.base = await followHead(state, work.base);
  const refused = await commit(run, worker, work, message);
  work.base = await followHead(state, work.base);
  return refused;
}

/** Merges, checks the merged code unless it is the code that was graded, and moves the base branch. */
async function landFromWorktree(
  run: Run,
  worker: Worker,
  work: Work,
  message: string,
  graded: boolean,
): Promise<Step | undefined> {
  const state = await stateOf(run, worker);
  const { project } = state;
  const branch = String(run.setup.branch);
  const { signal } = worker.abort;
  const gradedOn = graded ? work.base.head : undefined;
  for (;;) {
    const { base, conflicts } = await catchUp(state, work.base, branch);
    Object.assign(work, { base, conflicts });
    save(run, true);
    if (conflicts.length > 0) return conflict(conflicts);
    const refused = await commit(run, worker, work, message);
    if (refused) return refused;
    const [tip, merged] = [String(base.head), String(await projectHead(project))];
    const onProgress = (text: string): void => run.emit({ type: "progress", seat: worker.seat, text });
    const checked =
      tip === gradedOn ? undefined : await checkCommit(state, merged, tip, { tasks: [work.task], signal, onProgress });
    const passes = !signal.aborted && (!checked || checked.result === "pass");
    const refusal = passes ? await fastForward(run.home.project, branch, merged) : undefined;
    if (passes && !refusal) return undefined;
    await gitInProject(project, ["reset", "--quiet", tip, "--"]);
    if (!passes)
      return retry(`Other work landed first. The checks fail on the merged code:\n${checked?.findings.join("\n")}`);
    if ((await tipOf(project, branch)) === tip)
      return { next: "block", why: `It passed, but could not land: ${refusal}` };
  }
}

/** One task lands at a time, whichever run built it. Returns what kept this one from landing. */
export const land = (
  run: Run,
  worker: Worker,
  work: Work,
  message: string,
  graded: boolean,
): Promise<Step | undefined> =>
  withLock(
    join(run.home.history, "landing-lock"),
    () =>
      work.isolated ? landFromWorktree(run, worker, work, message, graded) : landInPlace(run, worker, work, message),
    Number.POSITIVE_INFINITY,
  );
