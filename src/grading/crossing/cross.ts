// Runs the checks that passed on the two crossed trees, and on the starting code where those leave something open.
import { posix } from "node:path";
import { changesBetween } from "../../project/trees.ts";
import { unlessCannotRun } from "../checkout/shell.ts";
import type { CheckRun } from "../checkout/workbench.ts";
import {
  countLostTests,
  type Failure,
  failuresIn,
  findMissingTests,
  intersect,
  isOneFile,
  isTest,
  ranSameTests,
  subtract,
} from "../checks/compare.ts";
import type { CheckGrade } from "../checks/grade-checks.ts";
import { ON_START } from "../checks/known-failures.ts";
import { runCheck } from "../checks/runs.ts";
import { definesChecks } from "../definitions/config.ts";
import type { Evaluation } from "../evaluation.ts";
import { newerEntries, type TestChanges, withEntries } from "./trees.ts";

/** One check's runs. A run is absent where it was not needed, or could not be made. */
export interface Crossing {
  grade: CheckGrade;
  work: CheckRun;
  workWithOldTests?: CheckRun;
  startWithNewTests?: CheckRun;
  start?: CheckRun;
}

/** The two versions that are crossed. The newer is always the code under evaluation. */
export interface Sides {
  start: string;
  tests: TestChanges;
  changedPaths: string[];
}

const STATIC_TOOL =
  /\b(?:lint|eslint|biome|prettier|format|fmt|ruff|flake8|mypy|pyright|tsc|type-?check|check-?types|types|clippy|vet)\b/;

/** Linters and type checkers have no tests to cross. */
export function isStatic({ kind, text, run }: CheckGrade): boolean {
  return kind === "project" && !run?.results.counts && STATIC_TOOL.test(text) && !/\b(?:tests?|spec)\b(?!:)/.test(text);
}

function startCrossings(grades: CheckGrade[]): Crossing[] {
  const crossings = grades.flatMap((grade) => {
    const isCrossed = grade.result === "pass" && !grade.check.isOnce && !isStatic(grade);
    return isCrossed && grade.run ? [{ grade, work: grade.run, start: grade.startRun }] : [];
  });
  // A task may spell the project's suite in another way, as `cargo test` for `cargo test --no-fail-fast`.
  const ofTask = crossings.filter(({ grade }) => grade.kind === "check");
  const isRepeat = ({ grade, work }: Crossing): boolean =>
    grade.kind === "project" && ofTask.some((own) => ranSameTests(own.work.results, work.results));
  return crossings.filter((crossing) => !isRepeat(crossing));
}

/** Goes through the trees one at a time, so that the checkout changes as seldom as it can. */
export async function crossChecks(
  evaluation: Evaluation,
  grades: CheckGrade[],
  sides: Sides,
  { seeksProof }: { seeksProof: boolean },
): Promise<Crossing[]> {
  const crossings = startCrossings(grades);
  for (const crossing of crossings) crossing.workWithOldTests = await runOldTests(evaluation, crossing, sides);
  if (seeksProof)
    for (const crossing of crossings) crossing.startWithNewTests = await runNewTests(evaluation, crossing, sides);
  for (const crossing of crossings) {
    if (sides.tests.newTests.length === 0) crossing.start ??= crossing.startWithNewTests;
    if (!crossing.start && needsStartRun(crossing, sides, seeksProof))
      crossing.start = await runOn(evaluation, crossing, sides.start, ON_START);
  }
  return crossings;
}

/** The test of a fix for an endless loop never ends on the starting code, so the work's own time sets the limit. */
const SLOWDOWN_ALLOWED = 10;
const LEAST_SECONDS = 120;

export async function runOn(
  evaluation: Evaluation,
  { grade, work }: Crossing,
  tree: string,
  why: string,
  attempt = 1,
): Promise<CheckRun | undefined> {
  if (tree === evaluation.code) return work;
  const seconds = Math.min(
    Math.max(LEAST_SECONDS, work.seconds * SLOWDOWN_ALLOWED),
    evaluation.rules.checkMinutes * 60,
  );
  return runCheck(evaluation, tree, grade.check, { why, attempt, timeoutMs: Math.ceil(seconds * 1000) }).catch(
    unlessCannotRun,
  );
}

/** What fails in a run and not in the work's own. */
export function failuresBeyond(run: CheckRun, work: CheckRun, changedPaths: string[]): Failure[] {
  return subtract(failuresIn(run.results), failuresIn(work.results), changedPaths);
}

/**
 * Runs a check on a crossed tree. A failure that the changed tests do not explain may be chance, so it is tried again,
 * and only what fails both times is kept.
 */
async function runAndConfirm(
  evaluation: Evaluation,
  crossing: Crossing,
  tree: string,
  why: string,
  { start, tests, changedPaths }: Sides,
): Promise<CheckRun | undefined> {
  const { work, start: known } = crossing;
  if (tree === start && known && failuresBeyond(known, work, changedPaths).length === 0) return known;
  const first = await runOn(evaluation, crossing, tree, why);
  if (!first || first.passed || first === work || first.timedOut || first.results.ranNothing) return first;
  const failures = failuresBeyond(first, work, changedPaths);
  if (failures.length === 0 && !work.passed) return first;
  const isExplained = (failure: Failure): boolean => !isTest(failure) || isInChangedTests(failure, tests);
  if (tests.paths.length > 0 && (failures.length === 0 || failures.some(isExplained))) return first;

  const second = await runOn(evaluation, crossing, tree, why, 2);
  if (!second || second.passed) return second;
  const chance = new Set<Failure>(subtract(failuresIn(second.results), failuresIn(first.results)));
  const results = {
    ...second.results,
    tests: second.results.tests.map((test) => (chance.has(test) ? { ...test, status: "passed" as const } : test)),
    errors: intersect(second.results.errors, first.results.errors),
  };
  const onlyChance = chance.size > 0 && failuresIn(results).length === 0;
  return { ...second, results, passed: onlyChance };
}

/** Where the runner gives a package or a target in place of the file, any changed test may be in it. */
function isInChangedTests({ file }: Failure, { paths }: TestChanges): boolean {
  if (!isOneFile(file)) return true;
  return paths.some((path) => path === file || posix.basename(path) === `${posix.basename(file)}.snap`);
}

/** The work, with the tests as they were. */
export async function runOldTests(
  evaluation: Evaluation,
  crossing: Crossing,
  sides: Sides,
  why = "with the starting tests",
): Promise<CheckRun | undefined> {
  const { state, code } = evaluation;
  const { oldTests, withoutAdded } = sides.tests;
  // An added file can silence the other tests, so the added files go. But a check may name one, and a build may need
  // one. So they go only where tests are listed, and come back if that breaks the run outside any test.
  if (withoutAdded.length > 0 && crossing.work.results.listsEveryTest) {
    const tree = await withEntries(state.project, code, [...oldTests, ...withoutAdded]);
    const run = await runAndConfirm(evaluation, crossing, tree, why, sides);
    const failures = run ? failuresBeyond(run, crossing.work, sides.changedPaths) : [];
    const isBroken = !run || (!run.passed && !failures.some(isTest) && (failures.length > 0 || crossing.work.passed));
    if (!isBroken) return run;
  }
  return runAndConfirm(evaluation, crossing, await withEntries(state.project, code, oldTests), why, sides);
}

/** The starting code, with the work's tests. */
async function runNewTests(evaluation: Evaluation, crossing: Crossing, sides: Sides): Promise<CheckRun | undefined> {
  const { project } = evaluation.state;
  const { start, tests } = sides;
  const why = tests.newTests.length > 0 ? `${ON_START}, with the work's tests` : ON_START;
  const tree = await withEntries(project, start, tests.newTests);
  const run = await runAndConfirm(evaluation, crossing, tree, why, sides);
  if (!run?.results.ranNothing) return run;
  // A project's first tests come with the script or the settings that run them.
  const definitions = newerEntries(await changesBetween(project, start, evaluation.code), definesChecks);
  if (definitions.length === 0) return run;
  return runAndConfirm(evaluation, crossing, await withEntries(project, tree, definitions), why, sides);
}

/**
 * Between them, the crossed runs usually show which tests the starting code ran: one has the starting test files, and
 * the other the starting source and settings. The starting code itself runs only where they leave that in doubt.
 */
function needsStartRun(crossing: Crossing, { tests, changedPaths }: Sides, seeksProof: boolean): boolean {
  const { work, workWithOldTests, startWithNewTests } = crossing;
  if (!seeksProof) return true;
  const runs = [work, workWithOldTests, startWithNewTests];
  if (!runs.some((run) => run?.results.counts || run?.results.endedEarly)) return false;
  if (!workWithOldTests || !startWithNewTests) return true;
  const isCut = ({ results }: CheckRun): boolean => Boolean(results.whyIncomplete || results.endedEarly);
  const errorsOf = (run: CheckRun): Failure[] => subtract(run.results.errors, work.results.errors);
  if (isCut(work) || isCut(workWithOldTests) || errorsOf(workWithOldTests).length > 0) return true;
  // In Go only test files declare tests, so the source could hide one only by having it skipped.
  const { tools, counts } = workWithOldTests.results;
  if (tools.join() === "Go" && counts?.skipped === 0) return false;
  if (isCut(startWithNewTests)) return true;
  if (errorsOf(startWithNewTests).some(({ file = "" }) => !tests.paths.includes(file))) return true;
  const missing = findMissingTests(startWithNewTests.results, work.results, changedPaths);
  return missing.length + countLostTests(startWithNewTests.results, work.results) > 0;
}
