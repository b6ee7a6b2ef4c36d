import { tryGit } from "../../system/git.ts";
import { CannotRun } from "../checkout/shell.ts";
import type { Check } from "../checkout/workbench.ts";
import type { Evaluation } from "../evaluation.ts";

/** What broke a check that passed at the commit `good`, found by halving the commits since. */
export async function whatBroke(evaluation: Evaluation, check: Check, good: string | undefined): Promise<string> {
  const { state, bench, head } = evaluation;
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
      if ((await bench.run(tree, check, { why: `at ${name}` })).passed) low = middle + 1;
      else high = middle;
    }
  } catch (error) {
    if (!(error instanceof CannotRun)) throw error;
    return `It broke at or after commit ${commits[low]?.name}; set-up fails on the commits that would tell more.`;
  }
  if (commits[low]) return `It was broken by commit ${commits[low]?.name}.`;
  return "No commit broke it: look at the uncommitted changes, or at what changed outside the code.";
}
