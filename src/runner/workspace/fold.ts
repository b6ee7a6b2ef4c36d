// Turns whatever a worker did with git into one shape: changes in the files, on top of the commit that the task is
// built on. Only commits made in the worktree are folded. Any other that the worker merged stays a parent.
import { join } from "node:path";
import { type Checkout, currentBranch, projectHead } from "../../project/repository.ts";
import { type Snapshot, statInCheckout } from "../../project/snapshot.ts";
import {
  carry,
  changeFiles,
  copyIntoProject,
  gitIn,
  gitInProject,
  treeOf,
  tryGitIn,
  tryGitInProject,
} from "../../project/trees.ts";
import { snapshotOf } from "../../records/snapshot.ts";
import type { State } from "../../records/state.ts";
import { readIfPresent } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";
import { filterIgnored, findUnfinishedOperation, isAncestor } from "./git-state.ts";
import { WORKER_EMAIL, WORKER_IDENTITY } from "./own-refs.ts";
import { branchOf } from "./worktree.ts";

/** A task's work in a worktree. The changes themselves are in the files. */
export interface Draft {
  task: string;
  /** The commit that the work is built on. */
  base: string;
  /** The commits that the worker merged, which become further parents of the task's commit. */
  merged: string[];
  /** What git ignored when the task began. It does not become the task's work because the task rewrites .gitignore. */
  ignored: string[];
  /** The files that the worker took out of git and has it ignore. They are still there, so only the index shows it. */
  untracked?: string[];
  /** The worker's own commit message. */
  message?: string;
}

/** The files with the work in them. */
export const snapshotDraft = (state: State, { ignored }: Draft): Promise<Snapshot> =>
  snapshotOf(state, undefined, ignored);

const MERGE_MESSAGE = "Merged for this task, and not verified yet";

interface Commit {
  parents: string[];
  committer: string;
  author: string;
  authorTime: string;
  message: string;
}

async function readCommits(project: Checkout, revisions: string[]): Promise<Map<string, Commit>> {
  const format = "--format=%H%n%P%n%ce%n%ae%n%at%n%B";
  const log = await gitInProject(project, ["log", "-z", "--no-show-signature", format, ...revisions, "--"]);
  const commits = new Map<string, Commit>();
  for (const entry of nulSeparated(log)) {
    const [id = "", parents = "", committer = "", author = "", authorTime = "", ...lines] = entry.split("\n");
    const message = lines.join("\n").trim();
    commits.set(id, { parents: parents.split(" ").filter(Boolean), committer, author, authorTime, message });
  }
  return commits;
}

interface WorkersHistory {
  /** The commits made in the worktree, the newest first. */
  own: Commit[];
  /** The commit that the first of them was made on. It is unset if that has no parent. */
  start?: string;
  /** The other commits that they descend from directly, where the base does not. */
  merged: string[];
}

async function readWorkersHistory(project: Checkout, head: string, { task, base }: Draft): Promise<WorkersHistory> {
  const commits = await readCommits(project, [head, `^${base}`]);
  // The runner may have been killed between making the task's commit and landing it.
  const isOwn = ({ committer, message }: Commit): boolean =>
    committer === WORKER_EMAIL || message.includes(`\nTask: ${task}\nVerdict: `);
  const own: Commit[] = [];
  const merged: string[] = [];
  const reached = new Set([head]);
  for (const id of reached) {
    const commit = commits.get(id);
    if (!commit) continue;
    if (!isOwn(commit)) {
      merged.push(id);
      continue;
    }
    own.push(commit);
    for (const parent of commit.parents) reached.add(parent);
  }
  let start: string | undefined = head;
  for (let commit = commits.get(head); commit && isOwn(commit); commit = start ? commits.get(start) : undefined) {
    start = commit.parents[0];
  }
  return { own, start, merged };
}

/** Whether the worker's files began from the base's: it built on the base, or amended it. */
async function beganFromBase(project: Checkout, head: string, base: string, own: Commit[]): Promise<boolean> {
  if (await isAncestor(project, base, head)) return true;
  const original = (await readCommits(project, ["-1", base])).get(base);
  const identify = (commit?: Commit): string => `${commit?.parents} ${commit?.author} ${commit?.authorTime}`;
  return own.some((commit) => identify(commit) === identify(original));
}

/** Makes a commit that shows the next session what has been merged, since only a commit can. */
async function commitMerge(project: Checkout, { base, merged }: Draft): Promise<string> {
  let tree = await treeOf(project, base);
  for (const parent of merged) {
    const fork = (await tryGitInProject(project, ["merge-base", base, parent])).stdout.toString().trim();
    const [from, to] = await Promise.all([treeOf(project, fork || undefined), treeOf(project, parent)]);
    tree = (await carry(project, { from, to, onto: tree, markers: true })).tree;
  }
  await copyIntoProject(project, tree);
  const parents = [base, ...merged].flatMap((parent) => ["-p", parent]);
  return gitInProject(project, ["commit-tree", ...parents, "-m", MERGE_MESSAGE, tree], { env: WORKER_IDENTITY });
}

/** Puts HEAD and the index on the seat's branch, at the draft's base and merges. The files stay as they are. */
export async function resetToDraft({ project, seat }: State, draft: Draft): Promise<void> {
  const commit = draft.merged.length > 0 ? await commitMerge(project, draft) : draft.base;
  const branch = branchOf(seat);
  if ((await currentBranch(project)) !== branch) {
    await gitInProject(project, ["update-ref", `refs/heads/${branch}`, commit]);
    await gitInProject(project, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  }
  await gitInProject(project, ["reset", "--quiet", "--no-recurse-submodules", commit, "--"]);
  if (draft.untracked?.length)
    await gitInProject(project, ["update-index", "--force-remove", "-z", "--stdin"], {
      input: `${draft.untracked.join("\0")}\0`,
    });
}

async function findUntracked(project: Checkout, commit: string): Promise<string[]> {
  const args = ["diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=D", commit, "--"];
  const removed = nulSeparated(await gitInProject(project, args));
  return filterIgnored(
    project,
    removed.filter((path) => statInCheckout(project, path)),
  );
}

/**
 * Folds the worker's commits into the draft, unless a merge or the like is unfinished. Doing it twice changes nothing
 * more. Returns whether the worker had left the base, for an older commit or another branch.
 */
export async function foldCommits(state: State, draft: Draft): Promise<{ hadLeftBase: boolean }> {
  const { project } = state;
  if (findUnfinishedOperation(project)) return { hadLeftBase: false };
  const head = await projectHead(project);
  let hadLeftBase = false;
  let builtOn: string | undefined = draft.base;
  draft.merged = [];
  if (head && head !== draft.base) {
    const { own, start, merged } = await readWorkersHistory(project, head, draft);
    hadLeftBase = !(await beganFromBase(project, head, draft.base, own));
    draft.merged = merged.filter((commit) => !hadLeftBase || commit !== start);
    const written = own.filter(({ author, message }) => author === WORKER_EMAIL && message !== MERGE_MESSAGE);
    if (written.length > 0) draft.message = written.map(({ message }) => message).join("\n\n");
    if (hadLeftBase) builtOn = start;
  }
  draft.untracked = builtOn ? await findUntracked(project, builtOn) : [];
  // Taken as they are, these files would undo the commits that the worker left behind.
  if (hadLeftBase) await carryFiles(state, draft, builtOn, draft.base);
  await resetToDraft(state, draft);
  return { hadLeftBase };
}

/** Puts the changes that the files have over one commit on top of another. Returns the files in conflict. */
async function carryFiles(state: State, draft: Draft, oldBase: string | undefined, newBase: string): Promise<string[]> {
  const { project } = state;
  const [now, from, onto] = await Promise.all([
    snapshotDraft(state, draft),
    treeOf(project, oldBase),
    treeOf(project, newBase),
  ]);
  const { tree, conflicts } = await carry(project, { from, to: now.tree, onto, markers: true });
  await changeFiles(project, now.tree, tree);
  return conflicts;
}

/** Puts the draft on top of what has landed meanwhile. Conflicts are left in the files for the worker, and returned. */
export async function catchUp(state: State, draft: Draft, tip: string): Promise<string[]> {
  if (tip === draft.base) return [];
  const { project } = state;
  let oldBase = draft.base;
  const stillToMerge: string[] = [];
  for (const commit of draft.merged) {
    if (!(await isAncestor(project, commit, tip))) stillToMerge.push(commit);
    else if (await isAncestor(project, oldBase, commit)) oldBase = commit;
  }
  // The files go first: if this is killed halfway, doing it again gives the same result.
  const conflicts = await carryFiles(state, draft, oldBase, tip);
  draft.base = tip;
  draft.merged = stillToMerge;
  await resetToDraft(state, draft);
  return conflicts;
}

/** Ends an unfinished merge, rebase or the like, and keeps the files. Commits that it had not reached get a branch. */
export async function abandonOperation(state: State, draft: Draft): Promise<void> {
  const { project } = state;
  const operation = findUnfinishedOperation(project);
  if (!operation) return;
  const merging = readIfPresent(join(project.gitDir, "MERGE_HEAD"))?.match(/\w+/g) ?? [];
  if (operation === "rebase") {
    const tip = await gitInProject(project, ["rev-parse", `refs/heads/${branchOf(state.seat)}`]);
    await gitInProject(project, ["update-ref", `refs/heads/before-rebase-${tip.slice(0, 12)}`, tip]);
  }
  for (const command of ["rebase", "am", "cherry-pick", "merge"]) await tryGitInProject(project, [command, "--quit"]);
  await foldCommits(state, draft);
  draft.merged = [...new Set([...draft.merged, ...merging])];
}

/** The files to which the work adds conflict markers. As for git, the attribute `conflict-marker-size` exempts a file. */
export async function findConflictMarkers(project: Checkout, base: string, tree: string): Promise<string[]> {
  const compare = ["--literal-pathspecs", "diff-tree", "-r", "--no-renames", base, tree];
  const suspects = nulSeparated(await gitIn(project, [...compare, "-z", "--name-only", "-G^<{7}( |$)"]));
  const paths: string[] = [];
  for (const path of suspects) {
    const { stdout } = await tryGitIn(project, [...compare, "--check", "--", path]);
    if (stdout.includes("leftover conflict marker")) paths.push(path);
  }
  return paths;
}
