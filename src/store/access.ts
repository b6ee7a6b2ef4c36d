import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../system/errors.ts";
import { readIfPresent } from "../system/files.ts";
import { folderIsLost, refuseTrackedFolder, restoreFolder } from "./folder.ts";
import { historyHead, historyIsWritable } from "./history.ts";
import { CONFIG_FILE, type Location } from "./location.ts";
import { type AssertHeld, withLock } from "./lock.ts";
import { mayHaveOldRefs, moveOldRefs } from "./old-refs.ts";
import { restrictToOwner } from "./permissions.ts";
import { finishInterruptedWrite, hasUnfinishedWrite } from "./publish.ts";
import { catchUp, readMirror } from "./sealed.ts";

export const FORMAT_VERSION = 1;

export const withWriteLock = <T>(location: Location, action: (assertHeld: AssertHeld) => Promise<T>): Promise<T> =>
  withLock(join(location.local, "lock"), action);

/** Read without the YAML parser, so that a newer format is recognised whatever else it changed. */
export function refuseNewerFormat(config: string): void {
  const version = Number(config.match(/^\ufeff?["']?format["']?\s*:\s*["']?(\d+)/im)?.[1] ?? FORMAT_VERSION);
  if (version <= FORMAT_VERSION) return;
  throw new UserError(
    "newer-format",
    `The state has format ${version}, and this agentstate knows formats up to ${FORMAT_VERSION}.`,
    "Upgrade agentstate. Nothing was changed.",
  );
}

/** Mends what a crash, `git clean` or a person's own git command left. The caller holds the lock. */
export async function mend(location: Location): Promise<void> {
  if (!historyIsWritable(location)) {
    if (!folderIsLost(location)) return;
    throw new UserError(
      "lost-folder",
      ".agentstate/ is missing, and cannot be restored from this sandbox.",
      "Run `agentstate status` outside it.",
    );
  }
  await finishInterruptedWrite(location);
  if (folderIsLost(location) || !existsSync(join(location.folder, ".git"))) {
    await refuseTrackedFolder(location);
    await restoreFolder(location);
  }
  refuseNewerFormat(readIfPresent(join(location.folder, CONFIG_FILE)) ?? "");
  await catchUp(location);
}

/** Makes the files fit to read. It takes the lock only when something needs mending, or a write is half done. */
export async function prepareToRead(location: Location): Promise<void> {
  restrictToOwner(location);
  const config = readIfPresent(join(location.folder, CONFIG_FILE));
  refuseNewerFormat(config ?? "");
  if (mayHaveOldRefs(location) && historyIsWritable(location)) await moveOldRefs(location);
  const isSound =
    config !== undefined &&
    !hasUnfinishedWrite(location) &&
    readMirror(location)?.head === (await historyHead(location));
  if (isSound || (config !== undefined && !historyIsWritable(location))) return;
  await withWriteLock(location, () => mend(location));
}
