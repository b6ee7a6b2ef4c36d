// Makes the project's files match a tree. The branch and the index stay as they are, and so does any file whose
// content no snapshot holds: secrets, large and ignored files, and edits that git was told to overlook.

import { lstatSync, readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Checkout } from "../project/repository.ts";
import { changesBetween, gitIn, withIndexCopy } from "../project/trees.ts";
import { ifPresent } from "../system/files.ts";
import { askGit, nulSeparated } from "../system/git.ts";

export interface RestoredFiles {
  written: string[];
  removed: string[];
  /** Files that differ from the tree, and were not touched because nothing could bring them back. */
  left: string[];
}

const [ABSENT, SUBMODULE] = ["000000", "160000"];
const asInput = (lines: string[]): string => lines.map((line) => `${line}\0`).join("");

/** `saved` is a snapshot of the files as they are. */
export async function restoreFiles(
  project: Checkout,
  saved: string,
  tree: string,
  dryRun: boolean,
): Promise<RestoredFiles> {
  const cwd = project.root;
  const changes = [...(await changesBetween(project, saved, tree))].map(([path, { before, after }]) => ({
    path,
    isAdded: before.mode === ABSENT,
    goes: after.mode === ABSENT,
    isFile: before.mode !== SUBMODULE && after.mode !== SUBMODULE,
    savedEntry: `${before.mode} ${before.id}\t${path}`,
    entry: `${after.mode} ${after.id}\t${path}`,
  }));
  const files = changes.filter(({ isFile }) => isFile);
  const present = files.filter(({ isAdded }) => !isAdded);
  const unsaved = new Set(
    await withEntries(
      project,
      present.map(({ savedEntry }) => savedEntry),
      ["diff", "--name-only", "-z", "--no-ext-diff"],
    ),
  );
  const result: RestoredFiles = { written: [], removed: [], left: [] };
  const write = async (some: typeof changes): Promise<void> => {
    const entries = some.map(({ entry }) => entry);
    if (!dryRun) await withEntries(project, entries, ["checkout-index", "--all", "--force"]);
    for (const { path } of some) result.written.push(path);
  };
  const isFree = ({ path }: { path: string }): boolean => !isInTheWay(cwd, path, result.removed);
  const changed = present.filter(({ path, goes }) => !goes && !unsaved.has(path));
  const doomed = present.filter(({ path, goes }) => goes && !unsaved.has(path));
  const added = files.filter(({ isAdded }) => isAdded);
  const blocked = added.filter((file) => !isFree(file));
  await write([...changed, ...added.filter(isFree)]);

  // A file that the restored .gitignore covers is missing from the tree for that reason, and may well have been there.
  const input = asInput(doomed.map(({ path }) => `./${path}`));
  const ignored = new Set(nulSeparated(await askGit(["check-ignore", "-z", "--stdin"], { cwd, input })));
  result.removed = doomed.map(({ path }) => path).filter((path) => !ignored.has(`./${path}`));
  if (!dryRun) for (const path of result.removed) removeWithEmptyFolders(cwd, path);
  await write(blocked.filter(isFree));

  const done = new Set([...result.written, ...result.removed]);
  return { ...result, left: changes.map(({ path }) => path).filter((path) => !done.has(path)) };
}

/** Runs a git command against a throwaway index that has only these entries. */
async function withEntries(project: Checkout, entries: string[], args: string[]): Promise<string[]> {
  if (entries.length === 0) return [];
  return withIndexCopy(project, async (env) => {
    const run = (words: string[], input?: string): Promise<string> =>
      gitIn(project, ["-c", "diff.autoRefreshIndex=true", "-c", "core.ignoreStat=false", ...words], { env, input });
    await run(["read-tree", "--empty"]);
    await run(["update-index", "-z", "--index-info"], asInput(entries));
    return nulSeparated(await run(args));
  });
}

/** Whether something has the path, or a file or link has the name of one of its folders, once `removed` are gone. */
function isInTheWay(root: string, path: string, removed: string[]): boolean {
  const stays = (name: string): boolean => {
    const inside = lstatSync(join(root, name)).isDirectory() ? readdirSync(join(root, name)) : [];
    return inside.length > 0 ? inside.some((child) => stays(`${name}/${child}`)) : !removed.includes(name);
  };
  const parts = path.split("/");
  const obstacle = parts
    .map((_, index) => parts.slice(0, index + 1).join("/"))
    .find((start) => {
      const stats = ifPresent(() => lstatSync(join(root, start)));
      return stats && (start === path || !stats.isDirectory());
    });
  return obstacle !== undefined && stays(obstacle);
}

function removeWithEmptyFolders(root: string, path: string): void {
  rmSync(join(root, path), { force: true });
  const isDisposable = (folder: string): boolean => folder !== process.cwd() && readdirSync(folder).length === 0;
  for (let folder = dirname(join(root, path)); isDisposable(folder); folder = dirname(folder)) rmdirSync(folder);
}
