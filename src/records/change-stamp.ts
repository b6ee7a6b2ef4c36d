import { lstatSync } from "node:fs";
import { join } from "node:path";
import { survey } from "../store/hand-edits.ts";
import { historyHead } from "../store/history.ts";
import type { Location } from "../store/location.ts";
import { ifPresent } from "../system/files.ts";
import { checksum } from "../system/ids.ts";
import { liveSessions } from "./live-session.ts";
import { liveRuns } from "./run.ts";

/** Leases lapse and verdicts go stale with no change to the state. */
const TICK_MS = 30_000;

/** Differs whenever a reader could see something new. It reads no record, so a watcher can ask often. */
export async function changeStamp(location: Location): Promise<string> {
  const head = await historyHead(location);
  const { edited = [] } = (await survey(location).catch(() => undefined)) ?? {};
  const edits = edited.map((path) => [path, ifPresent(() => lstatSync(join(location.folder, path)).ctimeMs)]);
  const tick = Math.floor(Date.now() / TICK_MS);
  return checksum(JSON.stringify([head, edits, liveSessions(location), liveRuns(location), tick]));
}
