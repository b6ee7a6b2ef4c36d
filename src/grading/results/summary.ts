import { gist } from "../../system/gist.ts";
import { clip } from "../../system/text.ts";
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
  const failures = [...results.tests.filter((test) => test.status === "failed"), ...results.errors].filter(
    (failure) => !excused.some(({ name, file }) => name === failure.name && file === failure.file),
  );
  if (failures.length === 0) return gist(output, limit);
  return clip(failures.map(({ name, message }) => (message ? `${name}\n  ${message}` : name)).join("\n"), limit);
}
