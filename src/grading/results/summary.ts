import { gist } from "../../system/gist.ts";
import { FAILURES_SHOWN, renderSummary } from "../../system/test-output/summary.ts";
import { printable } from "../../system/text.ts";
import { failuresIn, labelOf, subtract } from "../checks/compare.ts";
import type { RunError, TestResult, TestResults } from "./results.ts";

export interface SummaryOptions {
  /** The most characters that the text may have. */
  limit?: number;
  /** Failures to leave out. They are matched by file and name, so they may come from another run. */
  excused?: (TestResult | RunError)[];
}

/** Says what failed in a run and why, as text for a finding. */
export function describeFailures(
  results: TestResults,
  output: string,
  { limit = 1000, excused = [] }: SummaryOptions = {},
): string {
  const all = subtract(failuresIn(results), excused);
  if (all.length === 0) return gist(output, limit);
  const failures = all
    .slice(0, FAILURES_SHOWN)
    .map((failure) => ({ title: labelOf(failure), details: failure.message?.split("\n") ?? [] }));
  // A script's own words are all there is to go on where its failures come with no message.
  const isExplained = failures.some(({ details }) => details.length > 0);
  const tail = isExplained
    ? []
    : printable(output.slice(-limit))
        .split("\n")
        .filter((line) => line.trim());
  return renderSummary({ failures, failureCount: all.length, trouble: [], tail }, limit);
}
