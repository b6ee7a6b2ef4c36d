// Keeps the index level with the files. Each kind has a large segment and a small one for recent changes, so that the
// first search after a write rewrites little. A record counts only while its stamp matches the kind's listing, which
// notices hand edits, and makes any mix of segments from racing processes safe.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { inCacheOrder } from "../../records/doc-cache.ts";
import { type Entry, type Kind, UnreadableError } from "../../records/kind.ts";
import { noteKind } from "../../records/note.ts";
import { list, readRecord, report, sourceOf } from "../../records/read.ts";
import { HELD } from "../../records/screen.ts";
import type { State } from "../../records/state.ts";
import type { Row } from "../../store/listing-cache.ts";
import { readMirror } from "../../store/sealed.ts";
import { ifPresent, readCache, writeCache } from "../../system/files.ts";
import { keepHeapSmall } from "../../system/heap.ts";
import { ownText } from "../readable.ts";
import { deadIn, filesIn, type Indexable, type Marks, openSegment, type Segment, writeSegment } from "./segment.ts";

export interface Shelf {
  kind: Kind;
  segment: Segment;
}

const MAX_RECENT_RECORDS = 100;
const MAX_RECENT_TERMS = 20_000;

/** How the segments stood at one version of a folder. While that holds, neither files nor listing need a look. */
interface Level {
  version: string;
  /** By segment: its id, and the records in it that no longer count. */
  segments: [id: string, dead: number[]][];
}

const indexFolder = ({ local }: State): string => join(local, "cache", "search");
const rulingsVersion = (state: State): string => readMirror(state)?.versions.approvals ?? "none";

/** Lines to rank and quote. A long one is cut at sentences, or else at spaces. */
const linesOf = (text: string): string[] =>
  text
    .replaceAll(HELD, "")
    .split("\n")
    .flatMap((line) =>
      line.length <= 500 ? line : (line.match(/.{200,500}?[.!?。](?=\s|$)|.{1,500}(?=\s|$)|.{1,500}/gu) ?? []),
    )
    .map((line) => line.trim())
    .filter((line) => !/^(?:[-=`~]*|```\w+)$/.test(line));

function readIndexable(state: State, kind: Kind, name: string, stamp: number): Indexable {
  try {
    const { entry, doc, clean } = readRecord(state, kind, `${kind.folder}/${name}`);
    const { id, title, seat, created, from, until, personal, supersedes, held } = entry as Entry<Partial<Marks>> & {
      created?: string;
    };
    const files = [(entry as { files?: string[] }).files ?? []].flat().filter((file) => typeof file === "string");
    const isNote = kind === noteKind;
    const text = ownText(state, kind, entry, doc);
    const lines = isNote && held ? [] : [title, ...linesOf(text), ...(isNote ? files : [])];
    const special = {
      from,
      until: isNote ? until : undefined,
      personal,
      supersedes: supersedes?.length ? supersedes : undefined,
      held: isNote && held ? true : undefined,
      rulings: clean ? undefined : rulingsVersion(state),
    };
    const marks = Object.values(special).some(Boolean) ? { id, seat, ...special } : undefined;
    return { stamp, stored: { name, id, seat, created, files, lines }, marks };
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    return { stamp, stored: { name, id: name, lines: [] }, marks: { id: name, problem: error.problem } };
  }
}

/** A file so new that it could change and keep its stat has a checksum too. */
const stampOf = (row: Row<Entry>): number => row[1] + row[2] + (row[5] ? Number.parseInt(row[5].slice(-6), 36) : 0);

function resume(level: Level | undefined, version: string, segments: Segment[]): boolean {
  if (level?.version !== version || level.segments.length !== segments.length) return false;
  if (segments.some(({ id }, at) => id !== level.segments[at]?.[0])) return false;
  for (const [at, { live }] of segments.entries()) {
    live.fill(1);
    for (const record of level.segments[at]?.[1] ?? []) live[record] = 0;
  }
  return true;
}

/** Marks the records that are as they were indexed, and returns the rows of the other files. */
function markLive(rows: Row<Entry>[], segments: Segment[], rulings: string): Row<Entry>[] {
  let unplaced = rows;
  for (const segment of segments) {
    const { names, stamps } = filesIn(segment);
    const places = new Map<string, number>();
    for (let at = 0; at < names.length; at++) places.set(names[at] as string, at);
    unplaced = unplaced.filter((row) => {
      const at = places.get(row[0]);
      if (at === undefined || stamps[at] !== stampOf(row) || (segment.marks[at]?.rulings ?? rulings) !== rulings)
        return true;
      segment.live[at] = 1;
      return false;
    });
  }
  return unplaced;
}

function refresh(state: State, kind: Kind, opened: Segment[]): Segment[] {
  const file = (part: string): string => join(indexFolder(state), `${kind.folder}.${part}`);
  const [main, recent] = [openSegment(file("main")), openSegment(file("recent"))];
  let segments = [main, recent].filter((segment) => segment !== undefined);
  opened.push(...segments);
  const rulings = rulingsVersion(state);
  const { folder, version: tree } = sourceOf(state, kind);
  const version = `${tree} ${rulings}`;
  if (tree && resume(readCache(file("level")), version, segments)) return segments;

  if (!main) keepHeapSmall(ifPresent(() => readdirSync(folder).length) ?? 0);
  list(state, kind);
  const rows = state.rows.get(kind) ?? [];
  const changed = markLive(rows, segments, rulings);
  const fresh = (function* () {
    for (const row of inCacheOrder(changed, ([name]) => `${kind.folder}/${name}`))
      yield readIndexable(state, kind, row[0], stampOf(row));
  })();
  if (changed.length > 0) {
    const recentTerms = recent?.totalLength ?? 0;
    const isFew = changed.length + (recent?.live.length ?? 0) <= MAX_RECENT_RECORDS && recentTerms <= MAX_RECENT_TERMS;
    segments =
      main && isFew
        ? [main, writeSegment(file("recent"), recent ? [recent] : [], fresh)]
        : [writeSegment(file("main"), segments, fresh), writeSegment(file("recent"), [], [])];
  }
  // A file that could not be read is tried again every time.
  if (tree && !rows.some((row) => row[4] && row[5]))
    writeCache(file("level"), { version, segments: segments.map((one) => [one.id, deadIn(one)]) } satisfies Level);
  return segments;
}

/** Runs `reader` on the up-to-date index of some kinds. One that turns out to be damaged is built again. */
export function withIndex<T>(state: State, kinds: Kind[], reader: (shelves: Shelf[]) => T, isRetry = false): T {
  const opened: Segment[] = [];
  try {
    const shelves = kinds.flatMap((kind) => refresh(state, kind, opened).map((segment) => ({ kind, segment })));
    for (const { problem } of liveMarks(shelves)) if (problem) report(state, problem);
    return reader(shelves);
  } catch (error) {
    if (isRetry || !(error instanceof SyntaxError || error instanceof RangeError)) throw error;
    rmSync(indexFolder(state), { recursive: true, force: true });
    return withIndex(state, kinds, reader, true);
  } finally {
    for (const segment of opened) segment.close();
  }
}

export function liveMarks(shelves: Shelf[]): Marks[] {
  const marks: Marks[] = [];
  for (const { segment } of shelves)
    for (const at in segment.marks) if (segment.live[at]) marks.push(segment.marks[at] as Marks);
  return marks;
}
