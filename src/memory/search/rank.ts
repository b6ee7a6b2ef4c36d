// BM25 over whole records, plus the score of each one's best passage, so that words which stand together count for more.
import type { Shelf } from "./index.ts";
import { type Bucket, deadIn, decode, type Postings, termsNear } from "./segment.ts";

const SATURATION = 1.2;
const LENGTH_WEIGHT = 0.75;
const TITLE_WEIGHT = 3;
const PASSAGE_LINES = 3;
/** What `authentication` counts for in a search for `auth`, and the other way round. */
const RELATIVE_WEIGHT = 0.4;
const MIN_PREFIX = 4;

export interface Term {
  text: string;
  /** So many records hold it that it tells none apart. */
  isCommon: boolean;
  rarity: number;
  /** By shelf: the term's own postings and those of its relatives. */
  lists: { weight: number; pairs: Postings }[][];
}

export interface Candidate {
  shelf: Shelf;
  shelfNumber: number;
  record: number;
  score: number;
}

export interface Passage {
  score: number;
  /** The line below the title that matches best. */
  line: number;
  /** The query's terms that the title or the passage holds in their own form, and those of the title alone. */
  matched: Term[];
  inTitle: Term[];
}

const saturated = (count: number): number => (count * (SATURATION + 1)) / (count + SATURATION);

function weightOf(term: string, other: string): number {
  if (term === other) return 1;
  const [short, long] = term.length < other.length ? [term, other] : [other, term];
  return short.length >= MIN_PREFIX && long.startsWith(short) && !/\d/.test(short) ? RELATIVE_WEIGHT : 0;
}

/** Every live record that holds a term, the best first. Common terms take most of the time, and can be skipped. */
export function scoreRecords(
  shelves: Shelf[],
  words: string[],
  skipsCommon = false,
): { terms: Term[]; candidates: Iterable<Candidate> } {
  let [total, totalLength, totalDead] = [0, 0, 0];
  for (const { segment } of shelves) {
    const dead = deadIn(segment);
    totalDead += dead.length;
    total += segment.live.length - dead.length;
    totalLength += dead.reduce((left, record) => left - (segment.lengths[record] as number), segment.totalLength);
  }
  const scores = shelves.map(({ segment }) => new Float64Array(segment.live.length));
  const counts = shelves.map(({ segment }) => new Float32Array(segment.live.length));
  const common = Math.max(10, total / 4);

  const terms = words.flatMap((text): Term | [] => {
    const buckets = shelves.map(({ segment }) => termsNear(segment, text));
    const holdersIn = (sum: number, bucket: Bucket): number =>
      sum + (bucket.find(([other]) => other === text)?.[2] ?? 0);
    if (skipsCommon && buckets.reduce(holdersIn, -totalDead) > common) return [];
    const lists = buckets.map((bucket) =>
      bucket.flatMap(([other, postings]) => {
        const weight = weightOf(text, other);
        return weight > 0 ? { weight, pairs: decode(postings) } : [];
      }),
    );
    const holders = shelves.map(({ segment }, number) =>
      tally(lists[number] ?? [], segment.live, counts[number] as Float32Array),
    );
    const holding = holders.reduce((sum, { weight }) => sum + weight, 0);
    const rarity = Math.log(1 + (total - holding + 0.5) / (holding + 0.5));
    const perTerm = (SATURATION * LENGTH_WEIGHT * total) / totalLength;
    for (const [number, { records }] of holders.entries()) {
      const [count, score] = [counts[number] as Float32Array, scores[number] as Float64Array];
      const { lengths } = (shelves[number] as Shelf).segment;
      // Plain arithmetic in an indexed loop, since this runs for thousands of records before V8 has optimised it.
      for (let at = 0; at < records.length; at++) {
        const record = records[at] as number;
        const times = count[record] as number;
        const damping = SATURATION * (1 - LENGTH_WEIGHT) + perTerm * (lengths[record] as number);
        score[record] = (score[record] as number) + (rarity * times * (SATURATION + 1)) / (times + damping);
      }
      count.fill(0);
    }
    return { text, isCommon: holding > common, rarity, lists };
  });
  return { terms, candidates: bestFirst(shelves, scores) };
}

/** Few are usually taken, so the scores are sorted as bare numbers, and each record is looked up when its turn comes. */
function* bestFirst(shelves: Shelf[], scores: Float64Array[]): Generator<Candidate> {
  const all = new Float64Array(scores.reduce((sum, { length }) => sum + length, 0));
  let offset = 0;
  for (const some of scores) {
    all.set(some, offset);
    offset += some.length;
  }
  all.sort().reverse();
  for (let rank = 0; all[rank]; ) {
    const score = all[rank] as number;
    for (const [shelfNumber, some] of scores.entries()) {
      for (let record = some.indexOf(score); record >= 0; record = some.indexOf(score, record + 1), rank++)
        yield { shelf: shelves[shelfNumber] as Shelf, shelfNumber, record, score };
    }
  }
}

/** Adds a term's occurrences to `count`. `weight` is the number of its records, those of a relative counting less. */
function tally(
  lists: Term["lists"][number],
  live: Uint8Array,
  count: Float32Array,
): { records: number[]; weight: number } {
  const records: number[] = [];
  let holding = 0;
  for (const { weight, pairs } of lists.toSorted((a, b) => b.weight - a.weight)) {
    for (let at = 0; at < pairs.length; at += 2) {
      const record = pairs[at] as number;
      if (!live[record]) continue;
      if (count[record] === 0) {
        records.push(record);
        holding += weight;
      }
      count[record] = (count[record] as number) + weight * (pairs[at + 1] === 0 ? TITLE_WEIGHT : 1);
    }
  }
  return { records, weight: holding };
}

function linesIn(pairs: Postings, record: number): number[] {
  let [low, high] = [0, pairs.length / 2];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((pairs[middle * 2] as number) < record) low = middle + 1;
    else high = middle;
  }
  const lines: number[] = [];
  for (let at = low * 2; pairs[at] === record; at += 2) lines.push(pairs[at + 1] as number);
  return lines;
}

/** The best run of lines, read together with the title. */
export function bestPassage(terms: Term[], { shelfNumber, record }: Candidate): Passage {
  const found = terms.flatMap((term) => {
    const counts = new Map<number, number>();
    for (const { weight, pairs } of term.lists[shelfNumber] ?? [])
      for (const line of linesIn(pairs, record)) counts.set(line, (counts.get(line) ?? 0) + weight);
    return counts.size > 0 ? { term, counts } : [];
  });
  const countIn = (counts: Map<number, number>, start: number, length: number): number => {
    let count = counts.get(0) ?? 0;
    for (let line = start; line < start + length; line++) count += counts.get(line) ?? 0;
    return count;
  };
  const scoreOf = (start: number, length: number): number =>
    found.reduce((sum, { term, counts }) => sum + term.rarity * saturated(countIn(counts, start, length)), 0);
  const best = (starts: Iterable<number>, length: number): { start: number; score: number } => {
    let top = { start: 1, score: scoreOf(1, length) };
    for (const start of starts) {
      const score = start > 0 ? scoreOf(start, length) : 0;
      if (score > top.score) top = { start, score };
    }
    return top;
  };
  const { start, score } = best(new Set(found.flatMap(({ counts }) => [...counts.keys()])), PASSAGE_LINES);
  const within = (length: number): Term[] =>
    found.filter(({ counts }) => countIn(counts, start, length) >= 1).map(({ term }) => term);
  const line = best(
    Array.from({ length: PASSAGE_LINES }, (_, offset) => start + offset),
    1,
  ).start;
  return { score, line, matched: within(PASSAGE_LINES), inTitle: within(0) };
}
