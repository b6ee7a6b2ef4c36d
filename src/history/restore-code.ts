// Makes the project's working files match earlier code. The branch and the index stay as they are. A file is replaced
// or removed only after its exact bytes are in the snapshot that is the way back.

import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Captured, captureFiles, EXECUTABLE_MODE, LINK_MODE } from "../project/file-snapshots/capture.ts";
import { writeSnapshot } from "../project/file-snapshots/format.ts";
import {
  addSnapshotRefs,
  listSnapshotRefs,
  pruneSnapshots,
  WAYS_BACK,
  withSnapshotLock,
} from "../project/file-snapshots/refs.ts";
import { readObjectsInBatches } from "../project/object-batches.ts";
import { alsoReading, snapshotRepository } from "../project/private-store.ts";
import { type Checkout, projectHead } from "../project/repository.ts";
import { statInCheckout, uncommitted } from "../project/snapshot.ts";
import { captureLimits, snapshotRetention } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { ifPresent, removeEmptyFolders, replaceFile } from "../system/files.ts";
import { askGit, nulSeparated } from "../system/git.ts";
import type { Code } from "./code-at.ts";
import { gitOnEntries, planRestore, type RestorePlan, type WantedFile } from "./restore-plan.ts";

export interface RestoredFiles {
  written: string[];
  removed: string[];
  /** Files that may differ from the code, and were not touched because nothing could bring them back. */
  left: string[];
}

interface RestoreFilesOptions {
  dryRun: boolean;
  /** Told the ref of the way back, before any file changes. */
  onSaved: (ref: string) => void;
}

export function restoreFiles(
  state: State,
  code: Code,
  { dryRun, onSaved }: RestoreFilesOptions,
): Promise<RestoredFiles> {
  const { project } = state;
  return withSnapshotLock(project, async () => {
    const changes = await uncommitted(project);
    const plan = await planRestore(project, code, changes);
    const limits = { ...captureLimits(state), maxAddedBytes: Number.POSITIVE_INFINITY };
    const saved = await captureFiles(project, changes, limits, { committedPaths: plan.committed, dryRun });
    const hasWork = plan.toWrite.length + plan.toRemove.length > 0;
    const wayBack = hasWork && !dryRun ? await keepWayBack(project, saved) : undefined;
    if (wayBack) onSaved(wayBack);
    const result = await applyPlan(project, plan, saved, dryRun);
    if (wayBack) await pruneSnapshots(project, await listSnapshotRefs(project), snapshotRetention(state), wayBack);
    return result;
  });
}

async function keepWayBack(project: Checkout, { files, deleted, leftOut }: Captured): Promise<string> {
  const id = writeSnapshot(project, files, { base: await projectHead(project), deleted, leftOut });
  const ref = `${WAYS_BACK}/${Date.now()}`;
  await addSnapshotRefs(project, [{ ref, id }]);
  return ref;
}

async function applyPlan(
  project: Checkout,
  plan: RestorePlan,
  saved: Captured,
  dryRun: boolean,
): Promise<RestoredFiles> {
  const written: string[] = [];
  const write = async (files: WantedFile[]): Promise<void> => {
    if (!dryRun) await writeFiles(project, files);
    for (const { path } of files) written.push(path);
  };
  const isFree = ({ path }: WantedFile, removed: Set<string>): boolean =>
    saved.files.has(path) || !isInTheWay(project.root, path, removed);
  const blocked = plan.toWrite.filter((file) => !isFree(file, new Set()));
  await write(plan.toWrite.filter((file) => isFree(file, new Set())));

  // A file that the restored .gitignore covers is missing from the code for that reason, and may well have been there.
  const removable = plan.toRemove.filter((path) => saved.files.has(path));
  const ignored = await findIgnored(project, removable);
  const removed = new Set(removable.filter((path) => !ignored.has(path)));
  if (!dryRun) for (const path of removed) removeWithEmptyFolders(project.root, path);
  await write(blocked.filter((file) => isFree(file, removed)));

  const done = new Set([...written, ...removed]);
  const differing = [...plan.toWrite.map(({ path }) => path), ...plan.toRemove, ...plan.untouchable];
  return { written: written.sort(), removed: [...removed], left: differing.filter((path) => !done.has(path)).sort() };
}

async function findIgnored({ root }: Checkout, paths: string[]): Promise<Set<string>> {
  // The leading dot keeps git from reading a name that starts with a colon as a pattern.
  const input = paths.map((path) => `./${path}\0`).join("");
  const ignored = await askGit(["check-ignore", "-z", "--stdin"], { cwd: root, input });
  return new Set(nulSeparated(ignored).map((path) => path.slice("./".length)));
}

/** Raw files go first, since a .gitattributes among them decides how git writes the others. */
async function writeFiles(project: Checkout, files: WantedFile[]): Promise<void> {
  const rawById = new Map<string, WantedFile[]>();
  for (const file of files) if (file.isRaw) rawById.set(file.id, [...(rawById.get(file.id) ?? []), file]);
  const blobs = readObjectsInBatches(project, [...rawById.keys()], alsoReading(snapshotRepository(project)));
  for await (const { id, content } of blobs)
    for (const file of rawById.get(id) ?? []) writeRawFile(project, file, content);

  const filtered = files.filter(({ isRaw }) => !isRaw);
  await gitOnEntries(project, filtered, ["checkout-index", "--all", "--force"]);
}

function writeRawFile(project: Checkout, { path, mode }: WantedFile, content: Buffer): void {
  const file = join(project.root, path);
  const earlier = statInCheckout(project, path);
  if (earlier?.isDirectory()) removeEmptyFolders(file);
  if (mode === LINK_MODE) {
    mkdirSync(dirname(file), { recursive: true });
    rmSync(file, { force: true });
    symlinkSync(content, file);
    return;
  }
  // A file that others could not read stays that way.
  const allowed = earlier?.isFile() && (earlier.mode & 0o044) === 0 ? 0o700 : 0o777;
  replaceFile(file, content, { mode: (mode === EXECUTABLE_MODE ? 0o777 : 0o666) & allowed });
}

/** Whether a file or link is at the path, below it, or in the place of one of its folders, once `removed` are gone. */
function isInTheWay(root: string, path: string, removed: Set<string>): boolean {
  const stays = (name: string): boolean =>
    lstatSync(join(root, name)).isDirectory()
      ? readdirSync(join(root, name)).some((child) => stays(`${name}/${child}`))
      : !removed.has(name);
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
