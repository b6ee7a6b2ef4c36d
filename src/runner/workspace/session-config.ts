// The git settings that hold only while a worker's session does. The worker's own `git config` ends with them, so the
// task's commit has the person's identity, signing and hooks.
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Checkout, OWN_COMMON_DIR } from "../../project/repository.ts";
import { ifPresent, readIfPresent, replaceFile } from "../../system/files.ts";
import { askGit } from "../../system/git.ts";
import { readLentPaths } from "./supplies.ts";

const SAVED_CONFIG = "config.before-session";

const ownPath = ({ gitDir }: Checkout, name: string): string => join(gitDir, OWN_COMMON_DIR, name);

function linkEachFile(from: string, to: string): void {
  mkdirSync(to, { recursive: true });
  for (const entry of ifPresent(() => readdirSync(from, { withFileTypes: true })) ?? []) {
    const original = join(from, entry.name);
    const link = join(to, entry.name);
    if (entry.isDirectory()) linkEachFile(original, link);
    else if (!ifPresent(() => lstatSync(link))) symlinkSync(original, link);
  }
}

/**
 * `git lfs prune` deletes the content that no ref needs, and a worker's git does not see all the person's refs. So it
 * has a store of links, and prunes only those. The task's files reach the person's store when they are committed.
 */
async function prepareLfsStore(worktree: Checkout): Promise<string> {
  const configured = await askGit(["config", "lfs.storage"], { cwd: worktree.root });
  const store = ownPath(worktree, "session-lfs");
  linkEachFile(resolve(worktree.commonDir, configured || "lfs", "objects"), join(store, "objects"));
  return store;
}

/** Keeps `git add -A` from storing the person's lent files in the project's objects, whatever becomes of .gitignore. */
async function prepareExcludes(worktree: Checkout): Promise<string> {
  const configured = await askGit(["config", "--path", "core.excludesFile"], { cwd: worktree.root });
  const usual = join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git", "ignore");
  const theirs = readIfPresent(resolve(worktree.root, configured || usual)) ?? "";
  const lent = readLentPaths(worktree).map((path) => `/${join(path).replace(/[\\*?[ ]/g, "\\$&")}`);
  const file = ownPath(worktree, "session-excludes");
  replaceFile(file, [theirs, ...lent, ""].join("\n"));
  return file;
}

export async function beginSessionConfig(worktree: Checkout): Promise<void> {
  endSessionConfig(worktree);
  const [lfsStore, excludes] = await Promise.all([prepareLfsStore(worktree), prepareExcludes(worktree)]);
  const config = readFileSync(ownPath(worktree, "config"), "utf8");
  replaceFile(ownPath(worktree, SAVED_CONFIG), config);
  const additions = `[lfs]\n\tstorage = ${JSON.stringify(lfsStore)}\n[core]\n\texcludesFile = ${JSON.stringify(excludes)}\n`;
  replaceFile(ownPath(worktree, "config"), `${config}\n${additions}`);
}

export function endSessionConfig(worktree: Checkout): void {
  const saved = ownPath(worktree, SAVED_CONFIG);
  if (existsSync(saved)) renameSync(saved, ownPath(worktree, "config"));
}
