// Questions about a checkout's history, and about what git has under way in it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, checkoutsAround, currentBranch } from "../../project/repository.ts";
import { tryGitInProject } from "../../project/trees.ts";
import { readIfPresent } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";

const OPERATIONS = {
  MERGE_HEAD: "merge",
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick",
};

/** The git command that has been begun in the checkout and not finished, if there is one. */
export function findUnfinishedOperation({ gitDir }: Checkout): string | undefined {
  return Object.entries(OPERATIONS).find(([file]) => existsSync(join(gitDir, file)))?.[1];
}

/** The checked-out branch, also while a rebase has detached HEAD from it. */
export async function findBranchInUse(checkout: Checkout): Promise<string | undefined> {
  for (const folder of ["rebase-merge", "rebase-apply"]) {
    const branch = readIfPresent(join(checkout.gitDir, folder, "head-name"))?.match(/^refs\/heads\/(.+)/)?.[1];
    if (branch) return branch;
  }
  return currentBranch(checkout);
}

export async function isAncestor(checkout: Checkout, ancestor: string, commit: string): Promise<boolean> {
  if (ancestor === commit) return true;
  return (await tryGitInProject(checkout, ["merge-base", "--is-ancestor", ancestor, commit])).code === 0;
}

/** The checkout whose root is this folder, as opposed to one that merely holds it. */
export const checkoutAt = (folder: string): Checkout | undefined =>
  [...checkoutsAround(folder)].find(({ root, gitDir }) => root === folder && existsSync(gitDir));

/** Those of the paths that git ignores, whether or not they exist. A tracked file is never ignored. */
export async function filterIgnored(checkout: Checkout, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  // The leading folder keeps git from reading a name that begins with a colon as a pattern.
  const input = paths.map((path) => `./${path}\0`).join("");
  const { stdout } = await tryGitInProject(checkout, ["check-ignore", "-z", "--stdin"], { input });
  return nulSeparated(stdout.toString()).map((path) => path.slice("./".length));
}
