// Refs in the private store that keep trees and commits for grading and the runner.
// A name here leaves out the leading `refs/agentstate/`, as in `shelf/fix-login/to`.
import { existsSync } from "node:fs";
import { git, gitBytes, WITHOUT_HOOKS } from "../system/git.ts";
import {
  createPrivateStore,
  type GitObject,
  looseObjectFile,
  treeRepository,
  writeLooseObject,
} from "./private-store.ts";
import type { Checkout } from "./repository.ts";
import { gitIn, privateEnvironment } from "./trees.ts";

export const REF_PREFIX = "refs/agentstate/";

const gitInStore = (project: Checkout, args: string[], input?: string): Promise<string> =>
  git([`--git-dir=${treeRepository(project)}`, ...WITHOUT_HOOKS, ...args], { cwd: project.commonDir, input });

/** Points each name at its tree or commit, all or none. What they add to the person's HEAD is copied into the store. */
export async function keepRefs(project: Checkout, idsByName: Record<string, string>): Promise<void> {
  const entries = Object.entries(idsByName);
  if (entries.length === 0) return;
  createPrivateStore(project);
  await copyIntoStore(project, [...new Set(Object.values(idsByName))]);
  const commands = entries.map(([name, id]) => `update ${REF_PREFIX}${name} ${id}\n`);
  await gitInStore(project, ["update-ref", "--stdin"], commands.join(""));
}

/** The id that each name points at, for the name `folder` and the names below it. */
export async function listRefs(project: Checkout, folder = ""): Promise<Map<string, string>> {
  if (!existsSync(treeRepository(project))) return new Map();
  const format = "--format=%(refname:lstrip=2) %(objectname)";
  const listing = await gitInStore(project, ["for-each-ref", format, `${REF_PREFIX}${folder}`]);
  return new Map([...listing.matchAll(/^(\S+) (\w+)$/gm)].map(([, name = "", id = ""]) => [name, id]));
}

/** Deletes these names. One that does not exist is no error. */
export async function dropRefs(project: Checkout, names: string[]): Promise<void> {
  if (names.length === 0 || !existsSync(treeRepository(project))) return;
  const commands = names.map((name) => `delete ${REF_PREFIX}${name}\n`);
  await gitInStore(project, ["update-ref", "--stdin"], commands.join(""));
}

/** A command with which the person can run git on the kept refs, such as `diff` or `show`. */
export const storeGitArguments = (project: Checkout): string[] => ["git", `--git-dir=${treeRepository(project)}`];

/** Copies the objects that the project is free to prune: those that were only staged, or are on a worker's branch. */
async function copyIntoStore(project: Checkout, ids: string[]): Promise<void> {
  // Without a worktree's own git directory, HEAD is that of the main checkout.
  const mainCheckout = { ...project, root: project.commonDir };
  const options = ["--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--stdin"];
  const input = [...ids, "^HEAD", "^HEAD^{tree}", ""].join("\n");
  const added = await gitIn(mainCheckout, ["--git-dir=.", "rev-list", ...options], { input });
  const repository = treeRepository(project);
  const wanted = new Set([...ids, ...added.split("\n").filter(Boolean)]);
  const borrowed = [...wanted].filter((id) => !existsSync(looseObjectFile(repository, id)));
  if (borrowed.length === 0) return;
  const batch = await gitBytes(["cat-file", "--batch"], {
    cwd: project.root,
    env: privateEnvironment(project),
    input: `${borrowed.join("\n")}\n`,
  });
  for (const object of parseObjectBatch(batch)) writeLooseObject(repository, object);
}

/** Reads the output of `git cat-file --batch`, leaving out the objects that it calls missing. */
export function* parseObjectBatch(output: Buffer): Generator<GitObject> {
  let offset = 0;
  while (offset < output.length) {
    const lineEnd = output.indexOf("\n", offset);
    const [id = "", type = "", size] = output.toString("latin1", offset, lineEnd).split(" ");
    offset = lineEnd + 1;
    if (size === undefined) continue;
    yield { id, type, content: output.subarray(offset, offset + Number(size)) };
    offset += Number(size) + 1;
  }
}
