// Tells a task's work from everything else in a checkout. The work is what changed since the task's baseline.
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { projectHead } from "../../project/repository.ts";
import { ignoredPaths, keepSnapshot, type Snapshot } from "../../project/snapshot.ts";
import {
  carry,
  changeFiles,
  changeIndex,
  changesBetween,
  gitIn,
  gitInProject,
  treeOf,
  withIndexCopy,
} from "../../project/trees.ts";
import { snapshotOf } from "../../records/snapshot.ts";
import type { State } from "../../records/state.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";

/** The checkout without the task's work, as trees. Where `files` and `staged` differ from `committed`, that is the person's. */
export interface Baseline {
  head?: string;
  committed: string;
  files: string;
  staged: string;
  /** The person's changed files that no tree holds, such as secrets. */
  untouchable: string[];
  /** What git ignored. It does not become the task's work because the task rewrites .gitignore. */
  ignored: string[];
}

/** The files with the work in them. */
export const workSnapshot = (state: State, { ignored }: Baseline): Promise<Snapshot> =>
  snapshotOf(state, undefined, ignored);

/** Marks a worker's commits, which stay on the branch only until its session ends. */
const WORKER_EMAIL = "worker@agentstate.invalid";
export const WORKER_IDENTITY: NodeJS.ProcessEnv = {
  GIT_AUTHOR_NAME: "agentstate worker",
  GIT_AUTHOR_EMAIL: WORKER_EMAIL,
  GIT_COMMITTER_NAME: "agentstate worker",
  GIT_COMMITTER_EMAIL: WORKER_EMAIL,
};

const UNFINISHED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

export function refuseUnfinishedGit({ project }: State): void {
  if (!UNFINISHED.some((name) => existsSync(join(project.gitDir, name)))) return;
  throw new UserError(
    "git-unfinished",
    `A merge or rebase is under way in ${project.root}.`,
    "Finish or abort it (see `git status`), then run again.",
  );
}

/**
 * The baseline as things stand. `earlier` is work that the run left in the files, which is not the person's; all that
 * changed since is.
 */
export async function takeBaseline(state: State, earlier?: { base: Baseline; left?: string }): Promise<Baseline> {
  const { project } = state;
  refuseUnfinishedGit(state);
  const [{ head, tree, changed, skipped }, ignoredNow] = await Promise.all([
    earlier ? workSnapshot(state, earlier.base) : snapshotOf(state),
    ignoredPaths(project),
  ]);
  const ignored = [
    ...new Set([...(earlier?.base.ignored ?? []), ...ignoredNow.map((path) => path.replace(/\/$/, ""))]),
  ];
  if (changed.length + skipped.length === 0)
    return { head, committed: tree, files: tree, staged: tree, untouchable: [], ignored };
  const undone = earlier?.left
    ? await carry(project, { from: earlier.left, to: earlier.base.files, onto: tree, only: changed })
    : undefined;
  return {
    head,
    committed: await treeOf(project, head),
    files: undone?.tree ?? tree,
    staged: await withIndexCopy(project, (env) => gitIn(project, ["write-tree"], { env })),
    untouchable: skipped.map(({ path }) => path),
    ignored,
  };
}

/** Keeps a copy of the person's uncommitted changes, and returns its ref. A later copy never replaces an earlier. */
export async function keepPersonsChanges({ project }: State, base: Baseline, run: string): Promise<string | undefined> {
  const keep = async (tree: string): Promise<string | undefined> =>
    tree === base.committed ? undefined : keepSnapshot(project, `runs/${run}/${tree.slice(0, 12)}`, tree);
  await keep(base.staged);
  return keep(base.files);
}

/** Moves the baseline onto the present HEAD, and puts the index back as the person had it. */
export async function followHead({ project }: State, base: Baseline): Promise<Baseline> {
  const head = await projectHead(project);
  let moved = base;
  if (head !== base.head) {
    const committed = await treeOf(project, head);
    const onHead = async (to: string): Promise<string> =>
      (await carry(project, { from: base.committed, to, onto: committed })).tree;
    moved = { ...base, head, committed, files: await onHead(base.files), staged: await onHead(base.staged) };
  }
  await changeIndex(project, moved.staged);
  return moved;
}

/** Turns the worker's own commits back into uncommitted work, since nothing unverified stays on the branch. */
async function foldCommits({ project }: State, base: Baseline): Promise<string[]> {
  const head = await projectHead(project);
  if (!head || head === base.head) return [];
  const range = [head, "--not", ...(base.head ? [base.head] : []), "--remotes"];
  const log = await gitIn(project, ["log", "-z", "--first-parent", "--format=%ce%n%P%n%B", ...range, "--"]);
  const commits = nulSeparated(log).map((entry) => entry.split("\n"));
  const foreign = commits.findIndex(([email]) => email !== WORKER_EMAIL);
  const own = foreign < 0 ? commits : commits.slice(0, foreign);
  if (own.length === 0) return [];
  const parent = own.at(-1)?.[1]?.split(" ")[0];
  const move = parent ? ["HEAD", parent] : ["-d", "HEAD"];
  await gitInProject(project, ["update-ref", "-m", "agentstate run: not verified yet", ...move, head]);
  return own.map((lines) => lines.slice(2).join("\n").trim());
}

/** The files as a run that died at `time` left them, going by when each was last written. Later edits are not undone. */
export async function workUntil(state: State, base: Baseline, time: number): Promise<string> {
  const { project } = state;
  await foldCommits(state, base);
  const { tree } = await workSnapshot(state, base);
  const only = [...(await changesBetween(project, base.files, tree)).keys()].filter(
    (path) => (ifPresent(() => lstatSync(join(project.root, path)))?.mtimeMs ?? 0) <= time,
  );
  return (await carry(project, { from: base.files, to: tree, onto: base.files, only })).tree;
}

interface Absorbed {
  base: Baseline;
  /** The files as they now stand. */
  tree: string;
  /** Of the worker's commits, the newest first. */
  messages: string[];
  /** Files in which the worker had undone the person's changes. */
  restored: string[];
}

/** Tidies up after a session, however it ended. Doing it twice changes nothing more. */
export async function absorbSession(state: State, before: Baseline, isolated: boolean): Promise<Absorbed> {
  const messages = await foldCommits(state, before);
  // In the run's own worktree nobody else commits, so whatever is there has not landed.
  if (isolated && before.head && before.head !== (await projectHead(state.project)))
    await gitInProject(state.project, ["reset", "--quiet", before.head, "--"]);
  const base = await followHead(state, before);
  const now = (await workSnapshot(state, base)).tree;
  const { tree } = await carry(state.project, { from: base.committed, to: base.files, onto: now });
  return { base, tree, messages, restored: await changeFiles(state.project, now, tree) };
}
