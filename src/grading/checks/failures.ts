import { namedFailure } from "../../system/failures.ts";

/** What one run of a check showed, in a form that can be compared with another. */
export interface RunSummary {
  passed: boolean;
  /** The names of what failed, once for each time. Undefined where it failed in a way that names nothing. */
  failures?: string[];
  /** Set where it failed twice, and some failures were not the same. `failures` leaves those out. */
  flaked?: boolean;
  /** How many tests passed, where the runner says. */
  passes?: number;
}

/** Forms that are too loose for a gist of any output, but safe in a check that failed. The groups make the name. */
const FURTHER_FORMS = [
  /^\s*FAIL(?:ED)?:?\s+(?!\()(.+?)(?:\s+\(?[\d.]+ ?m?s\)?)?$/, // Go packages, Automake, scripts
  /^ {2,}\d+\) (.+)$/, // Mocha, RSpec
  /^(\S+?):\d+:\d+: ([A-Z]+\d+\b.+)$/, // flake8
  /^\s+\d+:\d+\s+error\s+(.+)$/, // ESLint
];
const POSITION = /(?:\(\d+,\d+\)|(?::\d+){1,2})$/;

/** Line numbers and times stay out of a name, since they change when nothing else does. */
function failureIn(line: string, previous: string): string | undefined {
  // Make names only the recipe, which fails alike whatever went wrong inside it.
  if (line.length > 1000 || line.includes(": *** ")) return undefined;
  const { name, message } = namedFailure(line, previous) ?? {};
  if (name) return message && POSITION.test(name) ? `${name.replace(POSITION, "")}: ${message}` : name;
  return FURTHER_FORMS.find((form) => form.test(line))
    ?.exec(line)
    ?.slice(1)
    .join(": ")
    .replace(/\s+/g, " ");
}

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
    .flatMap((line, at, lines) => failureIn(line.trimEnd(), lines[at - 1] ?? "") ?? []);
  const counts = [...output.matchAll(PASSES)].map((match) => Number(match.slice(1).find(Boolean)));
  return {
    passed,
    failures: failures.length > 0 || NOTHING_TO_RUN.test(output) ? failures : undefined,
    passes: counts.length > 0 ? counts.reduce((sum, count) => sum + count) : undefined,
  };
}

export const inBoth = (some: string[], others: string[]): string[] => beyond(some, beyond(some, others));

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
