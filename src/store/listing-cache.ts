// The file in which a folder's rows are kept. Its first line holds them all, and each write adds a line of those that it
// changed, since writing 10,000 rows again would take as long as the rest of the write.

import { appendFileSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { replaceFile } from "../system/files.ts";
import { jsonLines } from "../system/text.ts";

declare const READER_DIGEST: string | undefined;
/** Changes with the code that reads records, which discards what an older build cached. */
export const CACHE_VERSION: string = typeof READER_DIGEST === "string" ? READER_DIGEST : "source";

export interface Unreadable {
  line: number;
  message: string;
}

/** `recent` is a checksum, kept while the file is so new that another edit could leave its stat the same. */
export type Row<Value> = [
  name: string,
  ctime: number,
  size: number,
  value: Value | null,
  unreadable?: Unreadable | null,
  recent?: string,
];

export interface Cache<Value> {
  /** Of the folder, where the rows are known to be exactly its files at that version. */
  version?: string;
  rows: Row<Value>[];
}

/** What a write did to a folder that was at the version `from`. `names` are the files that it wrote or removed. */
export interface Amendment<Value> extends Cache<Value> {
  from?: string;
  names: string[];
}

type Line<Value> = Cache<Value> & Partial<Amendment<Value>> & { reader: string };

export function amended<Value>(rows: Row<Value>[], amendments: Amendment<Value>[]): Row<Value>[] {
  if (amendments.length === 0) return rows;
  const latest = new Map<string, Row<Value> | undefined>();
  for (const amendment of amendments) {
    for (const name of amendment.names) latest.set(name, undefined);
    for (const row of amendment.rows) latest.set(row[0], row);
  }
  return rows.filter((row) => !latest.has(row[0])).concat([...latest.values()].filter((row) => row !== undefined));
}

/** Past this many, the lines are joined into one. */
const MAX_AMENDED_ROWS = 100;

/** A line that is lost, torn or another build's leaves a gap in the versions, and the files are then looked at. */
function readRows<Value>(file: string): Cache<Value> {
  const lines = jsonLines<Line<Value>>(readFileSync(file).toString("latin1")).filter(
    ({ reader, rows }) => reader === CACHE_VERSION && Array.isArray(rows),
  );
  const whole = lines[0]?.names ? undefined : lines[0];
  const amendments = lines.filter((line) => Array.isArray(line.names)) as Amendment<Value>[];
  let version = whole?.version;
  for (const amendment of amendments) version = version && version === amendment.from ? amendment.version : undefined;
  const cache = { version, rows: amended(whole?.rows ?? [], amendments) };
  if (amendments.flatMap(({ names }) => names).length > MAX_AMENDED_ROWS) saveRows(file, cache);
  return cache;
}

const lastRead = new Map<string, { stamp: string; cache: Cache<unknown> }>();

/** A file is parsed once while it stays the same, so this can be called ahead of need. Do not modify the result. */
export function loadRows<Value>(file: string): Cache<Value> {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return { rows: [] };
    const stamp = `${stats.ctimeMs} ${stats.size}`;
    if (lastRead.get(file)?.stamp !== stamp) lastRead.set(file, { stamp, cache: readRows(file) });
    return lastRead.get(file)?.cache as Cache<Value>;
  } catch {
    return { rows: [] };
  }
}

/** Lines are ASCII, which is read without decoding. */
function putLine(put: (line: string) => void, content: object): void {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  try {
    put(JSON.stringify({ reader: CACHE_VERSION, ...content }).replace(/[^ -~]/g, escaped));
  } catch {
    // On a full or read-only disk, the next reader parses the files instead.
  }
}

export const saveRows = <Value>(file: string, cache: Cache<Value>): void =>
  putLine((line) => replaceFile(file, line), cache);

export const amendRows = <Value>(file: string, amendment: Amendment<Value>): void =>
  putLine((line) => {
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `\n${line}`);
  }, amendment);
