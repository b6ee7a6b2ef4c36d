// What agentstate found out by running the checks. The evaluator is told all of it.
import type { FileChange } from "./diff.ts";
import type { TestCounts } from "./results/results.ts";

/** One run of a check, as one cell of the table that crosses the code with the tests. */
export interface Cell {
  passed: boolean;
  counts?: TestCounts;
  /** The names of the tests that failed, and of errors outside any test. */
  failures: string[];
}

/** A cell is absent where that run was not needed, or could not be made. */
export interface CrossedCheck {
  command: string;
  /** The starting code with the starting tests. */
  start?: Cell;
  /** The starting code with the work's tests. */
  startWithNewTests?: Cell;
  /** The work with the starting tests. */
  workWithOldTests?: Cell;
  /** The work with its own tests. */
  work: Cell;
  /** How many tests ran before the work, where that is known. */
  testsBefore?: number;
  /** What fails without the work and passes with it. */
  proof: string[];
  /** The failures that the starting code had too, and that were excused. */
  excused: string[];
}

/** A part of the work that can be undone without any check noticing. */
export interface UntestedHunk {
  path: string;
  /** Its first line in the work's version of the file. */
  line: number;
  /** The hunk, as lines of a unified diff. */
  text: string;
}

export interface Observations {
  changes: FileChange[];
  /** The paths, among the changes, that hold tests. */
  testPaths: string[];
  crossed: CrossedCheck[];
  /** Set by `evaluate --thorough`. `untried` counts the hunks that the time limit left out. */
  untested?: { hunks: UntestedHunk[]; untried: number };
  /** Changes that were made after the last evaluation but before the task started, and that a criterion asks about. */
  beforeStart?: { from: string; to: string; paths: string[] };
}
