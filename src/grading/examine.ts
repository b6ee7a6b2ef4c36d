// Runs the checks for one piece of work, crosses its code with its tests, and says what that shows.
import { type CheckGrade, gradeChecks } from "./checks/grade-checks.ts";
import type { PlannedCheck } from "./checks/plan.ts";
import { type Crossing, crossChecks, type Sides } from "./crossing/cross.ts";
import { failIfNamed } from "./crossing/old-failures.ts";
import { findTestChanges } from "./crossing/trees.ts";
import { changesBetween, touchedPaths } from "./diff.ts";
import type { Evaluation } from "./evaluation.ts";
import type { Job } from "./jobs.ts";
import { askAboutDefinitions, readDefinitions } from "./questions/definitions.ts";
import type { Cause, Question } from "./questions/question.ts";
import { askAboutTests } from "./questions/tests.ts";
import { resultOf } from "./verdicts.ts";

export interface Examination {
  cause: Cause;
  sides: Sides;
  changedPaths: string[];
  taskCommands: string[];
  checks: CheckGrade[];
  /** Empty where a check failed, since the work then goes back whatever else is found. */
  crossings: Crossing[];
  questions: Question[];
}

export async function examine(
  evaluation: Evaluation,
  job: Job,
  start: string,
  planned: PlannedCheck[],
): Promise<Examination> {
  const { state, code } = evaluation;
  const cause = { from: start, to: code, changes: await changesBetween(state.project, start, code) };
  const changedPaths = touchedPaths(cause.changes);
  const taskCommands = planned.filter(({ kind }) => kind === "check").map(({ command }) => command);
  const definitions = await readDefinitions(evaluation, taskCommands, cause);
  const tests = await findTestChanges(state.project, start, code, definitions.scripts);
  const sides = { start, tests, changedPaths };

  const taskText = [job.context, ...job.criteria.filter(({ kind }) => kind === "prose").map(({ text }) => text)].join(
    "\n",
  );
  const graded = await gradeChecks(evaluation, planned, { start, changedPaths });
  const checks = graded.map((grade) => failIfNamed(grade, taskText));
  const examination = { cause, sides, changedPaths, taskCommands, checks };
  if (resultOf(checks) === "fail") return { ...examination, crossings: [], questions: [] };

  const crossings = await crossChecks(evaluation, checks, sides, { seeksProof: job.task !== undefined });
  const questions = [
    ...askAboutTests(crossings, sides),
    ...(await askAboutDefinitions(definitions, cause, tests, crossings)),
  ];
  return { ...examination, crossings, questions };
}
