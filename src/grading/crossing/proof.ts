// Decides whether a check shows the work: whether something fails without it and passes with it.
import { listed } from "../../system/text.ts";
import type { CheckRun } from "../checkout/workbench.ts";
import { countRan, type Failure, failuresIn, intersect, isTest, labelOf } from "../checks/compare.ts";
import type { Cell, CrossedCheck } from "../observations.ts";
import { type Crossing, failuresBeyond, type Sides } from "./cross.ts";
import { mayHoldInlineTests } from "./test-files.ts";

/** What the work mends. A check that names no failure is itself the proof, under the name of its command. */
export function findProof({ work, startWithNewTests: without }: Crossing, { tests, changedPaths }: Sides): Failure[] {
  if (!without || without.passed || without.results.ranNothing) return [];
  if (failuresIn(without.results).length === 0) return work.passed ? [{ name: `\`${work.command}\`` }] : [];

  const failures = failuresBeyond(without, work, changedPaths);
  const passing = work.results.tests.filter(({ status }) => status === "passed");
  // A test inside a changed source file may pass only because it was itself rewritten.
  const isInChangedSource = ({ file = "" }: Failure): boolean =>
    changedPaths.includes(file) && !tests.paths.includes(file) && !mayHoldInlineTests(file);
  const failedTests = failures.filter(isTest).filter((test) => !isInChangedSource(test));
  const mendedTests = work.results.listsEveryTest ? intersect(failedTests, passing, changedPaths) : failedTests;
  return [...mendedTests, ...failures.filter((failure) => !isTest(failure))];
}

export function describeProof(crossings: Crossing[], sides: Sides): string | undefined {
  const names = crossings.flatMap((crossing) => findProof(crossing, sides)).map(labelOf);
  return names.length > 0 ? `Fails without the work and passes with it: ${listed(names)}.` : undefined;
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
    proof: findProof(crossing, sides).map(labelOf),
    excused: grade.excused.map(labelOf),
  };
}
