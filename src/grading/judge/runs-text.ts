// Puts into words what agentstate saw when it ran the checks.
import { quoteBlock, quoteInline } from "../../records/quote.ts";
import { plural } from "../../system/text.ts";
import type { Cell, CrossedCheck, Observations } from "../observations.ts";
import type { TestCounts } from "../results/results.ts";

/** How much of each list to give. The prompt has the start of a long list, and the evidence has all of it. */
export interface Limits {
  items: number;
  hunkLength: number;
}

const countRun = ({ passed, failed }: TestCounts): number => passed + failed;

function describeCell(cell: Cell | undefined): string {
  if (!cell) return "not run";
  const outcome = cell.passed ? "passes" : "fails";
  if (!cell.counts) return outcome;
  const { passed, failed, skipped } = cell.counts;
  return `${outcome} (${passed} passed, ${failed} failed, ${skipped} skipped)`;
}

export function limitList(lines: string[], limit: number): string[] {
  if (lines.length <= limit) return lines;
  return [...lines.slice(0, limit), `- and ${lines.length - limit} more`];
}

function listNames(heading: string, names: string[], limits: Limits): string[] {
  if (names.length === 0) return [];
  const lines = names.map((name) => `- ${quoteInline(name, 300)}`);
  return ["", heading, ...limitList(lines, limits.items)];
}

function describeCounts({ testsBefore, start, work }: CrossedCheck): string[] {
  if (!work.counts) return [];
  const before = testsBefore ?? (start?.counts && countRun(start.counts));
  const after = countRun(work.counts);
  if (before === undefined) return [`Tests that ran after the work: ${after}. The number before it is not known.`];
  return [`Tests that ran: ${before} before the work, ${after} after it.`];
}

/** The table that crosses the code with the tests, and the tests behind its cells. */
export function describeCrossedCheck(check: CrossedCheck, limits: Limits): string[] {
  const { command, start, startWithNewTests, workWithOldTests, work, proof, excused } = check;
  const broken = workWithOldTests?.failures.filter((name) => !start?.failures.includes(name)) ?? [];
  return [
    `### ${quoteInline(command, 500)}`,
    ...describeCounts(check),
    "",
    "| | Starting tests | The work's tests |",
    "|---|---|---|",
    `| Starting code | ${describeCell(start)} | ${describeCell(startWithNewTests)} |`,
    `| The work | ${describeCell(workWithOldTests)} | ${describeCell(work)} |`,
    ...(proof.length === 0 ? ["", "Nothing in this check was seen to fail without the work and pass with it."] : []),
    ...listNames("These fail without the work and pass with it:", proof, limits),
    ...listNames("These starting tests fail on the work:", broken, limits),
    ...listNames("These still fail, and were excused because they failed before the work too:", excused, limits),
    "",
  ];
}

export function describeUntested(untested: Observations["untested"], limits: Limits): string[] {
  if (!untested) return [];
  const { hunks, untried } = untested;
  const entries = hunks.map(
    ({ path, line, text }) => `- ${quoteInline(path, 300)}, line ${line}:\n${quoteBlock(text, limits.hunkLength)}`,
  );
  return [
    hunks.length > 0
      ? "The checks still pass when any one of these hunks is undone, so only your reading can vouch for them."
      : "A check noticed each hunk that was undone.",
    ...limitList(entries, limits.items),
    ...(untried > 0 ? [`The time ran out with ${plural(untried, "hunk")} not tried.`] : []),
  ];
}
