// Sessions and handoffs pile up for ever, and a briefing wants only the last few. Those are cached by themselves, so
// that it costs the same after 500 sessions as after five.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { CACHE_VERSION } from "../store/listing-cache.ts";
import { readCache, writeCache } from "../system/files.ts";
import { timeOrder } from "../system/time.ts";
import type { Entry, Kind } from "./kind.ts";
import { list } from "./read.ts";
import type { State } from "./state.ts";

const KEPT_OF_A_GROUP = 10;

/** The newest records of each of a kind's groups. An older file that is edited in place counts from the next write. */
export function listLatest<Summary extends object>(state: State, kind: Kind<Summary>): Entry<Summary>[] {
  const changedAt = (path: string): number | undefined =>
    lstatSync(join(state.folder, path), { throwIfNoEntry: false })?.ctimeMs;
  const folder = changedAt(kind.folder);
  const stampOf = (entries: Entry[]): string =>
    String([CACHE_VERSION, folder, entries.map(({ path }) => changedAt(path))]);
  const file = join(state.local, "cache", `${kind.folder}.latest.json`);
  const cached = readCache<{ stamp: string; entries: Entry<Summary>[] }>(file);
  if (Array.isArray(cached?.entries) && cached.stamp === stampOf(cached.entries)) return cached.entries;

  const compareTimes = timeOrder();
  const counts = new Map<string, number>();
  const entries = list(state, kind)
    .map((entry) => ({ entry, group: "", time: "", ...kind.recency?.(entry) }))
    .sort((a, b) => compareTimes(b.time, a.time))
    .filter(({ group }) => (counts.set(group, (counts.get(group) ?? 0) + 1).get(group) ?? 0) <= KEPT_OF_A_GROUP)
    .map(({ entry }) => entry);
  // What the guard holds changes with the person's rulings, which the stamp does not cover.
  if (folder && !entries.some(({ held }) => held)) writeCache(file, { stamp: stampOf(entries), entries });
  return entries;
}
