// A file snapshot is a parentless commit in the private store. Its tree holds only the uncommitted files, byte for
// byte, and its message is a JSON manifest that names the commit which they sat on. It needs nothing from the project,
// so its files outlast `git gc`, a rewritten history, a pruned LFS cache and a filter that has gone.
import { existsSync, statSync } from "node:fs";
import { git, gitBytes, tryGit, WITHOUT_HOOKS } from "../../system/git.ts";
import {
  type GitObject,
  looseObjectFile,
  makeObject,
  objectFormat,
  snapshotRepository,
  writeLooseObject,
} from "../private-store.ts";
import type { Checkout } from "../repository.ts";
import type { LeftOutFile } from "../snapshot.ts";
import { parseTreeListing, type Version } from "../trees.ts";

export interface Manifest {
  /** The project's commit that the files sat on, or undefined before the first. */
  base?: string;
  deleted: string[];
  leftOut: LeftOutFile[];
  /**
   * Set where the snapshot was made from a whole tree, which came from another machine or an older version. It is the
   * id by which records know that snapshot. Its files are as git stores them, and need the project's filters.
   */
  importedAs?: string;
}

export interface FileSnapshot extends Manifest {
  id: string;
  files: Map<string, Version>;
}

const snapshotGitArguments = (project: Checkout, args: string[]): string[] => [
  `--git-dir=${snapshotRepository(project)}`,
  ...WITHOUT_HOOKS,
  ...args,
];

export const gitInSnapshots = (project: Checkout, args: string[], input?: string): Promise<string> =>
  git(snapshotGitArguments(project, args), { cwd: project.commonDir, input });

export const readSnapshotBlob = (project: Checkout, id: string): Promise<Buffer> =>
  gitBytes(snapshotGitArguments(project, ["cat-file", "blob", id]), { cwd: project.commonDir });

/** A file that a power cut left empty does not count, so that it is written again. */
export function hasSnapshotObject(project: Checkout, id: string): boolean {
  const stats = statSync(looseObjectFile(snapshotRepository(project), id), { throwIfNoEntry: false });
  return stats !== undefined && stats.size > 0;
}

export function addSnapshotObject(project: Checkout, object: GitObject): string {
  if (!hasSnapshotObject(project, object.id)) writeLooseObject(snapshotRepository(project), object);
  return object.id;
}

/** Writes a snapshot of blobs that are in the store, and returns its id. The same content always gets the same id. */
export function writeSnapshot(project: Checkout, files: Map<string, Version>, manifest: Manifest): string {
  const format = objectFormat(project);
  const add = (type: string, content: Buffer): string => addSnapshotObject(project, makeObject(format, type, content));
  const tree = writeTree(files, (content) => add("tree", content));
  const author = "agentstate <agentstate@localhost> 946684800 +0000";
  const commit = `tree ${tree}\nauthor ${author}\ncommitter ${author}\n\n${JSON.stringify(manifest)}\n`;
  return add("commit", Buffer.from(commit));
}

const FOLDER_MODE = "40000";

function writeTree(files: Map<string, Version>, addTree: (content: Buffer) => string): string {
  const entries: (Version & { name: string })[] = [];
  const folders = new Map<string, Map<string, Version>>();
  for (const [path, version] of files) {
    const slash = path.indexOf("/");
    if (slash < 0) {
      entries.push({ name: path, ...version });
      continue;
    }
    const name = path.slice(0, slash);
    const inside = folders.get(name) ?? new Map();
    folders.set(name, inside.set(path.slice(slash + 1), version));
  }
  for (const [name, inside] of folders) entries.push({ name, mode: FOLDER_MODE, id: writeTree(inside, addTree) });

  // Git orders entries by their bytes, as if a folder's name ended in a slash.
  const sorted = entries
    .map((entry) => ({ ...entry, key: Buffer.from(entry.mode === FOLDER_MODE ? `${entry.name}/` : entry.name) }))
    .sort((a, b) => Buffer.compare(a.key, b.key));
  const pieces = sorted.flatMap(({ mode, name, id }) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, "hex")]);
  return addTree(Buffer.concat(pieces));
}

/** The snapshot that has this id or the start of it, or that was imported under it. */
export async function readSnapshot(project: Checkout, id: string): Promise<FileSnapshot | undefined> {
  if (!/^[0-9a-f]{7,64}$/.test(id) || !existsSync(snapshotRepository(project))) return undefined;
  const commit = (await findCommit(project, id)) ?? (await findImported(project, id));
  if (!commit) return undefined;
  const [text, listing] = await Promise.all([
    gitInSnapshots(project, ["cat-file", "commit", commit]),
    gitInSnapshots(project, ["ls-tree", "-r", "-z", commit]),
  ]);
  const manifest: Manifest = JSON.parse(text.slice(text.indexOf("\n\n")));
  return { ...manifest, id: commit, files: parseTreeListing(listing) };
}

async function findCommit(project: Checkout, id: string): Promise<string | undefined> {
  const args = snapshotGitArguments(project, ["rev-parse", "-q", "--verify", `${id}^{commit}`]);
  const { code, stdout } = await tryGit(args, { cwd: project.commonDir });
  return code === 0 ? stdout.toString().trim() : undefined;
}

async function findImported(project: Checkout, id: string): Promise<string | undefined> {
  const search = ["rev-list", "--all", "-1", "--fixed-strings", `--grep="importedAs":"${id}`];
  return (await gitInSnapshots(project, search)) || undefined;
}
