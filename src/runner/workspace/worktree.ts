// A seat's own worktree and branch, and how its work reaches the base branch.
import { existsSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { type Checkout, checkoutsAround, currentBranch, projectHead } from "../../project/repository.ts";
import { carry, changeFiles, gitInProject, treeOf } from "../../project/trees.ts";
import { snapshotOf } from "../../records/snapshot.ts";
import type { State } from "../../records/state.ts";
import type { Location } from "../../store/location.ts";
import { UserError } from "../../system/errors.ts";
import { readIfPresent } from "../../system/files.ts";
import { gist } from "../../system/gist.ts";
import { tryGit, WITHOUT_HOOKS } from "../../system/git.ts";
import { checksum } from "../../system/ids.ts";
import type { Baseline } from "./baseline.ts";

/** Outside the project, where its test runners do not look, and outside .git, where clients refuse to write. */
export function worktreeFolder({ project, history }: Location, seat: string): string {
  const home = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  return join(home, "agentstate", "worktrees", `${basename(project.root)}-${checksum(history).slice(-6)}`, seat);
}

const branchOf = (seat: string): string => `agentstate/${seat.replaceAll(".", "-")}`;

export const checkoutAt = (folder: string): Checkout | undefined =>
  [...checkoutsAround(folder)].find(({ root, gitDir }) => root === folder && existsSync(gitDir));

export async function removeWorktree({ project }: Location, seat: string, folder: string): Promise<void> {
  await tryGit(["worktree", "remove", "--force", "--force", folder], { cwd: project.root });
  rmSync(folder, { recursive: true, force: true });
  await tryGit([...WITHOUT_HOOKS, "branch", "-D", branchOf(seat)], { cwd: project.root });
}

/** A fresh worktree at the tip of `branch`. */
export async function addWorktree(location: Location, seat: string, branch: string): Promise<Checkout> {
  const folder = worktreeFolder(location, seat);
  await removeWorktree(location, seat, folder);
  const start = `refs/heads/${branch}`;
  await gitInProject(location.project, [
    "worktree",
    "add",
    "--quiet",
    "--no-track",
    "-b",
    branchOf(seat),
    folder,
    start,
  ]);
  const checkout = checkoutAt(folder);
  if (!checkout) throw new UserError("no-worktree", `git made no worktree in ${folder}.`, "Run without --seats.");
  if (existsSync(join(folder, ".gitmodules")))
    await gitInProject(checkout, ["submodule", "update", "--init", "--recursive"]);
  return checkout;
}

export const tipOf = (project: Checkout, branch: string): Promise<string> =>
  gitInProject(project, ["rev-parse", `refs/heads/${branch}`]);

/** For a worktree with no work in hand. */
export async function moveToTip(project: Checkout, branch: string): Promise<void> {
  await gitInProject(project, ["reset", "--quiet", "--hard", `refs/heads/${branch}`, "--"]);
}

/** Puts the uncommitted work on top of what has landed meanwhile. Conflicts are left in the files for the worker. */
export async function catchUp(
  state: State,
  base: Baseline,
  branch: string,
): Promise<{ base: Baseline; conflicts: string[] }> {
  const { project } = state;
  const tip = await tipOf(project, branch);
  if (tip === base.head && tip === (await projectHead(project))) return { base, conflicts: [] };
  const [now, onto] = await Promise.all([snapshotOf(state), treeOf(project, tip)]);
  const { tree, conflicts } = await carry(project, { from: base.committed, to: now.tree, onto, markers: true });
  // The files go first: if this is killed halfway, doing it again gives the same result.
  await changeFiles(project, now.tree, tree);
  await gitInProject(project, ["reset", "--quiet", tip, "--"]);
  return { base: { ...base, head: tip, committed: onto, files: onto, staged: onto }, conflicts };
}

export const stillInConflict = ({ root }: Checkout, paths: string[]): string[] =>
  paths.filter((path) => /^(?:<{7} landed|>{7} yours)\r?$/m.test(readIfPresent(join(root, path)) ?? ""));

/** Moves the base branch forward to a commit, and its files too where it is checked out. Returns git's refusal. */
export async function fastForward(base: Checkout, branch: string, commit: string): Promise<string | undefined> {
  const args =
    (await currentBranch(base)) === branch
      ? ["merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit]
      : ["fetch", "--quiet", ".", `${commit}:refs/heads/${branch}`];
  const { code, stderr } = await tryGit([...WITHOUT_HOOKS, ...args], { cwd: base.root });
  return code === 0 ? undefined : gist(stderr, 400);
}
