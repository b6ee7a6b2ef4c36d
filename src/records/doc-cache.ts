// Parsed files, so that showing a record needs no parser. They are spread over 256 files a folder: one each would
// double the time of a large import, and one for all would have to be read whole. Each has a line, so that
// neither a read nor a write decodes its neighbours.
import { readFileSync } from "node:fs";
import { posix } from "node:path";
import type { Doc } from "../markdown/document.ts";
import { CACHE_VERSION } from "../store/listing-cache.ts";
import type { Location } from "../store/location.ts";
import { isSealedPath } from "../store/sealed.ts";
import { replaceFile } from "../system/files.ts";
import { checksum } from "../system/ids.ts";

export interface Parsed {
  doc: Doc;
  /** Whether the guard found nothing, which spares readers from running it. */
  clean: boolean;
}

/** Parsed files by path, with the text that each came from; undefined forgets one. */
export type ParsedFiles = Map<string, (Parsed & { text: string }) | undefined>;

/** What is cached of sealed records lies beside the history, out of a sandboxed agent's reach. */
export const cacheFolder = ({ history, local }: Location, path: string): string =>
  `${isSealedPath(path) ? history : local}/cache`;

const shardOf = (path: string): number => Number.parseInt(checksum(path).slice(-4), 36) % 256;

const shardFile = (location: Location, path: string): string =>
  `${cacheFolder(location, path)}/documents/${posix.dirname(path)}-${shardOf(path)}`;

/** A line is this, then the `Parsed` as JSON. */
const lineStart = (path: string, text: string): string =>
  `${JSON.stringify(path)}\t${CACHE_VERSION}${checksum(text)}\t`;

/** A loop over many records reads each shard once. */
const inMemory = new Map<string, Buffer>();

function readShard(file: string): Buffer {
  try {
    return readFileSync(file);
  } catch {
    return Buffer.alloc(0);
  }
}

function findIn(shard: Buffer | undefined, start: string): Parsed | undefined {
  const at = shard?.indexOf(start) ?? -1;
  try {
    return shard && at >= 0
      ? JSON.parse(shard.toString("utf8", at + Buffer.byteLength(start), shard.indexOf(10, at)))
      : undefined;
  } catch {
    return undefined;
  }
}

export function cachedDoc(location: Location, path: string, text: string): Parsed | undefined {
  const [file, start] = [shardFile(location, path), lineStart(path, text)];
  return findIn(inMemory.get(file), start) ?? findIn(inMemory.set(file, readShard(file)).get(file), start);
}

function groups<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const grouped = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!grouped.get(key)?.push(item)) grouped.set(key, [item]);
  }
  return grouped;
}

/** For a loop that reads a whole folder: in this order, it holds one shard at a time. */
export function* inCacheOrder<Item>(items: Item[], pathOf: (item: Item) => string): Generator<Item> {
  for (const some of groups(items, (item) => shardOf(pathOf(item))).values()) {
    yield* some;
    inMemory.clear();
  }
}

export function rememberDocs(location: Location, files: ParsedFiles): void {
  for (const [file, paths] of groups(files.keys(), (path) => shardFile(location, path))) {
    const replaced = new Set(paths.map((path) => JSON.stringify(path)));
    const kept = readShard(file)
      .toString()
      .split("\n")
      .filter((line) => line && !replaced.has(line.slice(0, line.indexOf("\t"))));
    const added = paths.flatMap((path) => {
      const parsed = files.get(path);
      return parsed ? lineStart(path, parsed.text) + JSON.stringify({ doc: parsed.doc, clean: parsed.clean }) : [];
    });
    try {
      replaceFile(file, [...kept, ...added, ""].join("\n"));
    } catch {
      // A full or read-only disk must not fail the command.
    }
  }
}
