import { dirname, join } from "node:path";
import { type Checkout, checkoutsAround } from "../project/repository.ts";
import { type Snapshot, uncommitted } from "../project/snapshot.ts";
import { changesBetween, findTree, tryGitIn } from "../project/trees.ts";
import { WAITING_BRANCHES } from "../records/run.ts";
import type { State } from "../records/state.ts";
import { newestVerdictHere, type Verdict } from "../records/verdict.ts";
import { readIfPresent } from "../system/files.ts";
import { tryGit } from "../system/git.ts";

function checkoutNamed({ commonDir }: Checkout, worktree: string | undefined): Checkout | undefined {
  const dotGit = worktree ? readIfPresent(join(commonDir, "worktrees", worktree, "gitdir"))?.trim() : commonDir;
  const [checkout] = dotGit ? checkoutsAround(dirname(dotGit)) : [];
  return checkout?.commonDir === commonDir && checkout.worktree === worktree ? checkout : undefined;
}

/** Whether work that was done at a commit, in a worktree, has not reached this checkout. Grading here would fail it. */
export async function isElsewhere(
  project: Checkout,
  head: string | undefined,
  commit: string | undefined,
  worktree: string | undefined,
): Promise<boolean> {
  if (!commit) return false;
  const other = worktree === project.worktree ? undefined : checkoutNamed(project, worktree);
  if (other && (await uncommitted(other)).length > 0) return true;
  return isOnOtherBranch(project, commit, head);
}

export async function isOnOtherBranch(
  { root: cwd }: Checkout,
  commit: string,
  head: string | undefined,
): Promise<boolean> {
  if (commit === head) return false;
  const { code } = await tryGit(["merge-base", "--is-ancestor", commit, head ?? commit], { cwd });
  // Any code but 0 and 1 means that this clone lacks the commit.
  if (code !== 1) return code !== 0;
  // A commit that no branch holds was amended or rebased, and its work is here under another name.
  return (await tryGit(["for-each-ref", "--count=1", "--contains", commit, "refs/heads"], { cwd })).stdout.length > 0;
}

export type CurrentCode = Pick<Snapshot, "head" | "tree">;

const FILES_TRACED = 20;
const VERDICTS_TRACED = 20;

/** Whether work that was graded before it was committed went to another branch, and never came to this one. */
export async function wasCommittedElsewhere(
  project: Checkout,
  { commit, code }: Verdict,
  { head, tree }: CurrentCode,
): Promise<boolean> {
  if (!commit || !code || !head || !(await findTree(project, code))) return false;
  const graded = [...(await changesBetween(project, commit, code))].filter(([, { after }]) => after.mode !== "000000");
  const changedSince = await changesBetween(project, code, tree);
  if (graded.length === 0 || graded.some(([path]) => !changedSince.has(path))) return false;
  const versions = graded.slice(0, FILES_TRACED).map(([, { after }]) => `--find-object=${after.id}`);
  const isIn = async (...range: string[]): Promise<boolean> =>
    (await tryGitIn(project, ["log", "-1", "--format=%H", ...versions, ...range, "--"])).stdout.length > 0;
  return (await isIn("--branches", "--not", head)) && !(await isIn(`${commit}..${head}`));
}

/** The newest wanted verdict of this checkout whose work did not go to another branch. */
export async function findNewestOnBranch(
  state: State,
  now: CurrentCode,
  isWanted: (verdict: Verdict) => boolean,
): Promise<Verdict | undefined> {
  const elsewhere = new Set<Verdict>();
  while (elsewhere.size < VERDICTS_TRACED) {
    const verdict = newestVerdictHere(state, (candidate) => isWanted(candidate) && !elsewhere.has(candidate));
    if (!verdict || !(await wasCommittedElsewhere(state.project, verdict, now))) return verdict;
    elsewhere.add(verdict);
  }
  return undefined;
}

/** The latest commits, and their trees, that are on some branch and not behind `head`. */
export async function onOtherBranches({ root: cwd }: Checkout, head: string | undefined): Promise<Set<string>> {
  const args = ["rev-list", "--max-count=5000", "--format=%T", "--branches", "--not", head ?? "--branches", "--"];
  return new Set(String((await tryGit(args, { cwd })).stdout).match(/[0-9a-f]{40,}/g));
}

/** The tasks whose commits wait on a branch of the runner's, and are not behind `head`. */
export async function findWaitingTasks({ root: cwd }: Checkout, head: string | undefined): Promise<Set<string>> {
  const format = "--format=%(trailers:key=Task,valueonly)";
  const range = [`--branches=${WAITING_BRANCHES}*`, "--not", head ?? "--branches"];
  const { stdout } = await tryGit(["rev-list", format, ...range, "--"], { cwd });
  return new Set(stdout.toString().split("\n"));
}
