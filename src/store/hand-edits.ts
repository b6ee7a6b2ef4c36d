import { existsSync, lstatSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ContentError, errorMessage } from "../system/errors.ts";
import { ifPresent, readCache, writeCache } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { committedVersion, findSecret, isText, secretError } from "./committable.ts";
import { historyGit, historyGitSucceeds, historyHead, readObjects } from "./history.ts";
import type { Location } from "./location.ts";
import { rootTree } from "./read-trees.ts";
import { subfolders } from "./tree.ts";

export const MAX_FILE_BYTES: number = 10 * 1024 * 1024;

/** How the files stand against HEAD. */
export interface Survey {
  /** Paths that may differ. */
  edited: string[];
  /** The tree id of each folder that holds none of them. */
  trees: Map<string, string>;
}

/** Git checks files three times as fast as Node does, which repays starting it from about 2,500 files. */
export const isWorthSurveying = ({ history }: Location): boolean =>
  (statSync(join(history, "index"), { throwIfNoEntry: false })?.size ?? 0) > 220_000;

export async function survey(location: Location): Promise<Survey> {
  const [status, root] = await Promise.all([
    historyGit(location, ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]),
    historyHead(location).then((head) => rootTree(location, head)),
  ]);
  const edited = nulSeparated(status).map((line) => line.slice(3));
  const trees = subfolders(root);
  for (const path of edited) trees.delete(path.slice(0, path.indexOf("/")));
  return { edited, trees };
}

/** The index is a cache like any other, so a damaged one is rebuilt. The caller holds the lock. */
export const surveyOrRebuild = (location: Location): Promise<Survey> =>
  survey(location).catch(async () => {
    rmSync(join(location.history, "index"), { force: true });
    await historyGitSucceeds(location, ["reset", "-q"]);
    return survey(location);
  });

/** Why a file stays out of the history. */
export interface LeftOut {
  path: string;
  line: number;
  message: string;
}

export interface HandEdits {
  /** What each file holds now, or null where it is gone. */
  edits: Map<string, Buffer | null>;
  leftOut: LeftOut[];
}

/** `artifact save` takes screenshots, and in a sandbox it leaves them for the next write to commit. */
const isAttachment = (path: string): boolean => /^artifacts\/[^/]+\/[^/]+$/.test(path);

function readCommittable({ folder }: Location, path: string): Buffer | null {
  const stats = ifPresent(() => lstatSync(join(folder, path)));
  if (!stats) return null;
  if (!stats.isFile()) throw new ContentError("not a regular file; links and folders are not committed");
  if (stats.size > MAX_FILE_BYTES) throw new ContentError("larger than the limit of 10 MB, so it is not committed");
  const content = readFileSync(join(folder, path));
  const secret = findSecret(path, content);
  if (secret) throw secretError(secret);
  if (isText(content) || isAttachment(path)) return content;
  throw new ContentError(
    "the file is not UTF-8 text, so it is left as it is and not committed; save it as UTF-8, or with `agentstate artifact save`",
  );
}

/** Sorts edited files into those that can be committed and those that cannot. No file is changed. */
export function readHandEdits(location: Location, paths: string[]): HandEdits {
  const found: HandEdits = { edits: new Map(), leftOut: [] };
  for (const path of paths) {
    try {
      found.edits.set(path, readCommittable(location, path));
    } catch (error) {
      // One file must not stop work on the others.
      found.leftOut.push({ path, line: error instanceof ContentError ? error.line : 1, message: errorMessage(error) });
    }
  }
  return found;
}

/** A file with a private span always differs from HEAD. It has been edited only if the rest of it differs too. */
async function dropUnchanged(location: Location, edits: HandEdits["edits"]): Promise<void> {
  const partlyPrivate = new Map<string, Buffer>();
  for (const [path, content] of edits) {
    const committed = content && committedVersion(path, content);
    if (committed && committed !== content) partlyPrivate.set(path, committed);
  }
  const names = [...partlyPrivate.keys()].map((path) => `HEAD:${path}`);
  const inHead = await readObjects(location, names);
  for (const [path, committed] of partlyPrivate) {
    if (inHead.shift()?.equals(committed)) edits.delete(path);
  }
}

const leftOutFile = ({ local }: Location): string => join(local, "cache", "left-out.json");

/** Reads the edits for a write, and notes those that it leaves out, so that `status` can name them without asking git. */
export async function collectHandEdits(location: Location, edited: string[]): Promise<HandEdits> {
  const found = readHandEdits(location, edited);
  await dropUnchanged(location, found.edits);
  const paths = found.leftOut.map(({ path }) => path);
  if (paths.length > 0 || existsSync(leftOutFile(location))) writeCache(leftOutFile(location), paths);
  return found;
}

/** The files that the last write left out, and that still cannot be committed. */
export function recallLeftOut(location: Location): LeftOut[] {
  return readHandEdits(location, readCache<string[]>(leftOutFile(location)) ?? []).leftOut;
}
