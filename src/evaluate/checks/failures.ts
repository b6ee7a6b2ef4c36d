/** What one run of a check showed, in a form that can be compared with another. */
export interface RunSummary {
  passed: boolean;
  /** The names of what failed, once for each time. Undefined where it failed in a way that names nothing. */
  failures?: string[];
  /** How many tests passed, where the runner says. */
  passes?: number;
}

/** The groups make the name. Line numbers and times stay out, since they change when nothing else does. */
const FAILURE_LINES = [
  /^\s*not ok\b[ \d]*-? ?(?!.*# TODO)(.+?)(?: # .*)?$/i, // TAP, node:test, bats
  /^\s*[✖✕✗×●] (?!failing tests:|Console$|\d+ problems?)(.+?)(?: \(?[\d.]+ ?m?s\)?)?$/, // node:test, Jest, Vitest
  /^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - .*)?$/, // pytest
  /^(?:FAIL|ERROR): (\w+ \(.+)$/, // unittest
  /^test (.+?)(?: \(line \d+\))? \.\.\. FAILED$/, // Cargo
  /^\s*--- FAIL: (\S+)/, // Go
  /^\s*FAIL(?:ED)?:?\s+(?!\()(.+?)(?:\s+\(?[\d.]+ ?m?s\)?)?$/, // Vitest, Jest, Go packages, Automake, scripts
  /^ {2,}\d+\) (.+)$/, // Mocha, RSpec
  /^(\S+?)\(\d+,\d+\): (error TS\d+: .+)$/, // tsc
  /^(\S+?):\d+(?::\d+)?: ((?:error|[A-Z]+\d+)\b.+)$/, // compilers, mypy, flake8
  /^\s+\d+:\d+\s+error\s+(.+)$/, // ESLint
];

const PASSES = /^(?:#|ℹ) pass (\d+)$|\b(\d+) pass(?:ed|ing)\b|^Ran (\d+) tests? in/gm;

/** A project that has no tests yet has no failures either. */
const NOTHING_TO_RUN =
  /Missing script|no test specified|No rule to make target|No tests? (?:files )?found|no tests ran|NO TESTS RAN|Could not read package\.json/;

export function summarise({
  passed,
  timedOut,
  output,
}: {
  passed: boolean;
  timedOut: boolean;
  output: string;
}): RunSummary {
  if (passed) return { passed, failures: [] };
  if (timedOut) return { passed };
  const failures = output
    .split("\n")
    .filter((line) => line.length < 1000)
    .flatMap((line) => {
      const match = FAILURE_LINES.find((pattern) => pattern.test(line))?.exec(line);
      return match ? match.slice(1).join(": ").replace(/\s+/g, " ").trim() : [];
    });
  const counts = [...output.matchAll(PASSES)].map((match) => Number(match.slice(1).find(Boolean)));
  return {
    passed,
    failures: failures.length > 0 || NOTHING_TO_RUN.test(output) ? failures : undefined,
    passes: counts.length > 0 ? counts.reduce((sum, count) => sum + count) : undefined,
  };
}

/** What `some` has beyond `others`. Two tests can share a name, so each counts once. */
export function beyond(some: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const name of others) counts.set(name, (counts.get(name) ?? 0) + 1);
  return some.filter((name) => {
    const left = counts.get(name) ?? 0;
    counts.set(name, left - 1);
    return left <= 0;
  });
}
