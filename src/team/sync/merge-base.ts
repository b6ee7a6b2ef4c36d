// A commit and its shared copy can each be merged on two machines, which leaves two newest common ancestors. Either one
// alone lacks changes that both sides have, and those would look like conflicts.
import { rmSync } from "node:fs";
import { join } from "node:path";
import type { State } from "../../records/state.ts";
import { historyArgs, historyGit } from "../../store/history.ts";
import { askGit } from "../../system/git.ts";
import { EMPTY_TREE, incomingDifferences } from "./inspect.ts";

const IDENTITY = {
  GIT_AUTHOR_NAME: "agentstate",
  GIT_AUTHOR_EMAIL: "agentstate@localhost",
  GIT_COMMITTER_NAME: "agentstate",
  GIT_COMMITTER_EMAIL: "agentstate@localhost",
};

/** The commit that a merge compares both sides with. Several ancestors are merged into one, which no ref will hold. */
export async function findMergeBase(state: State, ours: string, theirs: string): Promise<string | undefined> {
  const listed = await askGit(historyArgs(state, ["merge-base", "--all", ours, theirs]), { cwd: state.folder });
  const [newest, ...others] = listed.split("\n").filter(Boolean);
  if (!newest) return undefined;
  let base = newest;
  for (const other of others) base = await combineAncestors(state, base, other);
  return base;
}

/** Where both changed a file, the newer one's version stands. */
async function combineAncestors(state: State, newer: string, older: string): Promise<string> {
  const root = (await findMergeBase(state, newer, older)) ?? EMPTY_TREE;
  const inNewer = await incomingDifferences(state, root, newer);
  const inOlder = await incomingDifferences(state, root, older);
  const entries = [...inOlder]
    .filter(([path]) => !inNewer.has(path))
    .map(([path, { mode, after }]) => (after ? `${mode} ${after}\t${path}\0` : `0 ${"0".repeat(40)}\t${path}\0`));
  const index = join(state.history, `merge-base-index-${process.pid}`);
  const env = { ...IDENTITY, GIT_INDEX_FILE: index };
  try {
    await historyGit(state, ["read-tree", newer], { env });
    await historyGit(state, ["update-index", "--replace", "-z", "--index-info"], { env, input: entries.join("") });
    const tree = await historyGit(state, ["write-tree"], { env });
    const args = ["commit-tree", "--no-gpg-sign", "-p", newer, "-p", older, "-m", "Merge the common ancestors", tree];
    return await historyGit(state, args, { env });
  } finally {
    rmSync(index, { force: true });
  }
}
