// Parsed files, so that showing a record needs no parser. They are spread over 256 files a folder: one each would
// double the time of a large import, and one for all would have to be read whole.
import { posix } from "node:path";
import type { Doc } from "../markdown/document.ts";
import { CACHE_VERSION } from "../store/listing.ts";
import type { Location } from "../store/location.ts";
import { isSealedPath } from "../store/sealed.ts";
import { readCache, writeCache } from "../system/files.ts";
import { checksum } from "../system/ids.ts";

export interface Parsed {
  doc: Doc;
  /** Whether the guard found nothing, which spares readers from running it. */
  clean: boolean;
}

type Shard = Record<string, [stamp: string, parsed: Parsed] | undefined>;

/** Parsed files by path, with the text that each came from; undefined forgets one. */
export type ParsedFiles = Map<string, (Parsed & { text: string }) | undefined>;

/** What is cached of sealed records lies beside the history, out of a sandboxed agent's reach. */
export const cacheFolder = ({ history, local }: Location, path: string): string =>
  `${isSealedPath(path) ? history : local}/cache`;

const shardFile = (location: Location, path: string): string =>
  `${cacheFolder(location, path)}/documents/${posix.dirname(path)}-${Number.parseInt(checksum(path).slice(-4), 36) % 256}.json`;

const stamp = (text: string): string => CACHE_VERSION + checksum(text);

/** A loop over many records reads each shard once. Held weakly, they do not pile up in a long run. */
const inMemory = new Map<string, WeakRef<Shard>>();

function readShard(file: string): Shard {
  const shard = { ...readCache<Shard>(file) };
  inMemory.set(file, new WeakRef(shard));
  return shard;
}

export function cachedDoc(location: Location, path: string, text: string): Parsed | undefined {
  const file = shardFile(location, path);
  const cached = (inMemory.get(file)?.deref() ?? readShard(file))[path];
  return cached?.[0] === stamp(text) ? cached[1] : undefined;
}

export function rememberDocs(location: Location, files: ParsedFiles): void {
  const shards = new Map<string, Shard>();
  for (const [path, parsed] of files) {
    const file = shardFile(location, path);
    const shard = shards.get(file) ?? readShard(file);
    shard[path] = parsed && [stamp(parsed.text), { doc: parsed.doc, clean: parsed.clean }];
    shards.set(file, shard);
  }
  for (const [file, shard] of shards) writeCache(file, shard);
}
