import { realpathSync } from "node:fs";
import { join } from "node:path";
import { condenseMessage } from "../../system/test-output/message.ts";
import { readConsole } from "../../system/test-output/reader.ts";
import { oneLine } from "../../system/text.ts";
import { combineResults, type Ending } from "./combine.ts";
import { installProbes } from "./install-probes.ts";
import { BUILD_TOOL_REPORTS, markTime, readJunitFiles } from "./junit-files.ts";
import { readReports } from "./reports.ts";
import type { RunError, TestResults } from "./results.ts";

export interface ReportingOptions {
  command: string;
  /** The folder in which the command runs. */
  checkout: string;
  /** An empty folder outside the checkout, for this run alone. */
  scratch: string;
  env: NodeJS.ProcessEnv;
  /** A path or glob, from the checkout's root, of the JUnit XML that the command writes. */
  junit?: string;
  /** Removes secrets from what the reports say. */
  scrub?: (text: string) => string;
}

export interface Reporting {
  /** The variables to run the command with, which make test runners write their reports. */
  env: NodeJS.ProcessEnv;
  read(outcome: Ending & { output: string }): TestResults;
}

/** Prepares one run of a check so that its results can be read afterwards. */
export function startReporting(options: ReportingOptions): Reporting {
  const { command, checkout, scratch, env, junit } = options;
  const reports = join(scratch, "reports");
  const variables = installProbes({ command, checkout, scratch, env: { ...process.env, ...env } }, reports);
  const started = markTime(scratch);

  function read(outcome: Ending & { output: string }): TestResults {
    const usesBuildTool = /\b(?:mvnw?|gradlew?)\b/.test(command) || /\bBUILD (?:SUCCESS|FAIL)/.test(outcome.output);
    const pattern = junit ?? (usesBuildTool ? BUILD_TOOL_REPORTS : undefined);
    const written = pattern ? readJunitFiles(checkout, pattern, started) : [];
    const probed = readReports(reports);
    // The file that a check names may repeat what a probe reported, but says nothing of how the runner ended.
    const runs =
      junit && written.length > 0
        ? [...written, ...probed.map((run) => ({ ...run, tests: [], errors: [], counts: undefined }))]
        : [...written, ...probed];
    const results = combineResults(runs, readConsole(outcome.output), outcome);
    if (junit && written.length === 0) {
      results.whyIncomplete = `It did not write ${junit}.`;
      if (outcome.passed && !results.counts) results.ranNothing ??= results.whyIncomplete;
    }
    return cleanResults(results, options);
  }

  return { env: { ...env, ...variables }, read };
}

/** Takes out what differs between checkouts, and what must not be stored or reach a terminal. */
function cleanResults(results: TestResults, { checkout, scrub = (text) => text }: ReportingOptions): TestResults {
  const roots = [realpathSync(checkout), checkout].flatMap((root) => [`file://${root}/`, `${root}/`]);
  const clean = (text: string): string => scrub(roots.reduce((rest, root) => rest.replaceAll(root, ""), text));
  const cleanLine = (text: string | undefined): string | undefined => text && oneLine(clean(text));
  const cleanFailure = ({ name, file, message }: RunError): RunError => ({
    name: cleanLine(name) ?? "",
    ...(file && { file: cleanLine(file) }),
    ...(message && { message: condenseMessage(clean(message)).join("\n") }),
  });
  return {
    ...results,
    tests: results.tests.map((test) => ({ ...cleanFailure(test), status: test.status })),
    errors: results.errors.map(cleanFailure),
    whyIncomplete: cleanLine(results.whyIncomplete),
    endedEarly: cleanLine(results.endedEarly),
    ranNothing: cleanLine(results.ranNothing),
  };
}
