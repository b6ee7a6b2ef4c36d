// The branch that a run's work lands on. This is the only code that touches the person's branch or files, and it only
// fast-forwards. Work that cannot land waits on a branch of the runner's, and the run goes on from there.
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, currentBranch, projectHead, resolveRevision } from "../../project/repository.ts";
import { statInCheckout, uncommitted } from "../../project/snapshot.ts";
import {
  ABSENT_MODE,
  type Changes,
  changesBetween,
  gitInProject,
  gitOnPaths,
  tryGitInProject,
} from "../../project/trees.ts";
import { WAITING_BRANCHES } from "../../records/run.ts";
import { gist } from "../../system/gist.ts";
import { clip, oneLine, plural, shellQuote } from "../../system/text.ts";
import { commitNothing } from "./commit.ts";
import { checkoutAt, filterIgnored, findUnfinishedOperation, isAncestor } from "./git-state.ts";
import { listWaitingCommits, saveBases } from "./waiting-commits.ts";

export interface Target {
  /** The checkout that the run was started in. */
  home: Checkout;
  /** Unset where the run was started on a detached HEAD. */
  branch?: string;
  /** The tip when it was last seen. It stands in for a branch that is deleted, and for a HEAD that is moved. */
  lastTip: string;
  /** Set where work is landed that waited for a detached HEAD, or for a branch that is gone. */
  waitingBranch?: string;
}

const readBranch = ({ root }: Checkout, branch: string): Promise<string | undefined> =>
  resolveRevision(root, `refs/heads/${branch}`);

export const waitingBranchOf = ({ waitingBranch, branch, lastTip }: Target): string =>
  waitingBranch ?? WAITING_BRANCHES + (branch ?? lastTip.slice(0, 12));

/** A worktree needs a commit to start from, so a branch that has none is given an empty one. */
export async function openTarget(home: Checkout, branch: string | undefined): Promise<Target> {
  let lastTip = branch ? await readBranch(home, branch) : await projectHead(home);
  if (!lastTip) {
    lastTip = await commitNothing(home, "Start the project");
    await gitInProject(home, ["update-ref", `refs/heads/${branch}`, lastTip, ""]);
  }
  return { home, branch, lastTip };
}

export async function readTip(target: Target): Promise<string> {
  if (target.branch) target.lastTip = (await readBranch(target.home, target.branch)) ?? target.lastTip;
  return target.lastTip;
}

export const hasWaitingBranch = async (target: Target): Promise<boolean> =>
  (await readBranch(target.home, waitingBranchOf(target))) !== undefined;

/** The tip of the work that waits, if the target lacks any of it. */
async function readWaitingTip(target: Target): Promise<string | undefined> {
  const waiting = await readBranch(target.home, waitingBranchOf(target));
  return waiting && !(await isAncestor(target.home, waiting, await readTip(target))) ? waiting : undefined;
}

/** The commit that the next task is built on. */
export const readBuildTip = async (target: Target): Promise<string> =>
  (await readWaitingTip(target)) ?? readTip(target);

async function findCheckoutOf(home: Checkout, branch: string): Promise<Checkout | undefined> {
  if ((await currentBranch(home)) === branch) return home;
  const entries = (await gitInProject(home, ["worktree", "list", "--porcelain"])).split("\n\n");
  const folders = entries
    .filter((entry) => entry.split("\n").includes(`branch refs/heads/${branch}`))
    .map((entry) => entry.match(/^worktree (.*)/)?.[1] ?? "");
  // A worker that has checked out this name has only a copy of the branch.
  return folders.map(checkoutAt).find((checkout) => checkout && !checkout.refsDir);
}

/** The permissions of each file in the checkout that the changes remove from git. */
function readRemovedFiles(checkout: Checkout, changes: Changes): Map<string, number> {
  const files = new Map<string, number>();
  for (const [path, { after }] of changes) {
    const stats = after.mode === ABSENT_MODE ? statInCheckout(checkout, path) : undefined;
    if (stats?.isFile()) files.set(path, stats.mode);
  }
  return files;
}

/** Git deletes a file that a commit stops tracking. If it is now ignored, as a `.env` would be, the person keeps it. */
async function keepUntrackedFiles(checkout: Checkout, from: string, removed: Map<string, number>): Promise<void> {
  const gone = [...removed.keys()].filter((path) => !statInCheckout(checkout, path));
  const ignored = await filterIgnored(checkout, gone);
  await gitOnPaths(checkout, ["restore", `--source=${from}`], ignored);
  for (const [path, mode] of removed) if (ignored.includes(path)) chmodSync(join(checkout.root, path), mode);
}

async function fastForwardCheckout(checkout: Checkout, from: string, to: string): Promise<string | undefined> {
  const operation = findUnfinishedOperation(checkout);
  if (operation) return `a ${operation} is under way in ${checkout.root}`;
  const [local, incoming] = await Promise.all([uncommitted(checkout), changesBetween(checkout, from, to)]);
  // Git itself would refuse most of these, but it writes over a file that the person has deleted.
  const shared = local.map(({ path }) => path).filter((path) => incoming.has(path));
  if (shared.length > 0) return `you have uncommitted changes to ${clip(shared.join(", "), 300)}`;
  const present = [...incoming.keys()].filter(
    (path) => incoming.get(path)?.before.mode === ABSENT_MODE && statInCheckout(checkout, path)?.isFile(),
  );
  const inTheWay = await filterIgnored(checkout, present);
  if (inTheWay.length > 0) return `it would overwrite your ignored ${clip(inTheWay.join(", "), 300)}`;
  const removed = readRemovedFiles(checkout, incoming);
  if ((await projectHead(checkout)) !== from) return "HEAD has moved";
  const withoutOptions = ["-c", `branch.${await currentBranch(checkout)}.mergeOptions=`];
  const safely = ["--ff-only", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures"];
  const { code, stderr } = await tryGitInProject(checkout, [...withoutOptions, "merge", "--quiet", ...safely, to]);
  if (code !== 0) return `git refused: ${oneLine(gist(stderr, 400))}`;
  await keepUntrackedFiles(checkout, from, removed);
  return undefined;
}

/** Moves a branch, or the detached HEAD, from one commit to a later one. Returns why it could not. */
async function fastForward(
  home: Checkout,
  branch: string | undefined,
  from: string,
  to: string,
): Promise<string | undefined> {
  if (!branch) return (await currentBranch(home)) ? "HEAD has moved" : fastForwardCheckout(home, from, to);
  const checkout = await findCheckoutOf(home, branch);
  if (checkout) return fastForwardCheckout(checkout, from, to);
  if ((await readBranch(home, branch)) !== from) return `${branch} has been moved or deleted`;
  // Unlike `update-ref`, this refuses a branch that is being rebased, or that has just been checked out.
  const fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
  const { code, stderr } = await tryGitInProject(home, [...fetch, ".", `${to}:refs/heads/${branch}`]);
  return code === 0 ? undefined : `git refused: ${oneLine(gist(stderr, 400))}`;
}

/** Lands the work that waits, if it now can. Returns why it still waits. The caller holds the landing lock. */
export async function landWaitingWork(target: Target): Promise<string | undefined> {
  const { home, branch } = target;
  const name = waitingBranchOf(target);
  const waiting = await readBranch(home, name);
  if (!waiting) return undefined;
  const tip = await readTip(target);
  if (!(await isAncestor(home, waiting, tip))) {
    // From any other tip than the one that the work is built on, landing would bring back dropped commits.
    const [first] = await listWaitingCommits(home, name, tip);
    if (first?.parent !== tip) return `${branch ?? "HEAD"} has changed since`;
    const refusal = await fastForward(home, branch, tip, waiting);
    if (refusal) return refusal;
    target.lastTip = waiting;
  }
  await tryGitInProject(home, ["branch", "--delete", "--force", name]);
  return undefined;
}

export type Delivery =
  | { outcome: "landed" }
  /** The build tip is no longer the commit that the work was made on. */
  | { outcome: "overtaken" }
  | { outcome: "waiting" | "refused"; why: string };

/** Takes a commit that was made on the build tip to the target or, failing that, to the waiting branch. */
export async function deliver(target: Target, parent: string, commit: string): Promise<Delivery> {
  const { home, branch } = target;
  const name = waitingBranchOf(target);
  if ((await readBuildTip(target)) !== parent) return { outcome: "overtaken" };
  if (await readWaitingTip(target)) {
    const refusal = await fastForward(home, name, parent, commit);
    if (refusal) return { outcome: "refused", why: refusal };
    const why = await landWaitingWork(target);
    return why ? { outcome: "waiting", why } : { outcome: "landed" };
  }
  const why = commit === parent ? undefined : await fastForward(home, branch, parent, commit);
  if (!why) {
    target.lastTip = commit;
    return { outcome: "landed" };
  }
  if ((await readTip(target)) !== parent) return { outcome: "overtaken" };
  saveBases(home, name, [parent]);
  const made = await tryGitInProject(home, ["branch", "--force", name, commit]);
  if (made.code !== 0) return { outcome: "refused", why: `${why}, and ${oneLine(made.stderr)}` };
  return { outcome: "waiting", why };
}

export interface WaitingWork {
  branch: string;
  commits: number;
  why: string;
  /** The command that lands it. */
  command: string;
}

export async function describeWaitingWork(target: Target, why: string): Promise<WaitingWork> {
  const branch = waitingBranchOf(target);
  const commits = await listWaitingCommits(target.home, branch, target.lastTip);
  const command = `agentstate run --finish ${shellQuote(branch.slice(WAITING_BRANCHES.length))}`;
  return { branch, commits: commits.length, why, command };
}

export const waitingText = ({ branch, commits, why, command }: WaitingWork): string =>
  `${plural(commits, "commit waits", "commits wait")} on the branch ${branch}, because ${why.replace(/\.$/, "")}. ` +
  `Once that is settled, finish with: ${command}`;
