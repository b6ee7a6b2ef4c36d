import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { ifPresent } from "../system/files.ts";
import { jsonLines } from "../system/text.ts";
import type { ContextUsage } from "./events.ts";

const FIRST_READ = 64 * 1024;
const FURTHEST_READ = 4 * 1024 * 1024;

/** A new version of a client may write rows of another shape, and one of those must not hide the rest. */
function pickIfSound<Row, Found>(row: Row, pick: (row: Row) => Found | undefined): Found | undefined {
  try {
    return pick(row);
  } catch {
    return undefined;
  }
}

/**
 * The newest row of a JSON-lines transcript for which `pick` gives something. It reads from the end, and parses only
 * the lines that hold one of the `markers`, so the transcript's size does not matter.
 */
export function newestInTranscript<Row, Found>(
  file: string | undefined,
  markers: string[],
  pick: (row: Row) => Found | undefined,
): Found | undefined {
  const descriptor = file ? ifPresent(() => openSync(file, "r")) : undefined;
  if (descriptor === undefined) return undefined;
  try {
    const { size } = fstatSync(descriptor);
    for (let reach = FIRST_READ; reach <= FURTHEST_READ; reach *= 8) {
      const tail = Buffer.allocUnsafe(Math.min(reach, size));
      let end = readSync(descriptor, tail, 0, tail.length, size - tail.length);
      while (end > 0) {
        const start = tail.lastIndexOf(10, end - 1) + 1;
        const line = tail.subarray(start, end);
        const [row] = markers.some((marker) => line.includes(marker)) ? jsonLines<Row>(line.toString()) : [];
        const found = row && pickIfSound(row, pick);
        if (found !== undefined) return found;
        end = start - 1;
      }
      if (reach >= size) break;
    }
    return undefined;
  } finally {
    closeSync(descriptor);
  }
}

/**
 * For a client that tells of a compaction only in its transcript. `read` gives a reply's id and usage, or a compaction's
 * id alone. The search goes back to the reply before the newest, so that it sees a compaction between the two.
 */
export function newestUsage<Row>(
  file: string | undefined,
  markers: string[],
  read: (row: Row) => { id?: string; usage?: ContextUsage } | undefined,
): ContextUsage | undefined {
  let newest: ReturnType<typeof read>;
  const earlier = newestInTranscript(file, markers, (row: Row) => {
    const found = read(row);
    if (found?.usage) newest ??= found;
    return found?.id === newest?.id ? undefined : found;
  });
  // Counts from before a compaction are stale.
  return earlier && !earlier.usage ? { tokens: 0, ...newest?.usage, compaction: earlier.id } : newest?.usage;
}

const WORDS_KEPT = 3;

/** The agent's last few messages, the oldest first, from the rows that hold `marker`. */
export function recentMessages<Row>(file: string, marker: string, textsOf: (row: Row) => unknown[]): string[] {
  const words = new Set<string>();
  newestInTranscript(file, [marker], (row: Row) => {
    for (const text of textsOf(row).toReversed()) if (text && typeof text === "string") words.add(text);
    return words.size >= WORDS_KEPT || undefined;
  });
  return [...words].reverse();
}
