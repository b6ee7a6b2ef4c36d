// Decides what a check showed, from its reports, its console and the way that it ended.
import type { ConsoleFindings } from "../../system/test-output/findings.ts";
import { toToolRun } from "./console-runs.ts";
import type { TestCounts, TestResults } from "./results.ts";
import { countTests, hasFailure, type ToolRun } from "./run.ts";

export interface Ending {
  passed: boolean;
  timedOut: boolean;
}

/** The console forms that a runner with a report may also have printed. */
const ALSO_PRINTS: Record<string, string[]> = { "node:test": ["TAP"], AVA: ["TAP"], Mocha: ["TAP"], Vitest: ["TAP"] };

export function combineResults(reported: ToolRun[], printed: ConsoleFindings, ending: Ending): TestResults {
  const { runs, doubt } = addConsoleRuns(reported, printed, ending);
  const tests = runs.flatMap((run) => run.tests);
  const errors = runs.flatMap((run) => run.errors);
  const counts = sumCounts(runs);
  const endedEarly = runs.find((run) => run.endedEarly)?.endedEarly;
  const isExplained = hasFailure({ tests, errors });
  const ranNothing = isExplained || endedEarly || ending.timedOut ? undefined : findNothingRan(runs, printed, ending);

  const reasons = [
    ending.timedOut ? "It ran out of time." : undefined,
    endedEarly,
    ...runs.map((run) => run.whyIncomplete),
    doubt,
    ending.passed ? undefined : printed.stopped,
    ending.passed || ranNothing ? undefined : findUnexplainedFolder(runs, printed),
    ending.passed || isExplained || ranNothing ? undefined : "It failed without naming a failure.",
  ];
  return {
    tools: [...new Set(runs.map((run) => run.tool))],
    tests,
    errors,
    listsEveryTest: counts !== undefined && runs.every((run) => run.listsEveryTest),
    counts,
    whyIncomplete: reasons.find(Boolean),
    endedEarly,
    ranNothing,
  };
}

/** A report stands for its own runner. The console adds the tools that wrote none. */
function addConsoleRuns(
  reported: ToolRun[],
  printed: ConsoleFindings,
  { passed }: Ending,
): { runs: ToolRun[]; doubt?: string } {
  const reportedTools = new Set(reported.flatMap(({ tool }) => [tool, ...(ALSO_PRINTS[tool] ?? [])]));
  const hasJunit = reportedTools.has("JUnit XML");
  const runs = [...reported];
  let doubt: string | undefined;
  for (const output of printed.tools) {
    const { tool, kind } = output.format;
    if (kind === "launcher") continue;
    const run = toToolRun(output);
    if (reportedTools.has(tool) || (hasJunit && kind === "runner")) {
      // A JUnit file does not say whether its runner reached the end.
      if (hasJunit && !passed) doubt ??= output.stopped ?? output.endedEarly;
      if (!passed && hasUnreportedFailures(run, reported)) doubt ??= `Not every run of ${tool} wrote a report.`;
    } else if (kind === "runner" && (output.totals || output.endedEarly)) {
      // Beside a report, failures in a check that passed are what its tests printed.
      if (reported.length === 0 || !passed || !(hasFailure(run) || run.endedEarly)) runs.push(run);
    } else if (!passed && (kind === "linter" || !reported.some(hasFailure))) {
      runs.push(run);
    }
  }
  // Forms that any script may print count only where nothing better explains the failure.
  const isExplained = runs.some((run) => run.tool !== "script" && hasFailure(run));
  return { runs: isExplained ? runs.filter((run) => run.tool !== "script") : runs, doubt };
}

/** Catches a second run that its probe did not reach, as in a package that clears its environment. */
function hasUnreportedFailures(printed: ToolRun, reported: ToolRun[]): boolean {
  // Go names a test whose subtest failed, and node:test counts one, where their reports do neither.
  if (printed.tool === "Go") return false;
  const named = countTests(printed.tests).failed;
  const counted = printed.tool === "node:test" ? 0 : (printed.counts?.failed ?? 0);
  const failures = reported.reduce((sum, run) => sum + (run.counts?.failed ?? 0) + run.errors.length, 0);
  return Math.max(named, counted) > failures;
}

function sumCounts(runs: ToolRun[]): TestCounts | undefined {
  const all = runs.flatMap((run) => run.counts ?? []);
  if (all.length === 0) return undefined;
  const sum = (status: keyof TestCounts): number => all.reduce((total, counts) => total + counts[status], 0);
  return { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped") };
}

function findNothingRan(runs: ToolRun[], printed: ConsoleFindings, { passed }: Ending): string | undefined {
  const counts = sumCounts(runs);
  const mayHaveRun = runs.some((run) => !run.counts && !run.listsEveryTest);
  if (mayHaveRun || (counts && counts.passed + counts.failed > 0)) return undefined;
  if (counts?.skipped) return "Every test was skipped.";
  if (counts) return `${runs.find((run) => run.counts)?.tool} found no tests.`;
  // A check that passed got past any script that was missing.
  return passed ? printed.foundNoTests : (printed.foundNoTests ?? printed.missingScript);
}

/** In a workspace, one package's known failure must not stand for another that failed without naming any. */
function findUnexplainedFolder(
  runs: ToolRun[],
  { failedFolders, failedPackages = 0 }: ConsoleFindings,
): string | undefined {
  const places = runs
    .filter(hasFailure)
    .flatMap((run) => [run.folder, ...[...run.errors, ...run.tests.filter(isFailed)].map(({ file }) => file)]);
  // pnpm cuts the start of a long path.
  const isExplained = (folder: string): boolean =>
    places.some((place) => `/${place}/`.includes(`/${folder.replace(/^\.\.\.\//, "")}/`));
  const folder = failedFolders.find((failed) => !isExplained(failed));
  if (folder) return `${folder} failed without naming a failure.`;
  const named = new Set(runs.filter(hasFailure).map((run) => run.folder)).size;
  return named < failedPackages ? `${failedPackages} packages failed, and only ${named} named a failure.` : undefined;
}

const isFailed = ({ status }: { status: string }): boolean => status === "failed";
