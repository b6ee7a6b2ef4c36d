import { tryGit } from "../../system/git.ts";
import { CannotRun } from "../checkout/shell.ts";
import type { CheckRun } from "../checkout/workbench.ts";
import type { Evaluation } from "../evaluation.ts";
import { failuresIn, subtract } from "./compare.ts";
import type { CheckGrade } from "./grade-checks.ts";
import { runCheck } from "./runs.ts";

/** What broke a check that passed at the commit `good`, found by halving the commits since. */
export async function whatBroke(
  evaluation: Evaluation,
  { check, startRun }: CheckGrade,
  good: string | undefined,
): Promise<string> {
  const { state, head } = evaluation;
  const known = startRun ? failuresIn(startRun.results) : [];
  const isSound = ({ passed, results }: CheckRun): boolean =>
    passed || (known.length > 0 && !results.whyIncomplete && subtract(failuresIn(results), known).length === 0);
  const args = ["log", "--first-parent", "--reverse", "--no-show-signature", "--format=%T %h (%s)"];
  const log = head && (await tryGit([...args, good ? `${good}..${head}` : head, "--"], { cwd: state.project.root }));
  const commits = [...String(log ? log.stdout : "").matchAll(/^(\w+) (.*)$/gm)].map(([, tree = "", name]) => ({
    tree,
    name,
  }));
  // The working tree comes after the last commit, and is known to fail.
  let [low, high] = [0, commits.length];
  try {
    while (low < high) {
      const middle = high === commits.length ? high - 1 : (low + high) >> 1;
      const { tree, name } = commits[middle] as (typeof commits)[number];
      if (isSound(await runCheck(evaluation, tree, check, { why: `at ${name}` }))) low = middle + 1;
      else high = middle;
    }
  } catch (error) {
    if (!(error instanceof CannotRun)) throw error;
    return `It broke at or after commit ${commits[low]?.name}; set-up fails on the commits that would tell more.`;
  }
  if (commits[low]) return `It was broken by commit ${commits[low]?.name}.`;
  return "No commit broke it: look at the uncommitted changes, or at what changed outside the code.";
}
