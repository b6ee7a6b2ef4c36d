// A seat's own worktree and branch: making them, mending them after a session, and removing them.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { type Checkout, projectHead } from "../../project/repository.ts";
import { uncommitted } from "../../project/snapshot.ts";
import { gitInProject, tryGitInProject } from "../../project/trees.ts";
import { WAITING_BRANCHES } from "../../records/run.ts";
import type { Location } from "../../store/location.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent } from "../../system/files.ts";
import { checksum } from "../../system/ids.ts";
import { checkoutAt } from "./git-state.ts";
import { copyProjectRefs, findWorkersRefs, separateRefs } from "./own-refs.ts";
import { beginSessionConfig, endSessionConfig } from "./session-config.ts";
import { findUnsavedSubmodules } from "./submodules.ts";
import { dropLentFiles, hasOriginal, isWithin, listIgnored, readSuppliedPaths } from "./supplies.ts";

/** Outside the project, where its test runners do not look, and outside .git, where clients refuse to write. */
export function worktreeFolder({ project, history }: Location, seat: string): string {
  const home = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  const folder = join(home, "agentstate", "worktrees", `${basename(project.root)}-${checksum(history).slice(-6)}`);
  return join(resolveLinks(folder), seat);
}

/** Hooks and git name a checkout by its real path, so the runner must too, even before the folder exists. */
function resolveLinks(path: string): string {
  return ifPresent(() => realpathSync.native(path)) ?? join(resolveLinks(dirname(path)), basename(path));
}

export function branchOf(seat: string): string {
  const branch = `agentstate/${seat.replaceAll(".", "-")}`;
  return `${branch}/` === WAITING_BRANCHES ? `${branch}-seat` : branch;
}

async function addWorktree({ project }: Location, seat: string, folder: string, start: string): Promise<Checkout> {
  // Whatever is here is no worktree any more, perhaps because the project was moved. It may hold work.
  if (existsSync(folder)) renameSync(folder, `${folder}.left-${Date.now()}`);
  await tryGitInProject(project, ["worktree", "remove", "--force", "--force", folder]);
  // The worktree gets copies of the person's private files.
  mkdirSync(dirname(folder), { recursive: true, mode: 0o700 });
  await gitInProject(project, ["worktree", "add", "--quiet", "--no-checkout", "--detach", folder, start]);
  const worktree = checkoutAt(folder);
  if (!worktree) throw new UserError("no-worktree", `git made no worktree in ${folder}.`, "See `git worktree list`.");
  // git-crypt looks for its key in each worktree's own git directory.
  if (existsSync(join(project.commonDir, "git-crypt")))
    symlinkSync(join("..", "..", "git-crypt"), join(worktree.gitDir, "git-crypt"));
  const separated = await separateRefs(worktree, branchOf(seat), start);
  await gitInProject(separated, ["symbolic-ref", "HEAD", `refs/heads/${branchOf(seat)}`]);
  await gitInProject(separated, ["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
  return separated;
}

/** The worktree that an earlier run left in a folder, if it was ever checked out. */
export async function reopenWorktree(seat: string, folder: string): Promise<Checkout | undefined> {
  const worktree = checkoutAt(folder);
  if (!worktree || !existsSync(join(worktree.gitDir, "index"))) return undefined;
  const head = await projectHead(worktree);
  const separated = head ? await separateRefs(worktree, branchOf(seat), head) : worktree;
  repairWorktree(separated);
  return separated;
}

/** The seat's worktree. A new one starts at the commit `start`. */
export async function openWorktree(home: Location, seat: string, start: string): Promise<Checkout> {
  const folder = worktreeFolder(home, seat);
  const earlier = await reopenWorktree(seat, folder);
  if (earlier) {
    await dropLentFiles(earlier);
    return earlier;
  }
  const wasNeverFilled = ifPresent(() => readdirSync(folder))?.join() === ".git";
  if (wasNeverFilled) rmSync(folder, { recursive: true });
  return addWorktree(home, seat, folder, start);
}

/** Undoes what a killed or careless worker can do to the worktree's git files. Nothing else may be running there. */
export function repairWorktree(worktree: Checkout): void {
  const { root, gitDir, refsDir } = worktree;
  endSessionConfig(worktree);
  // Without this file, git would go on to look for a repository in the folders above.
  if (!existsSync(join(root, ".git"))) writeFileSync(join(root, ".git"), `gitdir: ${gitDir}\n`);
  removeLocks(gitDir);
  if (refsDir && existsSync(join(refsDir, "packed-refs.new"))) rmSync(join(refsDir, "packed-refs.new"));
}

/** Links are not followed, so the locks of the person's own git commands are out of reach. */
function removeLocks(folder: string): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory() && entry.name !== "objects") removeLocks(join(folder, entry.name));
    else if (entry.name.endsWith(".lock")) rmSync(join(folder, entry.name), { force: true });
  }
}

/** Lets the next session see the project's branches as they now are. `repairWorktree` must follow the session. */
export async function prepareForSession(home: Checkout, worktree: Checkout, seat: string): Promise<void> {
  await copyProjectRefs(home, worktree, branchOf(seat));
  await beginSessionConfig(worktree);
}

/** Dependencies and caches, which tools make again by themselves. */
export const REGENERATED: RegExp =
  /(?:^|\/)(?:node_modules|\.?venv|__pycache__|\.\w+_cache|[^/]+\.egg-info|[^/]+\.pyc)(?:\/|$)|^target(?:\/|$)/;

/** What would be lost with the worktree: all that is neither committed nor in the person's checkout, and cannot be made again. */
export async function findUnsaved(home: Checkout, worktree: Checkout): Promise<string[]> {
  const [changes, ignored, submodules, refs] = await Promise.all([
    uncommitted(worktree),
    listIgnored(worktree),
    findUnsavedSubmodules(home, worktree),
    findWorkersRefs(home, worktree),
  ]);
  const supplied = readSuppliedPaths(worktree);
  const unsaved = [...changes.map(({ path }) => path), ...ignored].filter(
    (path) => !isWithin(supplied, path) && !REGENERATED.test(path) && !hasOriginal(home, worktree, path),
  );
  return [...new Set([...unsaved, ...submodules, ...refs])];
}

export async function deleteWorktree(home: Checkout, { root }: Checkout): Promise<void> {
  // A worktree that is half deleted must not be reopened, or its missing files would look like a worker's work.
  const trash = `${root}.removed`;
  rmSync(trash, { recursive: true, force: true });
  renameSync(root, trash);
  await tryGitInProject(home, ["worktree", "remove", "--force", "--force", root]);
  rmSync(trash, { recursive: true, force: true });
}

/** Removes the worktree if all that it holds is saved. Otherwise it stays, and this returns what is not. */
export async function removeWorktreeIfSaved(home: Checkout, worktree: Checkout, seat: string): Promise<string[]> {
  const unsaved = await findUnsaved(home, worktree);
  if (unsaved.length > 0) return unsaved;
  await deleteWorktree(home, worktree);
  // Version 0.1 kept the seat's branch in the project. Git deletes it only if it has been merged.
  await tryGitInProject(home, ["branch", "--delete", branchOf(seat)]);
  return [];
}
