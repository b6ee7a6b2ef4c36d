// Keeps the index level with the files. Each kind has a large segment and a small one for recent changes, so that the
// first search after a write rewrites little. A record counts only while its file's stat matches, which notices hand
// edits, and makes any mix of segments from racing processes safe.
import { lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Entry, type Kind, UnreadableError } from "../../records/kind.ts";
import { noteKind } from "../../records/note.ts";
import { list, readRecord, report, sourceOf } from "../../records/read.ts";
import { HELD } from "../../records/screen.ts";
import type { State } from "../../records/state.ts";
import { isRecent, isRecordName } from "../../store/listing.ts";
import { readMirror } from "../../store/sealed.ts";
import { ifPresent } from "../../system/files.ts";
import { ownText } from "../readable.ts";
import { type Indexable, type Marks, openSegment, type Segment, writeSegment } from "./segment.ts";

export interface Shelf {
  kind: Kind;
  segment: Segment;
}

const MAX_RECENT_RECORDS = 100;
const MAX_RECENT_TERMS = 20_000;
/** Past this many changed files, one pass of the parser over the folder is the quicker way to read them. */
const MANY_FILES = 20;

const indexFolder = ({ local }: State): string => join(local, "cache", "search");
const rulingsVersion = (state: State): string => readMirror(state)?.version ?? "none";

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
    return { name, stamp, stored: { id, seat, created, files, lines }, marks };
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    return { name, stamp, stored: { id: name, lines: [] }, marks: { id: name, problem: error.problem } };
  }
}

function refresh(state: State, kind: Kind, opened: Segment[]): Segment[] {
  const [mainFile, recentFile] = ["main", "recent"].map((part) =>
    join(indexFolder(state), `${kind.folder}.${part}`),
  ) as [string, string];
  const { folder } = sourceOf(state, kind);
  const names = ifPresent(() => readdirSync(folder)) ?? [];
  if (names.length === 0) return [];
  const [main, recent] = [openSegment(mainFile), openSegment(recentFile)];
  const segments = [main, recent].filter((segment) => segment !== undefined);
  opened.push(...segments);

  const places = segments.map((segment) => {
    const place = new Map<string, number>();
    for (let at = 0; at < segment.names.length; at++) place.set(segment.names[at] as string, at);
    return place;
  });
  let rulings: string | undefined;
  const markIfCurrent = (which: number, name: string, stamp: number): boolean => {
    const segment = segments[which];
    const at = places[which]?.get(name);
    if (!segment || at === undefined || segment.stamps[at] !== stamp) return false;
    const indexedUnder = segment.marks[at]?.rulings;
    if (indexedUnder) rulings ??= rulingsVersion(state);
    if (indexedUnder && indexedUnder !== rulings) return false;
    segment.live[at] = 1;
    return true;
  };
  const changed: [name: string, stamp: number][] = [];
  const quietly = { throwIfNoEntry: false } as const;
  for (const name of names) {
    const stats = lstatSync(`${folder}/${name}`, quietly);
    if (!stats) continue;
    const stamp = stats.ctimeMs + stats.size;
    if (markIfCurrent(0, name, stamp) || markIfCurrent(1, name, stamp) || !isRecordName(name)) continue;
    // A file this new could change again and keep its stat, so it gets a stamp that never matches.
    changed.push([name, isRecent(stats) ? 0 : stamp]);
  }
  if (changed.length === 0) return segments;

  if (changed.length > MANY_FILES) list(state, kind);
  const fresh = (function* () {
    for (const [name, stamp] of changed) yield readIndexable(state, kind, name, stamp);
  })();
  const recentTerms = recent?.lengths.reduce((sum, length) => sum + length, 0) ?? 0;
  if (main && changed.length + (recent?.names.length ?? 0) <= MAX_RECENT_RECORDS && recentTerms <= MAX_RECENT_TERMS)
    return [main, writeSegment(recentFile, recent ? [recent] : [], fresh)];
  const merged = writeSegment(mainFile, segments, fresh);
  try {
    rmSync(recentFile, { force: true });
  } catch {
    // Left behind, it only repeats what the main segment has.
  }
  return [merged];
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
