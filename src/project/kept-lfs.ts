// A kept tree holds only a pointer for a file that Git LFS tracks, and `git lfs prune` deletes content that none of the
// project's commits needs. So the store keeps a link to the content. Git LFS finds it there by itself, because it
// looks in the `lfs` folder of every repository that git borrows objects from.
import { copyFileSync, existsSync, linkSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent } from "../system/files.ts";
import { randomToken } from "../system/ids.ts";
import { readObjectsInBatches } from "./object-batches.ts";
import { treeRepository } from "./private-store.ts";
import type { Checkout } from "./repository.ts";
import { gitIn } from "./trees.ts";

/** The LFS specification keeps a pointer below this size. */
const POINTER_BYTES = 1024;
const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:.*\n)*?oid sha256:([0-9a-f]{64})$/m;

const contentFolder = (repository: string): string => join(repository, "lfs", "objects");
const contentPath = (oid: string): string => join(oid.slice(0, 2), oid.slice(2, 4), oid);

/** The paths of the content, within an LFS folder, for those of the objects that are pointers. */
async function findContentPaths(project: Checkout, ids: string[]): Promise<Set<string>> {
  const paths = new Set<string>();
  if (ids.length === 0) return paths;
  const sizes = await gitIn(project, ["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` });
  const small = [...sizes.matchAll(/^(\w+) blob (\d+)$/gm)].filter(([, , size]) => Number(size) < POINTER_BYTES);
  const smallIds = small.map(([, id = ""]) => id);
  for await (const { content } of readObjectsInBatches(project, smallIds)) {
    const oid = content.toString("latin1").match(POINTER)?.[1];
    if (oid) paths.add(contentPath(oid));
  }
  return paths;
}

/** Keeps the content of every pointer among these objects. */
export async function keepLfsContent(project: Checkout, ids: string[]): Promise<void> {
  if (!existsSync(contentFolder(project.commonDir))) return;
  for (const path of await findContentPaths(project, ids)) {
    const source = join(contentFolder(project.commonDir), path);
    const kept = join(contentFolder(treeRepository(project)), path);
    if (existsSync(source) && !existsSync(kept)) linkOrCopy(source, kept);
  }
}

function linkOrCopy(source: string, target: string): void {
  const staged = `${target}.${randomToken(8)}`;
  mkdirSync(dirname(target), { recursive: true });
  try {
    linkSync(source, staged);
  } catch {
    // Some file systems have no hard links.
    copyFileSync(source, staged);
  }
  renameSync(staged, target);
}

/** Drops the content that no pointer among the objects in the store refers to. */
export async function sweepLfsContent(project: Checkout, storedIds: string[]): Promise<void> {
  const folder = contentFolder(treeRepository(project));
  const entries = ifPresent(() => readdirSync(folder, { recursive: true, encoding: "utf8" }));
  if (!entries) return;
  const needed = await findContentPaths(project, storedIds);
  for (const path of entries) if (/[0-9a-f]{64}/.test(path) && !needed.has(path)) rmSync(join(folder, path));
}
