import type { GradedCriterion, VerdictDetail } from "../records/verdict.ts";
import { KIND_WORDS } from "../records/verdict-report.ts";
import { printable } from "../system/text.ts";

const xml = (text: string): string =>
  printable(text)
    .replace(/[\ufffe\uffff]/g, "")
    .replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);

/** A suite for each verdict and a case for each criterion. What was not graded is an error, so that CI stays red. */
export function junitXml(verdicts: VerdictDetail[]): string {
  const suites = verdicts.map(({ task = "changes", title, criteria, findings, notes, seconds, result }) => {
    const problemOf = (criterion: GradedCriterion): string | undefined => {
      if (criterion.result === "pass") return undefined;
      return result === "accepted" ? "skipped" : criterion.result === "fail" ? "failure" : "error";
    };
    const count = (problem: string): number => criteria.filter((criterion) => problemOf(criterion) === problem).length;
    const cases = criteria.map((criterion) => {
      const problem = problemOf(criterion);
      const name = xml(`${KIND_WORDS[criterion.kind]}: ${criterion.text}`);
      const inner = problem ? `<${problem} message="${xml(criterion.reason)}"/>` : "";
      return `    <testcase classname="${xml(task)}" name="${name}">${inner}</testcase>\n`;
    });
    const counts = `tests="${cases.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
    const output = `    <system-out>${xml([...findings, ...notes].join("\n"))}</system-out>\n`;
    return `  <testsuite name="${xml(`${task}: ${title}`)}" ${counts} time="${seconds}">\n${cases.join("")}${output}  </testsuite>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="agentstate">\n${suites.join("")}</testsuites>\n`;
}
