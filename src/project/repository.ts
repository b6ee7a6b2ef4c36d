import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readIfPresent } from "../system/files.ts";
import { askGit, tryGit } from "../system/git.ts";

/** One checkout of the project's repository. */
export interface Checkout {
  root: string;
  gitDir: string;
  /** The git directory that all worktrees share. */
  commonDir: string;
  /** The linked worktree's name, or undefined in the main checkout. */
  worktree?: string;
  /** Set in a runner's worktree, whose refs and config are in this folder and not in `commonDir`. */
  refsDir?: string;
}

/** What the file `commondir` holds in a runner's worktree: a folder inside the worktree's git directory. */
export const OWN_COMMON_DIR = "own";

/** The checkouts that hold `cwd`, nearest first. It reads git's files because hooks cannot afford to start git. */
export function* checkoutsAround(cwd: string): Generator<Checkout> {
  for (let root = resolve(cwd), last = ""; root !== last; last = root, root = dirname(root)) {
    const dotGit = join(root, ".git");
    const stats = statSync(dotGit, { throwIfNoEntry: false });
    if (!stats) continue;
    const pointer = stats.isFile() ? readIfPresent(dotGit)?.match(/^gitdir: (.+?)\r?$/m)?.[1] : ".git";
    if (!pointer) continue;
    const gitDir = resolve(root, pointer);
    const common = stats.isFile() ? readIfPresent(join(gitDir, "commondir"))?.trim() : undefined;
    const worktree = common && basename(gitDir);
    if (common === OWN_COMMON_DIR)
      yield { root, gitDir, commonDir: resolve(gitDir, "../.."), worktree, refsDir: join(gitDir, common) };
    else yield { root, gitDir, commonDir: resolve(gitDir, common ?? "."), worktree };
  }
}

/** The object that a revision names, or undefined: HEAD names nothing before the first commit. */
export async function resolveRevision(root: string, revision = "HEAD"): Promise<string | undefined> {
  return (await askGit(["rev-parse", "-q", "--verify", "--end-of-options", revision], { cwd: root })) || undefined;
}

/** HEAD's commit where git's plain files tell it, which saves starting git. */
export function looseHead(gitDir: string, commonDir: string): string | undefined {
  const head = readIfPresent(join(gitDir, "HEAD"));
  const branch = head?.match(/^ref: (refs\/heads\/.+)/)?.[1];
  const id = branch ? (readIfPresent(join(commonDir, branch)) ?? packedRef(commonDir, branch)) : head;
  return id?.match(/^[0-9a-f]{40,64}$/m)?.[0];
}

/** `git gc` moves refs into one file, where each stays until it next changes. */
function packedRef(commonDir: string, ref: string): string | undefined {
  const refs = readIfPresent(join(commonDir, "packed-refs")) ?? "";
  const end = refs.indexOf(` ${ref}\n`);
  return end < 0 ? undefined : refs.slice(refs.lastIndexOf("\n", end) + 1, end);
}

/** The checkout's commit, or undefined before the first. */
export const projectHead = async ({ root, gitDir, commonDir, refsDir }: Checkout): Promise<string | undefined> =>
  looseHead(gitDir, refsDir ?? commonDir) ?? resolveRevision(root).catch(() => undefined);

/** The checked-out branch, or undefined where HEAD is detached. */
export async function currentBranch({ root, gitDir }: Checkout): Promise<string | undefined> {
  const branch = readIfPresent(join(gitDir, "HEAD"))?.match(/^ref: refs\/heads\/(.+)/)?.[1];
  // A reftable repository keeps this placeholder in the file.
  if (branch !== ".invalid") return branch;
  return (await tryGit(["branch", "--show-current"], { cwd: root })).stdout.toString().trim() || undefined;
}
