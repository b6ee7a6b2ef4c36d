import { lstatSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { historyGit } from "./history.ts";
import type { Location } from "./location.ts";

export const MAX_FILE_BYTES: number = 10 * 1024 * 1024;

/** Files that may differ from HEAD, with what they hold now. Links and oversized files are never committed. */
export async function findHandEdits(location: Location): Promise<Map<string, Buffer | null>> {
  const status = (): Promise<string> =>
    historyGit(location, ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]);
  const report = await status().catch(async () => {
    // The index is a cache like any other.
    rmSync(join(location.history, "index"), { force: true });
    await historyGit(location, ["read-tree", "HEAD"]);
    return status();
  });
  const edits = new Map<string, Buffer | null>();
  for (const path of nulSeparated(report).map((line) => line.slice(3))) {
    const file = join(location.folder, path);
    const stats = ifPresent(() => lstatSync(file));
    if (!stats) edits.set(path, null);
    else if (stats.isFile() && stats.size <= MAX_FILE_BYTES)
      edits.set(path, ifPresent(() => readFileSync(file)) ?? null);
  }
  return edits;
}
