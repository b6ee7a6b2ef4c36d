// Keeps what was read from each file of a folder, checked by stat, so that reading does not need the parser.
import { lstatSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { MAX_RECORD_BYTES } from "../markdown/outline.ts";
import { ContentError, errorCode, errorMessage } from "../system/errors.ts";
import { decodeText, ifPresent } from "../system/files.ts";
import { checksum } from "../system/ids.ts";
import { amended, amendRows, loadRows, type Row, saveRows } from "./listing-cache.ts";

export interface Source<Value> {
  folder: string;
  cacheFile: string;
  /** Names the folder's content, where that is known: a cache of the same version is used without a look at the files. */
  version?: string;
  read(name: string, text: string): Value;
}

export interface Listing<Value> {
  rows: Row<Value>[];
  /** Whether a file was added, changed or removed behind the cache's back. */
  changed: boolean;
}

const MAX_RECENT_ROWS = 8;

/** Whole-second times mean a file system whose clock ticks once in two seconds at worst. */
const isRecent = ({ ctimeMs }: Stats): boolean => Math.abs(Date.now() - ctimeMs) < (ctimeMs % 1000 === 0 ? 2500 : 25);

const isRecordName = (name: string): boolean => /^[^.].*\.md$/i.test(name);

export function scan<Value>(source: Source<Value>): Listing<Value> {
  const cache = loadRows<Value>(source.cacheFile);
  if (source.version !== undefined && cache.version === source.version) return { rows: cache.rows, changed: false };
  const known = new Map<string, Row<Value>>();
  for (const row of cache.rows) known.set(row[0], row);
  const rows: Row<Value>[] = [];
  let changed = false;
  let rechecked = 0;
  const quietly = { throwIfNoEntry: false } as const;
  for (const name of ifPresent(() => readdirSync(source.folder)) ?? []) {
    let row = known.get(name);
    if (!row && !isRecordName(name)) continue;
    const stats = lstatSync(`${source.folder}/${name}`, quietly);
    if (!stats) continue;
    const isSame = row !== undefined && row[1] === stats.ctimeMs && row[2] === stats.size;
    if (!row || !isSame || row[5]) {
      const previous = isSame ? row : undefined;
      row = readRow(source, name, stats, previous);
      if (previous && row[3] === previous[3]) rechecked++;
      else changed = true;
    }
    rows.push(row);
  }
  changed ||= rows.length !== known.size;
  if (changed || rechecked > MAX_RECENT_ROWS || source.version) {
    const version = source.version ?? (changed ? undefined : cache.version);
    // A file that could not be read is tried again every time.
    saveRows(source.cacheFile, { version: rows.some((row) => row[4] && row[5]) ? undefined : version, rows });
  }
  return { rows, changed };
}

/** Enough to tell that a folder is as it was listed, without its rows. */
export interface FolderStamp {
  names: string;
  /** Of the files' stats, in any order. */
  sum: number;
  recent: [name: string, checksum: string][];
}

const mixed = (ctime: number, size: number): number =>
  Math.imul(Math.imul((ctime * 1000) | 0, 0x9e3779b1) ^ size, 0x85ebca6b) >>> 0;

export const stampOf = (rows: Row<unknown>[]): FolderStamp => ({
  names: checksum(
    rows
      .map((row) => row[0])
      .sort()
      .join("/"),
  ),
  sum: rows.reduce((sum, row) => sum + mixed(row[1], row[2]), 0),
  recent: rows
    .filter((row) => row[5])
    .sort((a, b) => a[1] - b[1])
    .slice(-MAX_RECENT_ROWS)
    .map((row) => [row[0], String(row[5])]),
});

export function isAsStamped(folder: string, stamp: FolderStamp): boolean {
  try {
    const names = (ifPresent(() => readdirSync(folder)) ?? []).filter(isRecordName).sort();
    if (checksum(names.join("/")) !== stamp.names) return false;
    const sum = names.reduce((others, name) => {
      const { ctimeMs, size } = lstatSync(`${folder}/${name}`);
      return others + mixed(ctimeMs, size);
    }, 0);
    const holds = ([name, was]: [string, string]): boolean =>
      checksum(readFileSync(`${folder}/${name}`, "utf8")) === was;
    return sum === stamp.sum && stamp.recent.every(holds);
  } catch {
    // Listing it names what is wrong.
    return false;
  }
}

function readRow<Value>(source: Source<Value>, name: string, stats: Stats, previous?: Row<Value>): Row<Value> {
  const stamp = [name, stats.ctimeMs, stats.size] as const;
  const recent = isRecent(stats);
  let sum = "unread";
  try {
    if (!stats.isFile()) throw new ContentError("not a regular file; links and folders are not read");
    if (stats.size > MAX_RECORD_BYTES) throw new ContentError("larger than the limit of 1 MB; split it");
    const text = decodeText(readFileSync(`${source.folder}/${name}`));
    if (recent || previous) sum = checksum(text);
    const value = previous?.[5] === sum && previous[3] ? previous[3] : source.read(name, text);
    return recent ? [...stamp, value, null, sum] : [...stamp, value];
  } catch (error) {
    const isContent = error instanceof ContentError;
    if (!isContent && !errorCode(error)) throw error;
    const unreadable = { line: isContent ? error.line : 1, message: errorMessage(error) };
    // A failed read may succeed next time, so it is marked to be tried again.
    return recent || !isContent ? [...stamp, null, unreadable, sum] : [...stamp, null, unreadable];
  }
}

/**
 * Tells the cache what a write just put in the folder, so that the next reader need not parse it. `source` is the folder
 * as it was, and `scanned` its rows if the write read them, which are returned as they are now.
 */
export function remember<Value>(
  source: Source<Value>,
  written: Map<string, { text: string; value: Value } | null>,
  scanned: Row<Value>[] | undefined,
  version: string | undefined,
): Row<Value>[] | undefined {
  const rows: Row<Value>[] = [];
  for (const [name, file] of written) {
    const stats = file && ifPresent(() => lstatSync(`${source.folder}/${name}`));
    if (stats) rows.push([name, stats.ctimeMs, stats.size, file.value, null, checksum(file.text)]);
  }
  const amendment = { from: source.version, version, names: [...written.keys()], rows };
  amendRows(source.cacheFile, amendment);
  return scanned && amended(scanned, [amendment]);
}
