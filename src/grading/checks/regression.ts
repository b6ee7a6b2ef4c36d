// Checks a verified task again, and finds what broke it.
import { findTree, tryGitIn } from "../../project/trees.ts";
import type { VerdictDetail } from "../../records/verdict.ts";
import { CannotRun, unlessCannotRun } from "../checkout/shell.ts";
import type { CheckRun } from "../checkout/workbench.ts";
import type { Evaluation } from "../evaluation.ts";
import { failuresIn, isTest, subtract } from "./compare.ts";
import { type CheckGrade, gradeChecks } from "./grade-checks.ts";
import type { PlannedCheck } from "./plan.ts";
import { runCheck } from "./runs.ts";

export async function checkAgain(
  evaluation: Evaluation,
  checks: PlannedCheck[],
  previous: VerdictDetail,
): Promise<CheckGrade[]> {
  const start = previous.code && (await findTree(evaluation.state.project, previous.code));
  const grades = await gradeChecks(evaluation, checks, { start, changedPaths: [], retriesAll: true });
  for (const grade of grades.filter(({ result }) => result === "fail")) {
    const { check, run } = grade;
    const canCompare = start && !check.isOnce && run?.results.listsEveryTest;
    const verified =
      grade.startRun ??
      (canCompare
        ? await runCheck(evaluation, start, check, { why: "as it was verified" }).catch(unlessCannotRun)
        : undefined);
    if (run && isSound(run, verified)) {
      grade.result = "pass";
      grade.reason = "Its tests still pass. Those that fail were added since, by other work.";
      grade.finding = undefined;
      continue;
    }
    const cause = check.isOnce ? "" : ` ${await whatBroke(evaluation, check, previous, verified)}`;
    grade.finding = `Regression since ${previous.id}.${cause} ${grade.finding}`;
    grade.reason += cause;
  }
  return grades;
}

/** Whether a run still has all that the verified run had. Tests that were added since are other work's to make pass. */
function isSound({ passed, results }: CheckRun, verified: CheckRun | undefined): boolean {
  if (passed) return true;
  if (!verified || results.whyIncomplete || results.ranNothing) return false;
  const before = verified.results;
  const newFailures = subtract(failuresIn(results), failuresIn(before));
  if (newFailures.length === 0) return true;
  if (!before.listsEveryTest || !newFailures.some(isTest)) return false;
  const [passedBefore = [], passingNow = []] = [before, results].map(({ tests }) =>
    tests.filter(({ status }) => status === "passed"),
  );
  return newFailures.every(isTest) && subtract(passedBefore, passingNow).length === 0;
}

/** The commits since the verdict, oldest first. Where it graded uncommitted work, they begin with that work's commit. */
async function commitsSince(
  { state: { project }, head }: Evaluation,
  { commit, code, files }: VerdictDetail,
): Promise<{ tree: string; name: string }[]> {
  if (!head) return [];
  const read = async (paths: string[]): Promise<string[]> => {
    const args = [
      "--literal-pathspecs",
      "log",
      "--first-parent",
      "--reverse",
      "--no-show-signature",
      "--format=%T %h (%s)",
    ];
    const { stdout } = await tryGitIn(project, [...args, commit ? `${commit}..${head}` : head, "--", ...paths]);
    return String(stdout).split("\n").filter(Boolean);
  };
  let lines = await read([]);
  if (commit && (await findTree(project, commit)) !== code) {
    const [first] = await read(files.slice(0, 100));
    lines = first ? lines.slice(lines.indexOf(first)) : [];
  }
  return lines.map((line) => ({ tree: line.slice(0, line.indexOf(" ")), name: line.slice(line.indexOf(" ") + 1) }));
}

/** Halves the commits since the verdict until it has the one that broke the check. */
async function whatBroke(
  evaluation: Evaluation,
  check: PlannedCheck,
  previous: VerdictDetail,
  verified: CheckRun | undefined,
): Promise<string> {
  const commits = await commitsSince(evaluation, previous);
  // The working tree comes after the last commit, and is known to fail.
  let low = 0;
  let high = commits.length;
  try {
    while (low < high) {
      const middle = high === commits.length ? high - 1 : (low + high) >> 1;
      const { tree, name } = commits[middle] as (typeof commits)[number];
      if (isSound(await runCheck(evaluation, tree, check, { why: `at ${name}` }), verified)) low = middle + 1;
      else high = middle;
    }
  } catch (error) {
    if (!(error instanceof CannotRun)) throw error;
    return `It broke at or after commit ${commits[low]?.name}; set-up fails on the commits that would tell more.`;
  }
  if (commits[low]) return `It was broken by commit ${commits[low]?.name}.`;
  return "No commit broke it: look at the uncommitted changes, or at what changed outside the code.";
}
