// One file of the search index. It is a row of JSON values followed by their offsets, so that a search reads only the
// catalogue, the buckets of its own terms and the records that it shows.
import { closeSync, openSync, readSync } from "node:fs";
import type { Problem } from "../../records/kind.ts";
import { CACHE_VERSION } from "../../store/listing-cache.ts";
import { replaceFile } from "../../system/files.ts";
import { randomToken } from "../../system/ids.ts";
import type { Dated } from "../standing.ts";
import { termsOf } from "./terms.ts";

/** What a hit shows and is filtered by. The first of `lines` is the title. */
export interface Stored {
  /** Of its file. */
  name: string;
  id: string;
  seat?: string;
  created?: string;
  files?: string[];
  lines: string[];
}

/** What must be known of a record without reading it. Most have none of this. */
export interface Marks extends Dated {
  /** For a record with suspect text: the version of the person's rulings under which it was indexed. */
  rulings?: string;
  problem?: Problem;
}

export interface Indexable {
  /** Changes with the file. */
  stamp: number;
  stored: Stored;
  marks?: Marks;
}

interface Catalogue {
  reader: string;
  id: string;
  /** The number of terms in each record, and in all. */
  lengths: number[];
  totalLength: number;
  marks: Record<number, Marks>;
  buckets: number;
}

/** By record. Read only when the folder has changed. */
interface Files {
  names: string[];
  stamps: number[];
}

/** Pairs of a record's number and a line's, in order, one for each time that a term occurs. */
export type Postings = Uint32Array;
/** Postings are kept as base64, so that only those of the terms asked for are decoded. */
export type Bucket = [term: string, postings: string, records: number][];

export function decode(postings: string): Postings {
  const { buffer, byteOffset, length } = Buffer.from(postings, "base64");
  return new Uint32Array(buffer, byteOffset, length / 4);
}

export interface Segment extends Catalogue {
  /** 1 for each record that is still as it was indexed. */
  live: Uint8Array;
  /** The JSON of each record, then of each bucket, then of the `Files`, then of the catalogue. */
  cell(index: number): string;
  close(): void;
}

/** Terms that start alike share a bucket, so that one read finds a word's longer and shorter forms too. */
function bucketOf(term: string, buckets: number): number {
  let hash = 0;
  for (let index = 0; index < 4 && index < term.length; index++)
    hash = (hash * 131 + term.charCodeAt(index)) % 1_000_003;
  return hash % buckets;
}

export const termsNear = (segment: Segment, term: string): Bucket =>
  segment.live.length === 0 ? [] : JSON.parse(segment.cell(segment.live.length + bucketOf(term, segment.buckets)));

export const storedAt = (segment: Segment, record: number): Stored => JSON.parse(segment.cell(record));

export function deadIn({ live }: Segment): number[] {
  const dead: number[] = [];
  for (let at = live.indexOf(0); at >= 0; at = live.indexOf(0, at + 1)) dead.push(at);
  return dead;
}

export const filesIn = (segment: Segment): Files => JSON.parse(segment.cell(segment.live.length + segment.buckets));

/** Where the offsets start, and the number of the last cell. */
const HEADER_BYTES = 8;

function readSegment(read: (start: number, end: number) => Buffer, close: () => void): Segment {
  const header = read(0, HEADER_BYTES);
  const cell = (index: number): string => {
    const at = header.readUInt32LE(0) + index * 4;
    const span = read(at, at + 8);
    return read(span.readUInt32LE(0), span.readUInt32LE(4)).toString();
  };
  const catalogue: Catalogue = JSON.parse(cell(header.readUInt32LE(4)));
  return { ...catalogue, live: new Uint8Array(catalogue.lengths.length), cell, close };
}

/** Undefined where the file is missing, cut short or another build's. The catalogue is written last, to show that. */
export function openSegment(file: string): Segment | undefined {
  let descriptor = -1;
  const read = (start: number, end: number): Buffer => {
    const bytes = Buffer.allocUnsafe(end - start);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, start));
  };
  try {
    descriptor = openSync(file, "r");
    const segment = readSegment(read, () => closeSync(descriptor));
    if (segment.reader === CACHE_VERSION) return segment;
  } catch {
    // It is a cache, and is built again.
  }
  if (descriptor >= 0) closeSync(descriptor);
  return undefined;
}

/** Cells become bytes as they come, which keeps them off the heap. */
function cellWriter(): { add(json: string): void; finish(): Buffer } {
  // Pages that are never written cost no memory.
  let bytes = Buffer.allocUnsafe(2 ** 24);
  let size = HEADER_BYTES;
  const offsets = [size];
  const makeRoom = (needed: number): void => {
    if (size + needed <= bytes.length) return;
    const larger = Buffer.allocUnsafe((size + needed) * 2);
    bytes.copy(larger, 0, 0, size);
    bytes = larger;
  };
  return {
    add(json) {
      makeRoom(json.length * 3);
      size += bytes.write(json, size);
      offsets.push(size);
    },
    finish() {
      makeRoom(offsets.length * 4);
      bytes.writeUInt32LE(size, 0);
      bytes.writeUInt32LE(offsets.length - 2, 4);
      for (const offset of offsets) size = bytes.writeUInt32LE(offset, size);
      return bytes.subarray(0, size);
    },
  };
}

/** Gathers postings off the heap, as triples: a record, a line, and where the same term's previous triple is. */
function postingWriter(): {
  latest: Map<string, number>;
  post(term: string, record: number, line: number): void;
  encode(term: string): Bucket[number];
} {
  const latest = new Map<string, number>();
  let triples = new Uint32Array(3 * 2 ** 16);
  let size = 3;
  return {
    latest,
    post(term, record, line) {
      if (size === triples.length) {
        const full = triples;
        triples = new Uint32Array(size * 4);
        triples.set(full);
      }
      triples[size] = record;
      triples[size + 1] = line;
      triples[size + 2] = latest.get(term) ?? 0;
      latest.set(term, size);
      size += 3;
    },
    encode(term) {
      const backwards: number[] = [];
      let records = 0;
      for (let at = latest.get(term); at; at = triples[at + 2]) {
        if (triples[at] !== backwards[backwards.length - 1]) records++;
        backwards.push(triples[at + 1] as number, triples[at] as number);
      }
      return [term, Buffer.from(new Uint32Array(backwards).reverse().buffer).toString("base64"), records];
    },
  };
}

/** Writes a segment of the live records of `older` ones, which are not tokenised again, and of `fresh` records. */
export function writeSegment(file: string, older: Segment[], fresh: Iterable<Indexable>): Segment {
  const catalogue: Catalogue = {
    reader: CACHE_VERSION,
    id: randomToken(10),
    lengths: [],
    totalLength: 0,
    marks: {},
    buckets: 0,
  };
  const cells = cellWriter();
  const files: Files = { names: [], stamps: [] };
  const { latest, post, encode } = postingWriter();
  const add = (name: string, stamp: number, length: number, json: string, marks?: Marks): number => {
    if (marks) catalogue.marks[files.names.length] = marks;
    cells.add(json);
    files.stamps.push(stamp);
    catalogue.totalLength += length;
    catalogue.lengths.push(length);
    return files.names.push(name) - 1;
  };

  for (const segment of older) {
    const { lengths, marks, live } = segment;
    const { names, stamps } = filesIn(segment);
    const moved = names.map((name, at) =>
      live[at] ? add(name, stamps[at] ?? 0, lengths[at] ?? 0, segment.cell(at), marks[at]) : -1,
    );
    for (let bucket = 0; bucket < segment.buckets; bucket++) {
      for (const [term, encoded] of JSON.parse(segment.cell(live.length + bucket)) as Bucket) {
        const pairs = decode(encoded);
        for (let at = 0; at < pairs.length; at += 2) {
          const record = moved[pairs[at] ?? 0] ?? -1;
          if (record >= 0) post(term, record, pairs[at + 1] ?? 0);
        }
      }
    }
  }
  for (const { stamp, stored, marks } of fresh) {
    const lines = stored.lines.map((line, at) => (at === 0 ? termsOf(`${line} ${stored.id}`, true) : termsOf(line)));
    for (const [at, terms] of lines.entries()) for (const term of terms) post(term, files.names.length, at);
    add(stored.name, stamp, lines.flat().length, JSON.stringify(stored), marks);
  }

  catalogue.buckets = 1 + Math.floor(files.names.length / 8 + latest.size / 200);
  const buckets = Array.from({ length: catalogue.buckets }, (): string[] => []);
  for (const term of latest.keys()) buckets[bucketOf(term, catalogue.buckets)]?.push(term);
  for (const terms of buckets) cells.add(JSON.stringify(terms.map(encode)));
  for (const value of [files, catalogue]) cells.add(JSON.stringify(value));
  const bytes = cells.finish();
  try {
    replaceFile(file, bytes);
  } catch {
    // On a full or read-only disk, this search still has the segment in memory.
  }
  const segment = readSegment(bytes.subarray.bind(bytes), () => {});
  segment.live.fill(1);
  return segment;
}
