import type { GradedCriterion, VerdictDetail } from "../records/verdict.ts";
import { changeIn, describeOutcome, describeResult, KIND_WORDS } from "../records/verdict-words.ts";
import { printable } from "../system/text.ts";

const xml = (text: string): string =>
  printable(text)
    .replace(/[\ufffe\uffff]/g, "")
    .replace(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);

/** What was not graded is an error, so that CI stays red. */
function problemElement({ result }: GradedCriterion, verdict: VerdictDetail): string | undefined {
  if (result === "pass") return undefined;
  if (verdict.result === "accepted") return "skipped";
  return result === "fail" ? "failure" : "error";
}

/** A case's name does not depend on its result, since CI follows a case from run to run by its name. */
function testCase(criterion: GradedCriterion, verdict: VerdictDetail): string {
  const name = `${KIND_WORDS[criterion.kind]}: ${changeIn(criterion.text)}`;
  const element = problemElement(criterion, verdict);
  const message = `${describeResult(criterion, verdict.result)}: ${criterion.reason}`;
  const problem = element ? `<${element} message="${xml(message)}"/>` : "";
  return `    <testcase classname="${xml(verdict.task ?? "changes")}" name="${xml(name)}">${problem}</testcase>\n`;
}

function testSuite(verdict: VerdictDetail): string {
  const { task = "changes", title, criteria, findings, notes, model, seconds } = verdict;
  const elements = criteria.map((criterion) => problemElement(criterion, verdict));
  const count = (element: string): number => elements.filter((candidate) => candidate === element).length;
  const counts = `tests="${criteria.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
  const output = [`Result: ${describeOutcome(verdict)}`, ...(model ? [`Model: ${model}`] : []), ...findings, ...notes];
  return [
    `  <testsuite name="${xml(`${task}: ${title}`)}" ${counts} time="${seconds}">\n`,
    ...criteria.map((criterion) => testCase(criterion, verdict)),
    `    <system-out>${xml(output.join("\n"))}</system-out>\n`,
    "  </testsuite>\n",
  ].join("");
}

/** A suite for each verdict, and a case for each criterion. */
export function junitXml(verdicts: VerdictDetail[]): string {
  const suites = verdicts.map(testSuite).join("");
  return `<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="agentstate">\n${suites}</testsuites>\n`;
}
