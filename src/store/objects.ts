import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { UserError } from "../system/errors.ts";
import { replaceFile } from "../system/files.ts";
import { compareText } from "../system/text.ts";
import { historyGit, readObjects } from "./history.ts";
import { hashBlob, writeCommit, writeObject } from "./isomorphic-git.lib.ts";
import type { Location } from "./location.ts";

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

const TREE_MODE = "40000";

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
    const inBulk = contents.size > BULK;
    if (inBulk)
      await packBlobs(
        location,
        [...contents.values()].filter((content) => content !== null),
      );
    for (const [path, object] of contents) {
      const oid = object && (inBulk ? (await hashBlob({ object })).oid : await put("blob", object));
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
      const now = new Date();
      const who = { ...author, timestamp: Math.floor(now.getTime() / 1000), timezoneOffset: now.getTimezoneOffset() };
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

const damagedHistory = (): UserError =>
  new UserError("damaged-history", "An object in the state's history is damaged.", "Run `agentstate doctor --fix`.");

/** A damaged tree reads like a new folder, and building on that would drop every file in it. */
async function assertReadable(location: Location, parent: string, absent: string[]): Promise<void> {
  if (absent.length === 0) return;
  if (!absent.includes(".") && !(await historyGit(location, ["ls-tree", "-d", "--name-only", parent, "--", ...absent])))
    return;
  throw damagedHistory();
}

async function packBlobs(location: Location, blobs: Buffer[]): Promise<void> {
  const input = Buffer.concat(blobs.flatMap((blob) => [Buffer.from(`blob\ndata ${blob.length}\n`), blob]));
  await historyGit(location, ["-c", "pack.compression=1", "fast-import", "--quiet", "--depth=0"], { input });
}

interface TreeEntry {
  mode: string;
  oid: string;
}

/** Edits a tree's bytes in one pass. Parsing a folder of 10,000 tasks into objects costs more than a whole write. */
function editTree(tree: Buffer, edits: Map<string, TreeEntry | null>): Buffer {
  const binary = (name: string): string => Buffer.from(name).toString("latin1");
  // Git sorts a folder as if its name ended in a slash.
  const sortKey = (mode: string, name: string): string => (mode === TREE_MODE ? `${name}/` : name);
  const replaced = new Set([...edits.keys()].map(binary));
  const added = [...edits]
    .flatMap(([name, entry]) =>
      entry
        ? {
            key: sortKey(entry.mode, binary(name)),
            bytes: `${entry.mode} ${binary(name)}\0${Buffer.from(entry.oid, "hex").toString("latin1")}`,
          }
        : [],
    )
    .sort((a, b) => compareText(b.key, a.key));
  const old = tree.toString("latin1");
  let result = "";
  let copied = 0;
  for (let start = 0, end = 0; start < old.length; start = end) {
    const space = old.indexOf(" ", start);
    end = old.indexOf("\0", space) + 21;
    if (space < 0 || end <= space + 21) throw damagedHistory();
    const name = old.slice(space + 1, end - 21);
    const key = old[start] === "4" ? sortKey(TREE_MODE, name) : name;
    for (let next = added.at(-1); next && next.key <= key; next = added.at(-1)) {
      result += old.slice(copied, start) + added.pop()?.bytes;
      copied = start;
    }
    if (replaced.has(name)) {
      result += old.slice(copied, start);
      copied = end;
    }
  }
  return Buffer.from(
    result +
      old.slice(copied) +
      added
        .reverse()
        .map(({ bytes }) => bytes)
        .join(""),
    "latin1",
  );
}
