// Writing out a tree costs more than all else that evaluate does, so the files that nothing has touched are used again.
// What tells them is the time of an inode's last change, which no program can set. Git's own test is to the second.
import { chmodSync, type Dirent, lstatSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { ifPresent, readCache } from "../../system/files.ts";
import { sleep } from "../../system/time.ts";

/** A folder at a moment when it held one tree and nothing else. */
interface Seal {
  tree: string;
  /** When git finished its index, which is the last thing that it writes. */
  time: number;
  names: string[];
}

function makeWritable(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(`${folder}/${entry.name}`);
}

/** Even one in which a check left read-only folders, as Go's module cache and tests of permissions do. */
export function removeFolder(folder: string): void {
  const remove = (): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  try {
    remove();
  } catch (error) {
    if (!lstatSync(folder).isDirectory()) throw error;
    makeWritable(folder);
    remove();
  }
}

const sealOf = (index: string): string => `${index}.json`;

export async function seal(folder: string, index: string, tree: string): Promise<void> {
  const time = lstatSync(index).ctimeMs;
  const text = JSON.stringify({ tree, time, names: readdirSync(folder) } satisfies Seal);
  // The file system's clock moves in ticks, and whatever happens next must fall in a later one.
  for (;;) {
    writeFileSync(sealOf(index), text);
    if (lstatSync(sealOf(index)).ctimeMs !== time) return;
    await sleep(1);
  }
}

/** The entries of the folders that a sweep found untouched, by path and time of change. */
export type Listings = Map<string, Dirent[]>;

/**
 * Removes all that was made or changed since the seal, and gives the tree that the remaining files belong to.
 * `onlyAdded` leaves the files that were edited in place to the next sweep, and so need not look at each.
 */
export function sweep(folder: string, index: string, listings: Listings, onlyAdded = false): string | undefined {
  const sealed = readCache<Seal>(sealOf(index));
  const isSound =
    sealed &&
    sealed.time <= Date.now() &&
    sealed.time === ifPresent(() => lstatSync(index))?.ctimeMs &&
    ifPresent(() => lstatSync(folder))?.isDirectory();
  if (!isSound) {
    discard(folder, index);
    return undefined;
  }
  const visit = (path: string): void => {
    const stats = lstatSync(path);
    if (stats.ctimeMs > sealed.time) removeFolder(path);
    else if (stats.isDirectory()) {
      const key = `${stats.ctimeMs} ${path}`;
      const entries = listings.get(key) ?? readdirSync(path, { withFileTypes: true });
      listings.set(key, entries);
      for (const entry of entries) if (!onlyAdded || entry.isDirectory()) visit(`${path}/${entry.name}`);
    }
  };
  try {
    for (const name of readdirSync(folder))
      (name !== ".git" && sealed.names.includes(name) ? visit : removeFolder)(`${folder}/${name}`);
    return sealed.tree;
  } catch {
    // A name that is not UTF-8, say, cannot be looked at.
    discard(folder, index);
    return undefined;
  }
}

export function discard(folder: string, index: string): void {
  for (const path of [sealOf(index), index, folder]) removeFolder(path);
}
