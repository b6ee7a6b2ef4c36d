// Reads what the probes wrote: a file of JSON lines for each run of a test runner.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../system/files.ts";
import { jsonLines } from "../../system/text.ts";
import type { RunError, TestResult } from "./results.ts";
import { countTests, type ToolRun } from "./run.ts";

type ReportEvent =
  | { type: "start"; tool: string; folder: string; file?: string }
  | ({ type: "test" } & TestResult)
  | ({ type: "error" } & RunError)
  | { type: "stopped" | "cut"; reason: string }
  | { type: "end" };

export function readReports(folder: string): ToolRun[] {
  const names = ifPresent(() => readdirSync(folder)) ?? [];
  return names.sort().flatMap((name) => readReport(jsonLines(readFileSync(join(folder, name), "utf8"))) ?? []);
}

function readReport([start, ...events]: ReportEvent[]): ToolRun | undefined {
  if (start?.type !== "start") return undefined;
  const run: ToolRun = { tool: start.tool, folder: start.folder, tests: [], errors: [], listsEveryTest: true };
  for (const event of events) {
    if (event.type === "test") run.tests.push(event);
    else if (event.type === "error") run.errors.push(event);
    else if (event.type === "stopped") run.whyIncomplete ??= event.reason;
    else if (event.type === "cut") run.endedEarly ??= event.reason;
  }
  if (!events.some((event) => event.type === "end")) {
    run.endedEarly ??= `${start.file ?? start.tool} exited before its tests had ended.`;
  }
  return { ...run, counts: countTests(run.tests) };
}
