// Tells what a command changed among the files that git does not track, and copies or removes just those files.
import {
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent } from "../../system/files.ts";
import { removeFolder } from "./sweep.ts";

/** Each path from a root, with a stamp that changes when the file does. A folder comes before what it holds. */
export type Listing = Map<string, string>;

export interface Difference {
  added: string[];
  changed: string[];
  removed: string[];
}

const FOLDER = "folder";
const READ_AND_ENTER = 0o500;

function stampFile(stats: Stats): string {
  if (stats.isDirectory()) return FOLDER;
  // No program can set the time of an inode's last change. But it also moves when another project links the same
  // file from the store of pnpm or uv.
  const changedAt = stats.nlink > 1 ? "" : stats.ctimeMs;
  return `${stats.ino} ${stats.mode} ${stats.size} ${stats.mtimeMs} ${changedAt}`;
}

/** Lists `paths` and all below them, without following links. Sockets and pipes are left out. */
export function listFiles(root: string, paths: string[], skip?: (path: string) => boolean): Listing {
  const listing: Listing = new Map();
  const visit = (path: string): void => {
    if (skip?.(path)) return;
    // A server that set-up started may remove its files at any moment.
    const stats = ifPresent(() => lstatSync(`${root}/${path}`));
    if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return;
    listing.set(path, stampFile(stats));
    if (!stats.isDirectory() || (stats.mode & READ_AND_ENTER) !== READ_AND_ENTER) return;
    for (const name of ifPresent(() => readdirSync(`${root}/${path}`)) ?? []) visit(`${path}/${name}`);
  };
  for (const path of paths) visit(path);
  return listing;
}

export function compareListings(before: Listing, after: Listing): Difference {
  const difference: Difference = { added: [], changed: [], removed: [] };
  for (const [path, stamp] of after) {
    if (!before.has(path)) difference.added.push(path);
    else if (before.get(path) !== stamp) difference.changed.push(path);
  }
  for (const path of before.keys()) {
    if (!after.has(path)) difference.removed.push(path);
  }
  return difference;
}

export const isFolder = (listing: Listing, path: string): boolean => listing.get(path) === FOLDER;

/** Copies each path by itself, so a folder is made empty. It gives the listing of the copies. */
export function copyFiles(fromRoot: string, toRoot: string, paths: string[]): Listing {
  const copies: Listing = new Map();
  for (const path of paths) {
    const from = join(fromRoot, path);
    const to = join(toRoot, path);
    const stats = lstatSync(from);
    const old = ifPresent(() => lstatSync(to));
    // Writing over a file would also write through its links.
    if (old && !(old.isDirectory() && stats.isDirectory())) removeFolder(to);
    if (!copies.has(dirname(path))) mkdirSync(dirname(to), { recursive: true });
    if (stats.isDirectory()) {
      mkdirSync(to, { recursive: true });
    } else if (stats.isSymbolicLink()) {
      symlinkSync(readlinkSync(from), to);
    } else {
      copyFileSync(from, to, constants.COPYFILE_FICLONE);
      utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    }
    copies.set(path, stampFile(lstatSync(to)));
  }
  return copies;
}

/** Removes some paths of a listing. A folder stays if it also holds something that was not listed. */
export function removeFiles(root: string, listing: Listing, paths: string[]): void {
  for (const path of [...paths].reverse()) {
    const file = join(root, path);
    if (!isFolder(listing, path)) removeFolder(file);
    else if (ifPresent(() => readdirSync(file))?.length === 0) rmdirSync(file);
  }
}

/** Renames those of `paths` that exist. A link that a check put in place of a parent folder is not followed. */
export function movePaths(fromRoot: string, toRoot: string, paths: string[]): void {
  for (const path of paths) {
    const from = join(fromRoot, path);
    if (!existsSync(from) || realpathSync(dirname(from)) !== join(realpathSync(fromRoot), dirname(path))) continue;
    mkdirSync(dirname(join(toRoot, path)), { recursive: true });
    renameSync(from, join(toRoot, path));
  }
}
