// Chooses which working files a snapshot holds, and copies their bytes into the private store.
import { readFileSync, readlinkSync, type Stats } from "node:fs";
import { join } from "node:path";
import { compareText } from "../../system/text.ts";
import { makeObject, objectFormat } from "../private-store.ts";
import type { Checkout } from "../repository.ts";
import {
  type Change,
  holdsNewSecret,
  type LeftOutFile,
  reasonToSkipUnread,
  type SnapshotOptions,
  statInCheckout,
} from "../snapshot.ts";
import type { Version } from "../trees.ts";
import { addSnapshotObject, hasSnapshotObject } from "./format.ts";

export interface CaptureLimits extends SnapshotOptions {
  /** The most that the snapshot may add to the store. Content that is there already is free. */
  maxAddedBytes: number;
  /** The most that it may hold in all, so that one folder of output cannot push out every other snapshot. */
  maxHeldBytes: number;
}

export interface Captured {
  files: Map<string, Version>;
  deleted: string[];
  leftOut: LeftOutFile[];
}

export const OVER_THE_LIMIT = "over the snapshot's size limit";
export const LINK_MODE = "120000";
export const EXECUTABLE_MODE = "100755";

export function modeOf(stats: Stats): string {
  if (stats.isSymbolicLink()) return LINK_MODE;
  return stats.mode & 0o100 ? EXECUTABLE_MODE : "100644";
}

/** A file's bytes, or the target of a link. */
export const readWorkingFile = (file: string, stats: Stats): Buffer =>
  stats.isSymbolicLink() ? readlinkSync(file, "buffer") : readFileSync(file);

interface Candidate {
  path: string;
  stats: Stats;
  /** Whether it is the same to git as the committed file, so that saving it gives away nothing new. */
  isCommitted: boolean;
}

/**
 * Copies the uncommitted files, the smallest first, and then any `committedPaths`. The caller holds the snapshots'
 * lock. A dry run gives the same result and writes nothing.
 */
export async function captureFiles(
  project: Checkout,
  changes: Change[],
  limits: CaptureLimits,
  { committedPaths = [] as string[], dryRun = false } = {},
): Promise<Captured> {
  const { candidates, deleted, leftOut } = sortChanges(project, changes, limits);
  for (const path of committedPaths) {
    const stats = statInCheckout(project, path);
    if (stats?.isFile() || stats?.isSymbolicLink()) candidates.push({ path, stats, isCommitted: true });
  }
  candidates.sort(
    (a, b) =>
      Number(a.isCommitted) - Number(b.isCommitted) || a.stats.size - b.stats.size || compareText(a.path, b.path),
  );

  const format = objectFormat(project);
  const files = new Map<string, Version>();
  let bytesRead = 0;
  let bytesAdded = 0;
  /** Returns the reason where the file is left out. */
  const save = async ({ path, stats, isCommitted }: Candidate): Promise<string | undefined> => {
    if (bytesRead + stats.size > limits.maxHeldBytes) return OVER_THE_LIMIT;
    let content: Buffer;
    try {
      content = readWorkingFile(join(project.root, path), stats);
    } catch {
      return "cannot be read";
    }
    bytesRead += content.length;
    const blob = makeObject(format, "blob", content);
    const cost = hasSnapshotObject(project, blob.id) ? 0 : content.length;
    if (bytesAdded + cost > limits.maxAddedBytes) return OVER_THE_LIMIT;
    if (!isCommitted && (await holdsNewSecret(project, path, content))) return "holds a secret";
    bytesAdded += cost;
    if (!dryRun) addSnapshotObject(project, blob);
    files.set(path, { mode: modeOf(stats), id: blob.id });
    return undefined;
  };
  for (const candidate of candidates) {
    const reason = await save(candidate);
    if (reason) leftOut.push({ path: candidate.path, reason });
  }
  return { files, deleted, leftOut: leftOut.sort((a, b) => compareText(a.path, b.path)) };
}

/** Tells the changed paths apart without reading any file. */
function sortChanges(
  project: Checkout,
  changes: Change[],
  options: SnapshotOptions,
): Omit<Captured, "files"> & { candidates: Candidate[] } {
  // After `git rm --cached`, git names the path twice if the file is still there, unless it now ignores the file.
  const present = new Set(
    changes.filter(({ gone, removedFromIndex }) => !gone && !removedFromIndex).map(({ path }) => path),
  );
  const candidates: Candidate[] = [];
  const deleted: string[] = [];
  const leftOut: LeftOutFile[] = [];
  for (const path of new Set(changes.map((change) => change.path))) {
    const stats = present.has(path) ? statInCheckout(project, path) : undefined;
    const reason = reasonToSkipUnread(path, stats, options);
    if (reason) leftOut.push({ path, reason });
    else if (!stats) deleted.push(path);
    else if (stats.isDirectory()) leftOut.push({ path, reason: "a repository of its own" });
    else candidates.push({ path, stats, isCommitted: false });
  }
  return { candidates, deleted, leftOut };
}
