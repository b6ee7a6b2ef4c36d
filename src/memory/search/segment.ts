// One file of the search index. It is a table of JSON values behind a list of their offsets, so that a search reads only
// the catalogue, the buckets of its own terms and the records that it shows.
import { closeSync, openSync, readSync } from "node:fs";
import type { Problem } from "../../records/kind.ts";
import { CACHE_VERSION } from "../../store/listing.ts";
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
type Bucket = [term: string, postings: string][];

const encode = (pairs: number[]): string => Buffer.from(new Uint32Array(pairs).buffer).toString("base64");

export function decode(postings: string): Postings {
  const { buffer, byteOffset, length } = Buffer.from(postings, "base64");
  return new Uint32Array(buffer, byteOffset, length / 4);
}

export interface Segment extends Catalogue {
  /** 1 for each record that is still as it was indexed. */
  live: Uint8Array;
  /** The JSON of the catalogue, then of each bucket, then of each record, then of their `Files`. */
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
  JSON.parse(segment.cell(1 + bucketOf(term, segment.buckets)));

const storedJson = (segment: Segment, record: number): string => segment.cell(1 + segment.buckets + record);
export const storedAt = (segment: Segment, record: number): Stored => JSON.parse(storedJson(segment, record));

export function deadIn({ live }: Segment): number[] {
  const dead: number[] = [];
  for (let at = live.indexOf(0); at >= 0; at = live.indexOf(0, at + 1)) dead.push(at);
  return dead;
}

export const filesIn = (segment: Segment): Files => JSON.parse(segment.cell(1 + segment.buckets + segment.live.length));

/** Undefined where the file is missing, cut short or another build's. The catalogue is written last, to show that. */
export function openSegment(file: string): Segment | undefined {
  let descriptor = -1;
  const read = (start: number, length: number): Buffer => {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, start));
  };
  const cell = (index: number): string => {
    const span = read(index * 8, 8);
    return read(span.readUInt32LE(0), span.readUInt32LE(4)).toString();
  };
  try {
    descriptor = openSync(file, "r");
    const catalogue: Catalogue = JSON.parse(cell(0));
    if (catalogue.reader === CACHE_VERSION)
      return { ...catalogue, live: new Uint8Array(catalogue.lengths.length), cell, close: () => closeSync(descriptor) };
  } catch {
    // It is a cache, and is built again.
  }
  if (descriptor >= 0) closeSync(descriptor);
  return undefined;
}

function save(file: string, cells: string[]): void {
  const spans = Buffer.alloc(cells.length * 8);
  let offset = spans.length;
  const order = [...cells.keys()].map((index) => (index + 1) % cells.length);
  for (const index of order) {
    const length = Buffer.byteLength(cells[index] ?? "");
    spans.writeUInt32LE(offset, index * 8);
    spans.writeUInt32LE(length, index * 8 + 4);
    offset += length;
  }
  try {
    replaceFile(file, Buffer.concat([spans, Buffer.from(order.map((index) => cells[index]).join(""))]));
  } catch {
    // On a full or read-only disk, this search still has the segment in memory.
  }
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
  const records: string[] = [];
  const files: Files = { names: [], stamps: [] };
  const postings = new Map<string, number[]>();
  const post = (term: string, record: number, line: number): unknown =>
    postings.get(term)?.push(record, line) ?? postings.set(term, [record, line]);
  const add = (name: string, stamp: number, length: number, json: string, marks?: Marks): number => {
    if (marks) catalogue.marks[records.length] = marks;
    files.names.push(name);
    files.stamps.push(stamp);
    catalogue.totalLength += length;
    catalogue.lengths.push(length);
    return records.push(json) - 1;
  };

  for (const segment of older) {
    const { lengths, marks, live } = segment;
    const { names, stamps } = filesIn(segment);
    const moved = names.map((name, at) =>
      live[at] ? add(name, stamps[at] ?? 0, lengths[at] ?? 0, storedJson(segment, at), marks[at]) : -1,
    );
    for (let bucket = 1; bucket <= segment.buckets; bucket++) {
      for (const [term, encoded] of JSON.parse(segment.cell(bucket)) as Bucket) {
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
    for (const [at, terms] of lines.entries()) for (const term of terms) post(term, records.length, at);
    add(stored.name, stamp, lines.flat().length, JSON.stringify(stored), marks);
  }

  catalogue.buckets = 1 + Math.floor(records.length / 8 + postings.size / 200);
  const buckets = Array.from({ length: catalogue.buckets }, (): Bucket => []);
  for (const [term, pairs] of postings) buckets[bucketOf(term, catalogue.buckets)]?.push([term, encode(pairs)]);
  const cells = [catalogue, ...buckets].map((value) => JSON.stringify(value)).concat(records, JSON.stringify(files));
  save(file, cells);
  return {
    ...catalogue,
    live: new Uint8Array(records.length).fill(1),
    cell: (index) => cells[index] ?? "",
    close() {},
  };
}
