// Refs in the private store that keep trees and commits for grading and the runner.
// A name here leaves out the leading `refs/agentstate/`, as in `shelf/fix-login/to`.
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { git, WITHOUT_HOOKS } from "../system/git.ts";
import { keepLfsContent, sweepLfsContent } from "./kept-lfs.ts";
import { readObjectsInBatches } from "./object-batches.ts";
import {
  createPrivateStore,
  isSweepDue,
  looseObjectFile,
  markSwept,
  treeRepository,
  writeLooseObject,
} from "./private-store.ts";
import type { Checkout } from "./repository.ts";
import { gitIn } from "./trees.ts";

export const REF_PREFIX = "refs/agentstate/";

/** A tree that no ref keeps may belong to an evaluation or a run that is not over, so it lasts as long as git's would. */
const UNKEPT_LIFE_MS = 14 * 86_400_000;
const LIST_OBJECTS = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any"];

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
  // The refs are kept by now. Whatever cannot be swept goes another day.
  await sweepIfDue(project).catch(() => {});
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

/**
 * Copies the objects in which the ids differ from the person's HEAD, on both sides. The project may prune them: they
 * can be only staged, or on a worker's branch, or in a history that is about to be rewritten.
 */
async function copyIntoStore(project: Checkout, ids: string[]): Promise<void> {
  const listObjects = async (revisions: string[]): Promise<string[]> => {
    // In the shared git directory, HEAD is that of the main checkout.
    const args = [`--git-dir=${project.commonDir}`, ...LIST_OBJECTS, "--ignore-missing", "--stdin"];
    return (await gitIn(project, args, { input: `${revisions.join("\n")}\n` })).split("\n").filter(Boolean);
  };
  const [added, replaced] = await Promise.all([
    listObjects([...ids, "^HEAD", "^HEAD^{tree}"]),
    listObjects(["HEAD^{tree}", ...ids.map((id) => `^${id}^{tree}`)]),
  ]);
  const repository = treeRepository(project);
  const borrowed = [...ids, ...added, ...replaced].filter((id) => !existsSync(looseObjectFile(repository, id)));
  for await (const object of readObjectsInBatches(project, borrowed)) writeLooseObject(repository, object);
  await keepLfsContent(project, added);
}

/** Once a day, deletes the old objects that no ref keeps. `git prune` would stop at one that the project has lost. */
async function sweepIfDue(project: Checkout): Promise<void> {
  const repository = treeRepository(project);
  if (!isSweepDue(repository)) return;
  markSwept(repository);
  const kept = new Set((await gitInStore(project, [...LIST_OBJECTS, "--all"])).split("\n"));
  const objects = join(repository, "objects");
  const staying: string[] = [];
  for (const folder of readdirSync(objects).filter((name) => /^[0-9a-f]{2}$/.test(name))) {
    for (const name of readdirSync(join(objects, folder))) {
      const file = join(objects, folder, name);
      if (!kept.has(folder + name) && statSync(file).mtimeMs < Date.now() - UNKEPT_LIFE_MS) rmSync(file);
      else staying.push(folder + name);
    }
  }
  await sweepLfsContent(project, staying);
}
