// Looks into the snapshots without restoring them.
import { gitInSnapshots, readSnapshot, readSnapshotBlob } from "../project/file-snapshots/format.ts";
import { listSnapshotRefs, type SnapshotRef } from "../project/file-snapshots/refs.ts";
import { alsoReading, snapshotRepository } from "../project/private-store.ts";
import type { Checkout } from "../project/repository.ts";
import type { LeftOutFile } from "../project/snapshot.ts";
import { listTree, tryGitIn } from "../project/trees.ts";
import type { State } from "../records/state.ts";
import { UserError } from "../system/errors.ts";
import { type Code, findCode } from "./code-at.ts";

export interface SnapshotContents {
  /** The project's commit that the files sat on. */
  base?: string;
  files: string[];
  deleted: string[];
  leftOut: LeftOutFile[];
}

export interface SnapshotListing {
  snapshots: (SnapshotRef & SnapshotContents)[];
  /** How many older ones the limit cut off. */
  older: number;
}

/** The newest first. With a `path`, only the snapshots that hold that file. */
export async function listSnapshots(
  { project }: State,
  { limit = 20, path }: { limit?: number; path?: string },
): Promise<SnapshotListing> {
  const all = await listSnapshotRefs(project);
  const refs = path === undefined ? all : await keepThoseHolding(project, all, path);
  const snapshots: SnapshotListing["snapshots"] = [];
  for (const ref of refs.slice(0, limit))
    snapshots.push({ ...ref, ...contentsOf({ snapshot: await readSnapshot(project, ref.id) }) });
  return { snapshots, older: refs.length - snapshots.length };
}

async function keepThoseHolding(project: Checkout, refs: SnapshotRef[], path: string): Promise<SnapshotRef[]> {
  if (refs.length === 0) return [];
  const input = refs.map(({ id }) => `${id}:${path}\n`).join("");
  const answers = (await gitInSnapshots(project, ["cat-file", "--batch-check=%(objecttype)"], input)).split("\n");
  return refs.filter((_, index) => answers[index] === "blob" || answers[index] === "tree");
}

const contentsOf = ({ snapshot }: Code): SnapshotContents => ({
  base: snapshot?.base,
  files: [...(snapshot?.files.keys() ?? [])],
  deleted: snapshot?.deleted ?? [],
  leftOut: snapshot?.leftOut ?? [],
});

/** The uncommitted changes in the code that `typed` names. */
export const describeSnapshot = async (state: State, typed: string): Promise<SnapshotContents> =>
  contentsOf(await findCode(state, typed));

/** The bytes of a file, as restoring the code that `typed` names would write them. `path` starts at the project's root. */
export async function readFileAt(state: State, typed: string, path: string): Promise<Buffer> {
  const { project } = state;
  const { tree, snapshot } = await findCode(state, typed);
  const saved = snapshot?.files.get(path);
  if (saved && !snapshot?.importedAs) return readSnapshotBlob(project, saved.id);

  const missing = (why: string): UserError =>
    new UserError(
      "no-file",
      `${typed} does not hold ${path}${why}.`,
      "`agentstate snapshot list FILE` lists those that hold a file.",
    );
  const leftOut = snapshot?.leftOut.find((file) => file.path === path);
  if (leftOut) throw missing(`, which was left out (${leftOut.reason})`);
  if (snapshot?.deleted.includes(path)) throw missing(", which was deleted by then");
  const version = saved ?? (tree ? (await listTree(project, tree)).get(path) : undefined);
  if (!version) throw missing("");
  const { code, stdout, stderr } = await tryGitIn(project, ["cat-file", "--filters", `--path=${path}`, version.id], {
    env: alsoReading(snapshotRepository(project)),
  });
  if (code !== 0) throw missing(` in a form that git can read: ${stderr.trim()}`);
  return stdout;
}
