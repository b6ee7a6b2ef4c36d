// Finds which of the work's failures the starting code had too.
import type { Check, CheckRun } from "../checkout/workbench.ts";
import type { Evaluation } from "../evaluation.ts";
import { type Failure, failuresIn, intersect, subtract, titleOf } from "./compare.ts";
import { readSavedRun, runCheck, saveRun } from "./runs.ts";

export const ON_START = "on the starting code";

export interface KnownFailures {
  /** The latest run of the starting code. */
  run: CheckRun;
  failures: Failure[];
}

/** A failure is known only if the starting code has it twice, since a chance failure must not excuse a lasting one. */
export async function findKnownFailures(
  evaluation: Evaluation,
  start: string,
  check: Check,
  failingNow: Failure[],
  changedPaths: string[],
): Promise<KnownFailures> {
  const saved = readSavedRun(evaluation, start, check);
  // Where some of a saved run's failures have gone, they may all have been the machine's: a database that was down.
  if (saved && subtract(failuresIn(saved.results), failingNow, changedPaths).length === 0)
    return { run: saved, failures: failuresIn(saved.results) };

  const first = await runCheck(evaluation, start, check, { why: ON_START });
  const firstFailures = failuresIn(first.results);
  const titles = new Set(failingNow.map(({ name }) => titleOf(name)));
  if (!firstFailures.some(({ name }) => titles.has(titleOf(name)))) return { run: first, failures: [] };

  const second = await runCheck(evaluation, start, check, { why: ON_START, attempt: 2 });
  const secondFailures = failuresIn(second.results);
  const failures = intersect(secondFailures, firstFailures);
  const isFlaky = failures.length < Math.max(firstFailures.length, secondFailures.length);
  if (!isFlaky) saveRun(evaluation, start, check, second);
  return { run: second, failures };
}
