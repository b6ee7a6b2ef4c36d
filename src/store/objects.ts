import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { type NewFile, replaceFiles } from "../system/files.ts";
import { historyGit } from "./history.ts";
import { writeCommit, writeObject } from "./isomorphic-git.lib.ts";
import type { Location } from "./location.ts";
import { treesAt } from "./read-trees.ts";
import { editTree, TREE_MODE, type TreeEntry } from "./tree.ts";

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

/** All that isomorphic-git needs to make objects. It would write them in place, so they are only added to `made`. */
function collectingFileSystem(
  history: string,
  made: Map<string, NewFile>,
): {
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
  const writeFile = async (file: string, content: Uint8Array): Promise<unknown> =>
    made.set(file, { file, content, stagingFolder: join(history, "objects"), mode: 0o444 });
  // It insists on the other calls.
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

export const loadObjectWriter = (): unknown => writeObject;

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
  const made = new Map<string, NewFile>();
  const store = { fs: collectingFileSystem(location.history, made), gitdir: location.history };
  const put = (type: "blob" | "tree", object: Buffer): Promise<string> =>
    writeObject({ ...store, type, object, format: "content" });

  const edits = new Map<string, Map<string, TreeEntry | null>>([[".", new Map()]]);
  for (const path of contents.keys()) {
    for (let folder = posix.dirname(path); !edits.has(folder); folder = posix.dirname(folder))
      edits.set(folder, new Map());
  }
  const folders = [...edits.keys()].sort((a, b) => depth(b) - depth(a));
  const olds = parent ? await treesAt(location, parent, folders) : undefined;
  const record = (path: string, entry: TreeEntry | null): unknown =>
    edits.get(posix.dirname(path))?.set(posix.basename(path), entry);
  const packed = contents.size > BULK ? await packBlobs(location, contents) : undefined;
  for (const [path, object] of contents) {
    const oid = object && (packed?.get(path) ?? (await put("blob", object)));
    record(path, object && oid ? { mode: isScript(object) ? "100755" : "100644", oid } : null);
  }

  for (const folder of folders) {
    const before = olds?.get(folder) ?? Buffer.alloc(0);
    const after = editTree(before, edits.get(folder) ?? new Map());
    if (folder !== ".") {
      const oid = after.length > 0 ? await put("tree", after) : undefined;
      if (oid) trees.set(folder, oid);
      // A file may have the name of a folder that is gone, or that never was.
      if (oid || (olds?.has(folder) && !contents.get(folder))) record(folder, oid ? { mode: TREE_MODE, oid } : null);
    } else if (secondParent || !after.equals(before)) {
      const who = { ...author, timestamp: Math.floor(Date.now() / 1000), timezoneOffset: 0 };
      const commit = {
        tree: await put("tree", after),
        parent: [parent, secondParent].filter((id) => id !== undefined),
        author: who,
        committer: who,
        message,
      };
      const id = await writeCommit({ ...store, commit });
      await replaceFiles([...made.values()]);
      return { commit: id, trees };
    }
  }
  return undefined;
}

const depth = (folder: string): number => (folder === "." ? 0 : folder.split("/").length);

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
