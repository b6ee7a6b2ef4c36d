import { readdirSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../system/files.ts";
import { historyGitSucceeds } from "./history.ts";
import type { Location } from "./location.ts";
import { withLock } from "./lock.ts";

/** Objects spread evenly over 256 folders, so this many in two of them means about a thousand in all. */
const LOOSE_IN_SAMPLE = 8;

/** Packs the history once it has many loose objects. That can take a second or two, so hooks never call it. */
export async function packIfNeeded(location: Location): Promise<void> {
  const sample = ["17", "a3"].flatMap(
    (name) => ifPresent(() => readdirSync(join(location.history, "objects", name))) ?? [],
  );
  if (sample.length < LOOSE_IN_SAMPLE) return;
  // Every seat that writes meanwhile finds the same loose objects, and one is enough to pack them.
  await withLock(join(location.history, "pack-lock"), () => pack(location), 0).catch(() => {});
}

async function pack(location: Location): Promise<void> {
  // Unlike `git gc`, this neither walks the whole history nor rewrites the large packs.
  await historyGitSucceeds(location, [
    "repack",
    "-d",
    "-q",
    "-n",
    "--geometric=2",
    "--window=3",
    "--no-write-bitmap-index",
  ]);
  // After the project is copied, git would otherwise hash every file at every write.
  await historyGitSucceeds(location, ["update-index", "-q", "--refresh"]);
}
