// Changes that are in the starting code but that nobody has graded: those made before the task started, and those
// that were pulled in meanwhile. They are not the work, but they must not weaken the tests unseen.
import { failuresIn, intersect, isTest, labelOf, subtract } from "../checks/compare.ts";
import type { CheckGrade } from "../checks/grade-checks.ts";
import { type Crossing, runOldTests, runOn } from "../crossing/cross.ts";
import { isTestFile } from "../crossing/test-files.ts";
import { findTestChanges } from "../crossing/trees.ts";
import { changesBetween, touchedPaths } from "../diff.ts";
import type { Evaluation } from "../evaluation.ts";
import { askAboutDefinitions, readDefinitions } from "./definitions.ts";
import type { Cause, Question } from "./question.ts";
import { askAboutTests, questionAbout } from "./tests.ts";

/** What has been found out about the work itself. */
export interface Examined {
  taskCommands: string[];
  checks: CheckGrade[];
  crossings: Crossing[];
  changedPaths: string[];
  questions: Question[];
}

/** The questions that the step from `from` to the starting code raises, and that the work does not raise itself. */
export async function askAboutEarlierChanges(
  evaluation: Evaluation,
  from: string,
  start: string,
  work: Examined,
): Promise<{ questions: Question[]; cause: Cause }> {
  const { state } = evaluation;
  const cause = { from, to: start, changes: await changesBetween(state.project, from, start) };
  if (cause.changes.length === 0) return { questions: [], cause };
  const definitions = await readDefinitions(evaluation, work.taskCommands, cause);
  const tests = await findTestChanges(state.project, from, start, definitions.scripts);
  const changedPaths = [...touchedPaths(cause.changes), ...work.changedPaths];
  const sides = { start: from, tests: { ...tests, withoutAdded: [] }, changedPaths };

  const crossings: Crossing[] = work.crossings.map(({ grade, work }) => ({ grade, work }));
  for (const crossing of crossings)
    crossing.workWithOldTests = await runOldTests(evaluation, crossing, sides, "with earlier tests");
  // Linters are not crossed, but their old failures too may date from these changes.
  const uncrossed = work.checks.flatMap((grade): Crossing | [] => {
    const isCrossed = crossings.some((crossing) => crossing.grade === grade);
    return grade.run && grade.excused.length > 0 && !isCrossed ? { grade, work: grade.run } : [];
  });
  for (const crossing of [...crossings, ...uncrossed]) {
    const hasResults = crossing.work.results.counts || crossing.grade.excused.length > 0;
    if (hasResults) crossing.start = await runOn(evaluation, crossing, from, "on earlier code");
  }

  const questions = [
    ...askAboutTests(crossings, sides),
    ...[...crossings, ...uncrossed].flatMap(askAboutExcusedFailures),
    ...(await askAboutDefinitions(definitions, cause, tests, crossings)),
  ];
  const asked = new Set(work.questions.map(({ subject }) => subject));
  return { questions: questions.filter(({ subject }) => !asked.has(subject)), cause };
}

/** A failure is excused as old only if it is not the doing of changes that were never graded. A new test may fail. */
function askAboutExcusedFailures({ grade, start }: Crossing): Question[] {
  if (!start) return [];
  const passedBefore = start.results.tests.filter(({ status }) => status === "passed");
  const notThen = start.results.whyIncomplete ? [] : subtract(grade.excused, failuresIn(start.results));
  const tests = start.results.listsEveryTest ? intersect(grade.excused, passedBefore) : notThen.filter(isTest);
  const errors = notThen.filter((failure) => !isTest(failure) && !isTestFile(failure.file ?? ""));
  return [
    ...tests.map((test) => questionAbout(test, `The test ${labelOf(test)} began to fail`)),
    ...errors.map((error) => questionAbout(error, `\`${grade.text}\` began to report ${labelOf(error)}`)),
  ];
}
