import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { replaceFile } from "../system/files.ts";
import { historyGit, readObjects } from "./history.ts";
import { writeCommit, writeObject } from "./isomorphic-git.lib.ts";
import type { Location } from "./location.ts";
import { damagedHistory, editTree, TREE_MODE, type TreeEntry } from "./tree.ts";

/** New content by path; null removes the file. */
export type Contents = Map<string, Buffer | null>;

export interface Author {
  name: string;
  email: string;
}

export interface WrittenCommit {
  commit: string;
  /** The new tree id of each folder that changed. */
  trees: Map<string, string>;
}

/** Past this many files, one pack is much quicker than a flushed file for each. */
export const BULK = 64;

export const isScript = (content: Buffer): boolean => content.toString("latin1", 0, 2) === "#!";

/** All that isomorphic-git needs to write objects, made atomic: by itself it writes in place. */
function atomicFileSystem(history: string): {
  promises: Record<
    "readFile" | "writeFile" | "stat" | "lstat" | "mkdir" | "rmdir" | "unlink" | "readdir",
    (path: string, bytes: Uint8Array) => Promise<unknown>
  >;
} {
  const stat = async (path: string): Promise<unknown> => {
    const stats = statSync(path);
    // An empty object is what a crash leaves. Calling it missing gets it written again.
    if (stats.isFile() && stats.size === 0) throw Object.assign(new Error("empty object"), { code: "ENOENT" });
    return stats;
  };
  const writeFile = async (path: string, bytes: Uint8Array): Promise<void> =>
    replaceFile(path, bytes, { durable: true, stagingFolder: join(history, "objects"), mode: 0o444 });
  // It insists on the other calls, and retries a failed write once after `mkdir`, which `replaceFile` does itself.
  const unused = async (): Promise<void> => {};
  const others = {
    readFile: unused,
    mkdir: unused,
    rmdir: unused,
    unlink: unused,
    readdir: unused,
    readlink: unused,
    symlink: unused,
  };
  return { promises: { ...others, stat, lstat: stat, writeFile } };
}

/** Writes the objects of a commit that applies `contents` to `parent`. Returns undefined where nothing changes. */
export async function writeCommitObjects(
  location: Location,
  parent: string | undefined,
  contents: Contents,
  message: string,
  author: Author,
  secondParent?: string,
): Promise<WrittenCommit | undefined> {
  const trees = new Map<string, string>();
  const store = { fs: atomicFileSystem(location.history), gitdir: location.history };
  const put = (type: "blob" | "tree", object: Buffer): Promise<string> =>
    writeObject({ ...store, type, object, format: "content" });

  const edits = new Map<string, Map<string, TreeEntry | null>>([[".", new Map()]]);
  for (const path of contents.keys()) {
    for (let folder = posix.dirname(path); !edits.has(folder); folder = posix.dirname(folder))
      edits.set(folder, new Map());
  }
  const folders = [...edits.keys()].sort((a, b) => depth(b) - depth(a));
  const oldTrees = parent
    ? readObjects(
        location,
        folders.map((folder) => `${parent}:${folder === "." ? "" : folder}`),
        "tree",
      )
    : [];
  const record = (path: string, entry: TreeEntry | null): unknown =>
    edits.get(posix.dirname(path))?.set(posix.basename(path), entry);
  const writeBlobs = async (): Promise<void> => {
    const packed = contents.size > BULK ? await packBlobs(location, contents) : undefined;
    for (const [path, object] of contents) {
      const oid = object && (packed?.get(path) ?? (await put("blob", object)));
      record(path, object && oid ? { mode: isScript(object) ? "100755" : "100644", oid } : null);
    }
  };
  const [olds] = await Promise.all([oldTrees, writeBlobs()]);
  if (parent)
    await assertReadable(
      location,
      parent,
      folders.filter((_, index) => !olds[index]),
    );

  for (const [index, folder] of folders.entries()) {
    const before = olds[index] ?? Buffer.alloc(0);
    const after = editTree(before, edits.get(folder) ?? new Map());
    if (folder !== ".") {
      const oid = after.length > 0 ? await put("tree", after) : undefined;
      if (oid) trees.set(folder, oid);
      // A file may have the name of a folder that is gone, or that never was.
      if (oid || (olds[index] && !contents.get(folder))) record(folder, oid ? { mode: TREE_MODE, oid } : null);
    } else if (secondParent || !after.equals(before)) {
      const who = { ...author, timestamp: Math.floor(Date.now() / 1000), timezoneOffset: 0 };
      const commit = {
        tree: await put("tree", after),
        parent: [parent, secondParent].filter((id) => id !== undefined),
        author: who,
        committer: who,
        message,
      };
      return { commit: await writeCommit({ ...store, commit }), trees };
    }
  }
  return undefined;
}

const depth = (folder: string): number => (folder === "." ? 0 : folder.split("/").length);

/** A damaged tree reads like a new folder, and building on that would drop every file in it. */
async function assertReadable(location: Location, parent: string, absent: string[]): Promise<void> {
  if (absent.length === 0) return;
  if (!absent.includes(".") && !(await historyGit(location, ["ls-tree", "-d", "--name-only", parent, "--", ...absent])))
    return;
  throw damagedHistory();
}

/** Gives each file's blob id. */
async function packBlobs(location: Location, contents: Contents): Promise<Map<string, string | undefined>> {
  const files = [...contents].filter((file): file is [string, Buffer] => file[1] !== null);
  const input = Buffer.concat([
    ...files.flatMap(([, blob], index) => [Buffer.from(`blob\nmark :${index + 1}\ndata ${blob.length}\n`), blob]),
    Buffer.from(files.map((_, index) => `get-mark :${index + 1}\n`).join("")),
  ]);
  const args = ["-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0"];
  const ids = (await historyGit(location, args, { input })).split("\n");
  return new Map(files.map(([path], index) => [path, ids[index]]));
}
