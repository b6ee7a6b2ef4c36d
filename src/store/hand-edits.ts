import { lstatSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { historyGit, historyGitSucceeds, historyHead } from "./history.ts";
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

/** What edited files hold now, or null where they are gone. Links and oversized files are never committed. */
export function readHandEdits({ folder }: Location, paths: string[]): Map<string, Buffer | null> {
  const edits = new Map<string, Buffer | null>();
  for (const path of paths) {
    const file = join(folder, path);
    const stats = ifPresent(() => lstatSync(file));
    if (!stats) edits.set(path, null);
    else if (stats.isFile() && stats.size <= MAX_FILE_BYTES) {
      try {
        edits.set(path, readFileSync(file));
      } catch {
        // Whoever reads that file names it. It must not stop work on the others.
      }
    }
  }
  return edits;
}
