// Turns what the console reader found into runs, and says how far each can be trusted.
import { posix } from "node:path";
import type { Finding, ToolOutput } from "../../system/test-output/findings.ts";
import { countTests, type ToolRun } from "./run.ts";

export function toToolRun(output: ToolOutput): ToolRun {
  const { format, folder, findings, totals, endedEarly } = output;
  const describe = ({ name, file, position, details }: Finding) => ({
    name,
    file: file && folder && !file.startsWith(`${folder}/`) ? posix.join(folder, file) : (file ?? folder),
    message: position ? `At ${file}:${position}` : details.join("\n") || undefined,
  });
  const tests = findings.flatMap((found) =>
    found.status === "error" ? [] : { ...describe(found), status: found.status },
  );
  const errors = findings.filter(({ status }) => status === "error").map(describe);
  const listed = countTests(tests);
  const counts = totals?.passed === undefined ? undefined : { ...totals, passed: totals.passed };
  return {
    tool: format.tool,
    folder,
    tests,
    errors,
    counts,
    listsEveryTest: format.kind !== "runner" || (listed.passed === counts?.passed && listed.failed === counts.failed),
    whyIncomplete: output.stopped ?? findMismatch(output, listed.failed, errors.length),
    endedEarly,
  };
}

function findMismatch({ format, totals, errorTotal }: ToolOutput, failed: number, errors: number): string | undefined {
  const { tool, kind } = format;
  if (kind === "compiler") return `The build stopped at an error of ${tool}, which may hide others.`;
  if (kind === "runner" && !totals) return `The output has no totals from ${tool} to check its failures against.`;
  if (totals && totals.failed !== failed)
    return `${tool} counts ${totals.failed} failed, and its output names ${failed}.`;
  if (errorTotal !== undefined && errorTotal !== errors) {
    return `${tool} counts ${errorTotal} errors, and its output names ${errors}.`;
  }
  return undefined;
}
