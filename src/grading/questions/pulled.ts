// A builder can pass a commit off as pulled, so what such commits did to the tests is excused only where the work
// passes without them.
import { carry } from "../../project/trees.ts";
import { isImplied } from "../../records/task.ts";
import { digest } from "../../system/digest.ts";
import { listed, plural } from "../../system/text.ts";
import { gradeChecks } from "../checks/grade-checks.ts";
import type { PlannedCheck } from "../checks/plan.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import { type Examination, examine } from "../examine.ts";
import type { Job } from "../jobs.ts";
import type { Pulled } from "../pulled.ts";
import { resultOf, ungraded } from "../verdicts.ts";
import { askAboutEarlierChanges } from "./earlier.ts";

interface Answer {
  notes: string[];
  /** What the evaluator must also confirm. */
  criteria?: Grade[];
  /** Set where the pulled commits count as the work's own. */
  examination?: Examination;
}

/** `ofOthers` is the checks of the verified tasks that the same evaluation renews. */
export async function answerForPulled(
  evaluation: Evaluation,
  job: Job & { base: string },
  pulled: Pulled,
  own: Examination,
  ofOthers: PlannedCheck[],
): Promise<Answer> {
  const commits = plural(pulled.count, "pulled commit");
  const hasFailed = resultOf(own.checks) === "fail";
  const earlier = hasFailed ? undefined : await askAboutEarlierChanges(evaluation, job.base, pulled.tree, own);
  if (!earlier?.questions.length) return { notes: [`Not counted as this work: ${commits}.`] };

  const what = listed(earlier.questions.map(({ text }) => text));
  const planned = own.checks.filter(({ isIdle }) => !isIdle).map(({ check }) => check);
  if (!(await passesAlone(evaluation, job.base, pulled, [...planned, ...ofOthers], own.changedPaths))) {
    const notes = [`The work is not seen to pass without ${commits}, and so answers for this in them: ${what}.`];
    return { notes, examination: await examine(evaluation, job, job.base, planned) };
  }
  const notes = [`Not counted as this work, which passes without them: ${commits}. In them: ${what}.`];
  // No run shows that of a prose criterion.
  const text = `The other criteria are met by the work in the diff, and not by the commits that were pulled in meanwhile. In those: ${what}.`;
  const hasProse = job.criteria.some(({ kind, text }) => kind === "prose" && !isImplied(text));
  return { notes, criteria: hasProse ? [ungraded({ kind: "prose", text }, digest(text))] : [] };
}

async function passesAlone(
  evaluation: Evaluation,
  base: string,
  pulled: Pulled,
  checks: PlannedCheck[],
  changedPaths: string[],
): Promise<boolean> {
  const { state, code } = evaluation;
  const { tree, conflicts } = await carry(state.project, { from: pulled.tree, to: code, onto: base });
  if (conflicts.length > 0 || checks.some(({ isOnce }) => isOnce)) return false;
  evaluation.onProgress?.("without the pulled commits");
  const grades = await gradeChecks({ ...evaluation, code: tree }, checks, {
    start: base,
    changedPaths,
    retriesAll: true,
  });
  return resultOf(grades) === "pass";
}
