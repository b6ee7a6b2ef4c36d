import type { State } from "../../records/state.ts";
import { clip, compareText, oneLine } from "../../system/text.ts";
import { isCurrent, isVisibleTo, type Standing, standingAmong } from "../standing.ts";
import { liveMarks, type Shelf } from "./index.ts";
import { bestPassage, type Candidate, type Passage, scoreRecords } from "./rank.ts";
import { type Stored, storedAt } from "./segment.ts";
import { termsOf } from "./terms.ts";

export interface Match extends Stored, Standing {
  kind: Shelf["kind"];
  path: string;
  score: number;
  passage: Passage;
}

interface Request {
  /** With none, every record matches, and the newest come first. */
  words?: string[];
  /** Leaves out the words that tell no records apart. */
  skipsCommon?: boolean;
  limit: number;
  /** The seat whose personal notes count. */
  seat?: string;
  keep?: (stored: Stored) => boolean;
}

/** How many of the best records have their passages scored. */
const SHORTLIST = 30;
const MAX_QUERY_TERMS = 64;
const SNIPPET_LENGTH = 200;

export const queryTerms = (query: string, keepStopWords = false): string[] =>
  [...new Set(termsOf(oneLine(query.slice(0, 4000)), keepStopWords))].slice(0, MAX_QUERY_TERMS);

const everyRecord = (shelves: Shelf[]): Candidate[] =>
  shelves.flatMap((shelf, shelfNumber) =>
    shelf.segment.lengths.flatMap((_, record) =>
      shelf.segment.live[record] ? { shelf, shelfNumber, record, score: 0 } : [],
    ),
  );

/** The best matches. One that no longer holds comes after every one that does. */
export function findMatches(state: State, shelves: Shelf[], request: Request): Match[] {
  const { words, limit, seat = state.seat, keep } = request;
  const { terms, candidates } = words
    ? scoreRecords(shelves, words, request.skipsCommon)
    : { terms: [], candidates: everyRecord(shelves) };
  const standingOf = standingAmong(liveMarks(shelves), seat);
  const wanted = words ? Math.max(SHORTLIST, limit) : Number.POSITIVE_INFINITY;
  const current: Match[] = [];
  const lapsed: Match[] = [];
  for (const candidate of candidates) {
    if (current.length >= wanted) break;
    const { kind, segment } = candidate.shelf;
    const marks = segment.marks[candidate.record];
    if (marks && !isVisibleTo(seat, marks)) continue;
    const stored = storedAt(segment, candidate.record);
    if (stored.lines.length === 0 || (keep && !keep(stored))) continue;
    const standing = standingOf(marks ?? stored);
    const group = isCurrent(standing) ? current : lapsed;
    if (group.length >= wanted) continue;
    const passage = bestPassage(terms, candidate);
    const path = `${kind.folder}/${stored.name}`;
    group.push({ ...stored, ...standing, kind, path, passage, score: candidate.score + passage.score });
  }
  const byScore = (a: Match, b: Match): number =>
    b.score - a.score || compareText(b.created ?? "", a.created ?? "") || compareText(a.id, b.id);
  return [...current.sort(byScore), ...lapsed.sort(byScore)].slice(0, limit);
}

/** The best line and what follows it, from a little before the rarest word that matched. */
export function snippetOf({ lines, passage }: Match, length: number = SNIPPET_LENGTH): string {
  const prose = lines
    .slice(passage.line, passage.line + 6)
    .filter((line, at, all) => all.length === 1 || !/^#+ \w+$/.test(line) || (at === 0 && passage.line > 1));
  const text = oneLine(prose.map((line) => line.replace(/^#+ (.*?):?$/, "$1:")).join(" "));
  const lower = text.toLowerCase();
  const places = passage.matched
    .toSorted((a, b) => b.rarity - a.rarity)
    .map((term) => lower.indexOf(term.text.replace(/i$/, "")));
  const place = places.find((at) => at >= 0) ?? 0;
  if (place < length * 0.7) return clip(text, length);
  const start = place - Math.floor(length / 3);
  return clip(`…${text.slice(start).replace(/^[\udc00-\udfff]|^\w{1,20} /, "")}`, length);
}
