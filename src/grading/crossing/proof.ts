// Decides whether a check shows the work: whether something fails without it and passes with it.
import { listed } from "../../system/text.ts";
import type { CheckRun } from "../checkout/workbench.ts";
import { countRan, type Failure, failuresIn, intersect, isTest, labelOf, subtract } from "../checks/compare.ts";
import type { Cell, CrossedCheck } from "../observations.ts";
import { type Crossing, failuresBeyond, type Sides } from "./cross.ts";
import { mayHoldInlineTests } from "./test-files.ts";

export interface Proof {
  crossing: Crossing;
  /** A test or an error. A check that names no failure is itself the proof, under the name of its command. */
  mended: Failure;
}

export function findProof(crossings: Crossing[], sides: Sides): Proof[] {
  return crossings.flatMap((crossing) => findMended(crossing, sides).map((mended) => ({ crossing, mended })));
}

function findMended(crossing: Crossing, sides: Sides): Failure[] {
  const { work, startWithNewTests: without } = crossing;
  const { tests, changedPaths } = sides;
  if (!without || without.passed || without.results.ranNothing) return [];
  if (failuresIn(without.results).length === 0)
    return work.passed ? findTestsBehind([{ name: `\`${work.command}\`` }], crossing, sides) : [];

  const failures = failuresBeyond(without, work, changedPaths);
  const passing = work.results.tests.filter(({ status }) => status === "passed");
  // A test inside a changed source file may pass only because it was itself rewritten.
  const isInChangedSource = ({ file = "" }: Failure): boolean =>
    changedPaths.includes(file) && !tests.paths.includes(file) && !mayHoldInlineTests(file);
  const failedTests = failures.filter(isTest).filter((test) => !isInChangedSource(test));
  const mendedTests = work.results.listsEveryTest ? intersect(failedTests, passing, changedPaths) : failedTests;
  const errors = failures.filter((failure) => !isTest(failure));
  return [...mendedTests, ...(errors.length > 0 ? findTestsBehind(errors, crossing, sides) : [])];
}

/**
 * New tests often fail to build or load on the starting code. That is a proof only through those of them that then run
 * and pass, or a skipped test of a stub would do. Where no test is new by name, the errors themselves are the proof.
 */
function findTestsBehind(errors: Failure[], crossing: Crossing, { changedPaths }: Sides): Failure[] {
  const { work, start, workWithOldTests, startWithNewTests } = crossing;
  const before = start ?? workWithOldTests;
  if (!before || !work.results.listsEveryTest) return errors;
  const added = subtract(work.results.tests, before.results.tests, changedPaths);
  const unreached = subtract(added, startWithNewTests?.results.tests ?? []);
  return unreached.length === 0 ? errors : unreached.filter(({ status }) => status === "passed");
}

export function describeProof(proof: Proof[]): string {
  return `Fails without the work and passes with it: ${listed(proof.map(({ mended }) => labelOf(mended)))}.`;
}

function cellOf({ passed, results }: CheckRun): Cell {
  return { passed, counts: results.counts, failures: failuresIn(results).map(labelOf) };
}

/** A check's row of the table that the evaluator is shown. */
export function tabulate(crossing: Crossing, sides: Sides): CrossedCheck {
  const { grade, work, start, startWithNewTests, workWithOldTests } = crossing;
  const before = start ?? workWithOldTests;
  return {
    command: work.command,
    start: start && cellOf(start),
    startWithNewTests: startWithNewTests && cellOf(startWithNewTests),
    workWithOldTests: workWithOldTests && cellOf(workWithOldTests),
    work: cellOf(work),
    testsBefore: before && countRan(before.results),
    proof: findMended(crossing, sides).map(labelOf),
    excused: grade.excused.map(labelOf),
  };
}
