// What one run of a check showed, in a form that can be compared with a run on other code.

export interface TestResult {
  /**
   * The test's suites and title, without its file. It holds no line number, time or running number, so it stays the
   * same when other tests are added. Two tests may share a name.
   */
  name: string;
  /** The file, from the checkout's root, or else the package or target that holds the test. */
  file?: string;
  status: "passed" | "failed" | "skipped";
  /** Why it failed, with the expected and actual values. */
  message?: string;
}

/** A failure outside any test: a file that did not load, a compiler's or linter's error, an unhandled rejection. */
export interface RunError {
  /** The same in each run that has this error, so it holds no line number or time. */
  name: string;
  file?: string;
  message?: string;
}

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

export interface TestResults {
  /** The test runners, compilers and linters that were recognised. With none, only the exit code is known. */
  tools: string[];
  tests: TestResult[];
  errors: RunError[];
  /** Whether `tests` names every test that ran. Some consoles name only the failures. */
  listsEveryTest: boolean;
  /** Undefined where no test runner was recognised. */
  counts?: TestCounts;
  /** Why some failure may be missing from `tests` and `errors`. Undefined only where they are known to be complete. */
  whyIncomplete?: string;
  /** The sign that a test runner began and did not reach its end, whatever the exit code. */
  endedEarly?: string;
  /** The sign that there was nothing to run: no test was found or all were skipped, or the script or target is missing. */
  ranNothing?: string;
}
