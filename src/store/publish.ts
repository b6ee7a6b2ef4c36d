// Makes a commit and its files visible together. New files are staged first, so that a full disk stops the write
// before anything changes. From the moment the intent is saved, the next command finishes what a killed one began.

import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ifPresent, type NewFile, readSaved, renameOver, replaceFile, replaceFiles } from "../system/files.ts";
import { checksum } from "../system/ids.ts";
import { allDone, nextTurn, sleep } from "../system/time.ts";
import { committedVersion } from "./committable.ts";
import { historyGit, historyGitSucceeds, historyHead } from "./history.ts";
import type { Location } from "./location.ts";
import { BULK, isScript } from "./objects.ts";

export interface FileChange {
  /** What the file held when it was read; null if it did not exist. */
  before: Buffer | null;
  after: Buffer | null;
}

export interface Move {
  parent: string;
  commit: string;
}

interface StagedFile {
  path: string;
  before: string | null;
  action: "write" | "remove" | "keep";
  /** Whether the file holds private spans, which the commit lacks. */
  isPartlyPrivate?: boolean;
}

interface Intent extends Move {
  files: StagedFile[];
}

const GIT_LOCKS = ["HEAD.lock", "refs/heads/main.lock", "index.lock"];
const STALE_GIT_LOCK_MS = 5000;
/** `git commit` holds this one while its editor is open. */
const ABANDONED_INDEX_LOCK_MS = 30 * 60_000;

const idleFor = (file: string): number => Math.abs(Date.now() - (ifPresent(() => statSync(file).mtimeMs) ?? 0));

const intentFile = ({ history }: Location): string => join(history, "intent.json");
const stagingFolder = ({ local }: Location): string => join(local, "staging");
const fingerprint = (content: Buffer | null | undefined): string | null =>
  content ? checksum(content.toString("latin1")) : null;

export const hasUnfinishedWrite = (location: Location): boolean => existsSync(intentFile(location));

/**
 * Puts staged files in place and moves HEAD. With no `move`, as in a sandbox, only the files change. `meanwhile`
 * runs once both are done, while git updates its index.
 */
export async function publish(
  location: Location,
  files: StagedFile[],
  move?: Move,
  meanwhile?: () => Promise<void>,
): Promise<void> {
  if (!move) return putInPlace(location, files);
  replaceFile(intentFile(location), JSON.stringify({ ...move, files } satisfies Intent));
  try {
    await moveHead(location, move);
  } catch (error) {
    rmSync(intentFile(location), { force: true });
    throw error;
  }
  await finish(location, files, meanwhile);
}

/** Completes the write of a process that died. The caller holds the lock. */
export async function finishInterruptedWrite(location: Location): Promise<void> {
  if (!hasUnfinishedWrite(location)) return;
  // The dead process's git may still be running, or may have died too and left its locks.
  const locks = GIT_LOCKS.map((name) => join(location.history, name));
  for (let waited = 0; waited < 1000 && locks.some(existsSync); waited += 20) await sleep(20);
  for (const lock of locks) rmSync(lock, { force: true });
  const intent = readSaved<Intent>(intentFile(location));
  if (intent && (await historyHead(location)) === intent.parent) await historyGitSucceeds(location, updateRef(intent));
  const landed =
    intent &&
    ((await historyHead(location)) === intent.commit ||
      (await historyGitSucceeds(location, ["merge-base", "--is-ancestor", intent.commit, "HEAD"])));
  await finish(location, landed ? intent.files : []);
}

/** Writes the new files where `publish` finds them. The caller holds the lock. */
export async function stage(location: Location, changes: Map<string, FileChange>): Promise<StagedFile[]> {
  const [folder, inBulk] = [stagingFolder(location), changes.size > BULK];
  // Nothing reads a staged file before all are written, so thousands can do without a temporary name each.
  if (inBulk) rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const files: StagedFile[] = [];
  const few: NewFile[] = [];
  for (const [path, { before, after }] of changes) {
    const unchanged = before && after ? before.equals(after) : before === after;
    if (after && !unchanged) {
      const [file, mode] = [`${folder}/${files.length}`, isScript(after) ? 0o777 : 0o666];
      if (inBulk) writeFileSync(file, after, { flag: "wx", mode });
      else few.push({ file, content: after, mode });
    }
    files.push({
      path,
      before: fingerprint(before),
      action: unchanged ? "keep" : after ? "write" : "remove",
      isPartlyPrivate: (after && committedVersion(path, after) !== after) || undefined,
    });
    // Git is packing the same files, and is fed only when the event loop turns.
    if (files.length % BULK === 0) await nextTurn();
  }
  await replaceFiles(few);
  return files;
}

function putInPlace(location: Location, files: StagedFile[]): void {
  const [staging, made] = [stagingFolder(location), new Set<string>()];
  for (const [index, { path, before, action }] of files.entries()) {
    const file = `${location.folder}/${path}`;
    // A file saved by hand in the meantime stays; the history has this write's version.
    if (action === "keep" || fingerprint(existsSync(file) ? readFileSync(file) : null) !== before) continue;
    if (action === "remove") rmSync(file, { force: true });
    else {
      if (!made.has(dirname(file))) mkdirSync(dirname(file), { recursive: true });
      made.add(dirname(file));
      ifPresent(() => renameOver(`${staging}/${index}`, file));
    }
  }
}

async function finish(location: Location, files: StagedFile[], meanwhile?: () => Promise<void>): Promise<void> {
  putInPlace(location, files);
  // Git gets the end of its input only when the event loop turns.
  await allDone([refreshIndex(location, files), nextTurn().then(meanwhile)]);
  rmSync(intentFile(location), { force: true });
}

/** The index only makes `git status` quick and truthful, so a person's git holding it does not fail the write. */
export async function refreshIndex(location: Location, files: StagedFile[]): Promise<void> {
  const paths = files.filter((file) => !file.isPartlyPrivate).map(({ path }) => path);
  const partlyPrivate = files.filter((file) => file.isPartlyPrivate).map(({ path }) => path);
  // Adding such a file would store its private text as an object, so its entry is taken from the commit.
  if (partlyPrivate.length > 0) {
    await historyGitSucceeds(location, ["--literal-pathspecs", "reset", "-q", "--", ...partlyPrivate]);
  }
  const index = (some: string[], ...flags: string[]): Promise<boolean> =>
    historyGitSucceeds(location, ["update-index", ...flags, "-z", "--stdin"], {
      input: some.map((path) => `${path}\0`).join(""),
    });
  // Git is told to ignore the disk's modes, so it would list a script, committed as executable, as changed for ever.
  const scripts = paths.filter(
    (path) =>
      !path.endsWith(".md") && isScript(ifPresent(() => readFileSync(join(location.folder, path))) ?? Buffer.alloc(0)),
  );
  const update = async (): Promise<boolean> =>
    (await index(paths, "--add", "--remove", "--replace")) && (scripts.length === 0 || index(scripts, "--chmod=+x"));
  const lock = join(location.history, "index.lock");
  if ((await update()) || idleFor(lock) < ABANDONED_INDEX_LOCK_MS) return;
  rmSync(lock, { force: true });
  await update();
}

const updateRef = ({ commit, parent }: Move): string[] => ["update-ref", "HEAD", commit, parent];

/** Fails if HEAD is no longer `parent`, as when a person commits in the folder at the same moment. */
async function moveHead(location: Location, move: Move): Promise<void> {
  if (await historyGitSucceeds(location, updateRef(move))) return;
  for (const lock of GIT_LOCKS.slice(0, 2).map((name) => join(location.history, name))) {
    while (idleFor(lock) < STALE_GIT_LOCK_MS) await sleep(20);
    rmSync(lock, { force: true });
  }
  await historyGit(location, updateRef(move));
}
