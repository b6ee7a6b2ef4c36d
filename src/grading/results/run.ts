import type { RunError, TestCounts, TestResult } from "./results.ts";

/** What one tool showed during a check, whether it came from a report or from the console. */
export interface ToolRun {
  tool: string;
  /** Where it ran, from the checkout's root, if that is known. */
  folder?: string;
  tests: TestResult[];
  errors: RunError[];
  /** Set for a test runner whose totals are known. */
  counts?: TestCounts;
  listsEveryTest: boolean;
  whyIncomplete?: string;
  endedEarly?: string;
}

export function countTests(tests: TestResult[]): TestCounts {
  const counts = { passed: 0, failed: 0, skipped: 0 };
  for (const { status } of tests) counts[status]++;
  return counts;
}

export const hasFailure = ({ tests, errors }: Pick<ToolRun, "tests" | "errors">): boolean =>
  errors.length > 0 || tests.some((test) => test.status === "failed");
