// Works out which working files differ from the code that is to be restored. It changes nothing.
import { join } from "node:path";
import { modeOf, readWorkingFile } from "../project/file-snapshots/capture.ts";
import { alsoReading, makeObject, objectFormat, snapshotRepository } from "../project/private-store.ts";
import { type Checkout, projectHead } from "../project/repository.ts";
import { type Change, statInCheckout } from "../project/snapshot.ts";
import {
  gitIn,
  isSameVersion,
  listTree,
  SUBMODULE_MODE,
  treeOf,
  type Version,
  withIndexCopy,
} from "../project/trees.ts";
import { nulSeparated } from "../system/git.ts";
import type { Code } from "./code-at.ts";

/** A file as it is to be written. */
export interface WantedFile extends Version {
  path: string;
  /** Whether the blob holds the file's own bytes. Otherwise it goes through the project's filters. */
  isRaw: boolean;
}

export interface RestorePlan {
  toWrite: WantedFile[];
  toRemove: string[];
  /** Those of the above that git has committed just as they are. */
  committed: string[];
  /** Paths that differ and must not be touched: submodules, and files that the snapshot left out. */
  untouchable: string[];
}

export async function planRestore(project: Checkout, code: Code, changes: Change[]): Promise<RestorePlan> {
  const { tree, snapshot } = code;
  const head = await listTree(project, await treeOf(project, await projectHead(project)));
  const base = tree ? await listTree(project, tree) : new Map<string, Version>();
  const dirty = new Set(changes.map(({ path }) => path));

  const paths = new Set([...(snapshot?.files.keys() ?? []), ...(snapshot?.deleted ?? [])]);
  // Without the commit that a snapshot sat on, nothing is known about the other files.
  if (tree) {
    for (const path of dirty) paths.add(path);
    for (const path of [...head.keys(), ...base.keys()])
      if (!isSameVersion(head.get(path), base.get(path))) paths.add(path);
  }

  const deleted = new Set(snapshot?.deleted);
  const leftOut = new Set(snapshot?.leftOut.map(({ path }) => path));
  const wanted: WantedFile[] = [];
  const toRemove: string[] = [];
  const untouchable: string[] = [];
  for (const path of [...paths].sort()) {
    const saved = snapshot?.files.get(path);
    const version = saved ?? (deleted.has(path) ? undefined : base.get(path));
    const stats = statInCheckout(project, path);
    const isRepository = path.endsWith("/") || [version?.mode, head.get(path)?.mode].includes(SUBMODULE_MODE);
    if (isRepository || (leftOut.has(path) && stats)) untouchable.push(path);
    else if (version) wanted.push({ path, ...version, isRaw: saved !== undefined && !snapshot?.importedAs });
    else if (stats && !stats.isDirectory()) toRemove.push(path);
  }

  const differing = await findDiffering(project, wanted);
  const toWrite = wanted.filter(({ path }) => differing.has(path));
  // Git calls a file unchanged if it was told to overlook its edits, so each is compared with its committed version.
  const seemingly = [...toWrite.map(({ path }) => path), ...toRemove].flatMap((path) => {
    const version = dirty.has(path) ? undefined : head.get(path);
    return version ? { path, ...version, isRaw: false } : [];
  });
  const overlooked = await findDiffering(project, seemingly);
  return {
    toWrite: toWrite.filter(({ path }) => !overlooked.has(path)),
    toRemove: toRemove.filter((path) => !overlooked.has(path)),
    committed: seemingly.map(({ path }) => path).filter((path) => !overlooked.has(path)),
    untouchable: [...untouchable, ...overlooked],
  };
}

/** The paths at which the working file is missing, or is not this version. */
async function findDiffering(project: Checkout, files: WantedFile[]): Promise<Set<string>> {
  const format = objectFormat(project);
  const hasBytes = (file: WantedFile): boolean => {
    const stats = statInCheckout(project, file.path);
    if (!stats?.isFile() && !stats?.isSymbolicLink()) return false;
    try {
      const { id } = makeObject(format, "blob", readWorkingFile(join(project.root, file.path), stats));
      return isSameVersion({ id, mode: modeOf(stats) }, file);
    } catch {
      return false;
    }
  };
  const raw = files.filter((file) => file.isRaw && !hasBytes(file)).map(({ path }) => path);
  const filtered = files.filter(({ isRaw }) => !isRaw);
  return new Set([...raw, ...(await gitOnEntries(project, filtered, ["diff", "--name-only", "-z", "--no-ext-diff"]))]);
}

/** Runs a git command against a throwaway index that has only these entries, and returns the paths that it prints. */
export async function gitOnEntries(project: Checkout, files: WantedFile[], args: string[]): Promise<string[]> {
  if (files.length === 0) return [];
  return withIndexCopy(project, async (index) => {
    const env = { ...index, ...alsoReading(snapshotRepository(project)) };
    const settings = ["-c", "diff.autoRefreshIndex=true", "-c", "core.ignoreStat=false"];
    const run = (words: string[], input?: string): Promise<string> =>
      gitIn(project, [...settings, ...words], { env, input });
    await run(["read-tree", "--empty"]);
    await run(
      ["update-index", "-z", "--index-info"],
      files.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`).join(""),
    );
    return nulSeparated(await run(args));
  });
}
