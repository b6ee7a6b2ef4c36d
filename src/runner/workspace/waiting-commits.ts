// Which commits of a waiting branch are the runner's, and making them again on a newer tip. The rest of that branch is
// the person's history as it once was, which they may since have amended, rebased or dropped.
import { join } from "node:path";
import { storeFolder } from "../../project/private-store.ts";
import type { Checkout } from "../../project/repository.ts";
import { carry, copyIntoProject, gitInProject, treeOf } from "../../project/trees.ts";
import { readCache, replaceFile } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";
import { checksum } from "../../system/ids.ts";
import { commitTree } from "./commit.ts";

export interface WaitingCommit {
  id: string;
  parent: string;
  /** Its further parents, if it is a merge. */
  merged: string[];
  message: string;
  task?: string;
}

const basesFile = (home: Checkout, branch: string): string => join(storeFolder(home), "waiting", checksum(branch));

/** The person's commits that a waiting branch has been built on. */
export const readBases = (home: Checkout, branch: string): string[] =>
  readCache<string[]>(basesFile(home, branch)) ?? [];

export const saveBases = (home: Checkout, branch: string, bases: string[]): void =>
  replaceFile(basesFile(home, branch), JSON.stringify(bases), { durable: true });

/** The commits that wait on a branch and that `tip` lacks, the oldest first. */
export async function listWaitingCommits(home: Checkout, branch: string, tip: string): Promise<WaitingCommit[]> {
  const options = [
    "-z",
    "--reverse",
    "--first-parent",
    "--ignore-missing",
    "--no-show-signature",
    "--format=%H %P%n%B",
  ];
  const range = [`refs/heads/${branch}`, "--not", tip, ...readBases(home, branch)];
  return nulSeparated(await gitInProject(home, ["log", ...options, ...range, "--"])).map((entry) => {
    const [ids = "", ...lines] = entry.split("\n");
    const [id = "", parent = "", ...merged] = ids.split(" ");
    const message = lines.join("\n");
    const task = [...message.matchAll(/^Task: (.+)\nVerdict: /gm)].at(-1)?.[1];
    return { id, parent, merged, message, task };
  });
}

/** Makes the commits again on `tip`, on no branch. One whose changes are already there is left out. */
export async function replayCommits(
  home: Checkout,
  commits: WaitingCommit[],
  tip: string,
): Promise<{ head: string } | { conflicts: string[] }> {
  let head = tip;
  for (const { id, parent, merged, message } of commits) {
    const [from, to, onto] = await Promise.all([treeOf(home, parent), treeOf(home, id), treeOf(home, head)]);
    const { tree, conflicts } = await carry(home, { from, to, onto });
    if (conflicts.length > 0) return { conflicts };
    if (tree === onto && merged.length === 0) continue;
    await copyIntoProject(home, tree);
    head = await commitTree(home, { tree, parents: [head, ...merged], message });
  }
  return { head };
}
