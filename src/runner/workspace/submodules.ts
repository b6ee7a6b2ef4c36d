// A worktree's submodules are repositories of its own, which go when it does.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Checkout } from "../../project/repository.ts";
import { changesBetween, gitInProject, SUBMODULE_MODE, tryGitInProject } from "../../project/trees.ts";
import { askGit, nulSeparated } from "../../system/git.ts";
import { checkoutAt } from "./git-state.ts";

interface Submodule {
  name: string;
  path: string;
  /** The person's clone of it, if they have initialised one. */
  original?: Checkout;
}

export async function listSubmodules(home: Checkout, { root }: Checkout): Promise<Submodule[]> {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const args = ["config", "--file", ".gitmodules", "-z", "--get-regexp", "^submodule\\..*\\.path$"];
  return nulSeparated(await askGit(args, { cwd: root })).map((entry) => {
    const [, name = "", path = ""] = entry.match(/^submodule\.(.*)\.path\n(.*)/) ?? [];
    return { name, path, original: checkoutAt(join(home.root, path)) };
  });
}

async function holdsOwnWork(submodule: Checkout, original: Checkout | undefined): Promise<boolean> {
  if (await gitInProject(submodule, ["status", "--porcelain"])) return true;
  const unpushed = await gitInProject(submodule, ["rev-list", "--all", "--reflog", "--not", "--remotes", "--"]);
  if (!unpushed || !original) return Boolean(unpushed);
  return (await gitInProject(original, ["cat-file", "--batch-check"], { input: unpushed })).includes("missing");
}

/** The submodules with changes, or with commits that the person's clones lack. */
export async function findUnsavedSubmodules(home: Checkout, worktree: Checkout): Promise<string[]> {
  const unsaved: string[] = [];
  for (const { path, original } of await listSubmodules(home, worktree)) {
    const submodule = checkoutAt(join(worktree.root, path));
    if (!submodule) continue;
    const inner = await findUnsavedSubmodules(original ?? submodule, submodule);
    if (inner.length > 0 || (await holdsOwnWork(submodule, original))) unsaved.push(path);
  }
  return unsaved;
}

/** The submodules that `tree` moves to a commit which neither the person's clone nor a remote has. */
export async function findUnsharedSubmoduleCommits(
  home: Checkout,
  worktree: Checkout,
  base: string,
  tree: string,
): Promise<string[]> {
  const paths: string[] = [];
  for (const [path, { after }] of await changesBetween(worktree, base, tree)) {
    const submodule = after.mode === SUBMODULE_MODE ? checkoutAt(join(worktree.root, path)) : undefined;
    if (!submodule) continue;
    const original = checkoutAt(join(home.root, path));
    if (original && (await tryGitInProject(original, ["cat-file", "-e", after.id])).code === 0) continue;
    if (await gitInProject(submodule, ["rev-list", "-1", after.id, "--not", "--remotes", "--"])) paths.push(path);
  }
  return paths;
}
