// What the console reader finds, and the interface between it and the formats in formats/.

export interface Finding {
  /** An error is a failure outside any test. */
  status: "passed" | "failed" | "skipped" | "error";
  /** It holds no line number, time or running number. */
  name: string;
  file?: string;
  /** The line and column, for people to read. */
  position?: string;
  /** The lines that say why it failed. */
  details: string[];
}

/** A runner's own totals. Go gives no number of passes. */
export interface Totals {
  passed?: number;
  failed: number;
  skipped: number;
}

/** All that one tool printed in one package. */
export interface ToolOutput {
  format: Format;
  /** The package's folder, where a prefix on each line names it. */
  folder?: string;
  findings: Finding[];
  totals?: Totals;
  errorTotal?: number;
  /** The sign that it chose to leave work undone. */
  stopped?: string;
  /** The sign that it was cut short. */
  endedEarly?: string;
}

export interface ConsoleFindings {
  tools: ToolOutput[];
  /** The packages of a workspace whose script failed. */
  failedFolders: string[];
  /** How many of them there were, where pnpm says. It names no folder when it runs one package at a time. */
  failedPackages?: number;
  /** The sign that whatever started the tools left some of them out. */
  stopped?: string;
  foundNoTests?: string;
  missingScript?: string;
}

/** Takes the lines after a match, until it returns false. The line that it refuses is read as usual. */
export type Follower = (line: string) => boolean;

/** What a format can say of the lines that it recognises. */
export interface Notes {
  /** Adds a finding. The lines below a failure become its details, unless it comes with them. */
  add(finding: Omit<Finding, "details"> & { details?: string[] }): Finding;
  /** For a failure that the tool may have named before. */
  mention(finding: Omit<Finding, "details">): Finding;
  addTotals(totals: Partial<Totals>): void;
  addErrorTotal(count: number): void;
  stop(reason: string): void;
  endEarly(reason: string): void;
  follow(follower: Follower): void;
  /** The last lines before this one that were not blank, the latest last. */
  recentLines(): string[];
  /** What concerns the whole command. */
  command: Omit<ConsoleFindings, "tools">;
  /** Where it is false, the output may be endless and a format must not remember its tests. */
  keepsPasses: boolean;
  folder?: string;
}

/** A pattern for the start of a line, and what to do with its groups. Returning false leaves the line to later rules. */
export type Rule = [pattern: RegExp, read: (groups: string[], line: string) => unknown];

export interface Format {
  tool: string;
  /**
   * A linter reports every error, where a compiler's first may hide the rest. A launcher names only the step that
   * failed, which fails alike whatever went wrong inside it, so grading does not compare its findings.
   */
  kind: "runner" | "linter" | "compiler" | "launcher";
  /** Starts on one package's output. */
  start(notes: Notes): { rules: Rule[]; finish?(): void };
}

/** The number before a word in a line of totals, as in "2 failed". */
export const countBefore = (word: string, line: string): number =>
  Number(line.match(new RegExp(`(\\d+) (?:${word})`))?.[1] ?? 0);
