// From graded work to a commit on the branch.
import { join } from "node:path";
import { checkCommit } from "../grading/check-commit.ts";
import { projectHead } from "../project/repository.ts";
import { changesBetween } from "../project/trees.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import type { Location } from "../store/location.ts";
import { withLock } from "../store/lock.ts";
import { redact } from "../system/redact.ts";
import { clip } from "../system/text.ts";
import { showTask } from "../tasks/view.ts";
import { type Run, save, stateOf, type Work, type Worker } from "./context.ts";
import { retry, type Step } from "./decide.ts";
import { refuseUnlessGitCanCommit } from "./obstacles.ts";
import { commitDraft } from "./workspace/commit.ts";
import { catchUp, resetToDraft } from "./workspace/fold.ts";
import { supplySubmodules } from "./workspace/supplies.ts";
import { deliver, readBuildTip } from "./workspace/target.ts";

export function commitMessage(state: State, task: Task, work: Work, verified: boolean): string {
  // A worker's message is captured text. The task is written text, which stays as it was typed.
  const described = work.message
    ? redact(work.message)
    : `${task.title}\n\n${clip(showTask(state, task.id).body, 2000)}`;
  const verdict = verified
    ? taskGraph(state).newestVerdict(task)?.id
    : "none; its checks pass, and the rest is not graded";
  return `${described.trim()}\n\nTask: ${task.id}\nVerdict: ${verdict}\n`;
}

export interface Landing {
  message: string;
  /** Whether the work was evaluated as it stands, so that its checks need not run again on the same base. */
  isGraded: boolean;
}

export interface Landed {
  /** Unset where the task changed nothing. */
  commit?: string;
  /** Why the commit is on the waiting branch, and not yet on the person's. */
  waitsBecause?: string;
}

/** One task lands at a time, whichever run built it. */
export const withLandingLock = <T>(home: Location, action: () => Promise<T>): Promise<T> =>
  withLock(join(home.history, "landing-lock"), action, Number.POSITIVE_INFINITY);

async function landLocked(
  run: Run,
  worker: Worker,
  work: Work,
  { message, isGraded }: Landing,
): Promise<Step | Landed> {
  const state = await stateOf(run, worker);
  const { signal } = worker.abort;
  const onProgress = (text: string): void => run.emit({ type: "progress", seat: worker.seat, text });
  const gradedOn = isGraded ? work.base : undefined;
  for (;;) {
    const tip = await readBuildTip(run.target);
    const landedMeanwhile = [...(await changesBetween(state.project, work.base, tip)).keys()];
    const conflicts = await catchUp(state, work, tip);
    // A submodule that stayed behind would look like the task's own change, and undo the one that landed.
    await supplySubmodules(run.home.project, state.project, landedMeanwhile);
    save(run, true);
    if (conflicts.length > 0)
      return retry(
        `Other work landed first, and was merged into the files. Resolve the conflict markers in ${conflicts.join(", ")}, keeping what both sides need.`,
      );
    const refusal = await commitDraft(state, work, { home: run.home.project, message, signal });
    if (refusal) {
      // A key can expire, or its agent forget the passphrase, in the middle of a run.
      await refuseUnlessGitCanCommit(run.home.project);
      return retry(`git refused to commit the work:\n${refusal}`);
    }
    const commit = String(await projectHead(state.project));
    const checked =
      tip === gradedOn ? undefined : await checkCommit(state, commit, tip, { tasks: [work.task], signal, onProgress });
    const passes = !signal.aborted && (!checked || checked.result === "pass");
    const delivery = passes ? await deliver(run.target, tip, commit) : undefined;
    const made = commit === tip ? undefined : commit;
    if (delivery?.outcome === "landed") return { commit: made };
    if (delivery?.outcome === "waiting") return { commit: made, waitsBecause: delivery.why };
    await resetToDraft(state, work);
    if (!delivery)
      return retry(`Other work landed first. The checks fail on the merged code:\n${checked?.findings.join("\n")}`);
    if (delivery.outcome === "refused") return { next: "block", why: `It passed, but could not land: ${delivery.why}` };
  }
}

/**
 * Puts the work on the newest code, commits it, checks that code unless it is what was graded, and delivers the commit.
 * Returns the next step where the work must go back to a worker or to the person.
 */
export const land = (run: Run, worker: Worker, work: Work, landing: Landing): Promise<Step | Landed> =>
  withLandingLock(run.home, () => landLocked(run, worker, work, landing));
