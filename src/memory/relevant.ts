// Which notes and decisions are worth an agent's attention unasked.
import { decisionKind } from "../records/decision.ts";
import { type Note, noteKind } from "../records/note.ts";
import { list, readDoc } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { clip, compareText, oneLine } from "../system/text.ts";
import { listDecisions } from "../tasks/decisions.ts";
import { changedFiles } from "./notes.ts";
import { withIndex } from "./search/index.ts";
import { findMatches, type Match, queryTerms } from "./search/matches.ts";
import type { Term } from "./search/rank.ts";
import { deadIn } from "./search/segment.ts";
import { type Mention, mentionLine, toHit } from "./search.ts";
import { isCurrent, isVisibleTo, standingAmong } from "./standing.ts";

/** Words that any request and any note may share without having a subject in common. */
const EVERYDAY = `add after again before change check code continue create done file first fix get go help implement js keep let
  look make md more need never new next no not now ok one only out please project run see src start task test thanks thing
  try ts up update use want way work write yes always must like good`;
const SNIPPET_LENGTH = 240;
const CANDIDATES = 12;

interface Overlap {
  /** The telling words of the text, and how many of them a record's best passage and its title hold. */
  asked: number;
  matched: number;
  inTitle: number;
}

/** Scores mean little in a small store, so strength is judged by the words in common. */
export const isStrong = ({ asked, matched, inTitle }: Overlap): boolean =>
  inTitle >= 2 || (matched >= 2 && matched >= asked / 2) || (matched >= 3 && inTitle >= 1 && matched >= asked / 5);

const isRelated = ({ matched, inTitle }: Overlap): boolean => inTitle >= 1 || matched >= 2;

/** The current notes and decisions whose overlap with a text is `enough`, the best first, and how many are stored. */
export function bearingOn(
  state: State,
  text: string,
  enough: (overlap: Overlap) => boolean,
): { mentions: Mention[]; stored?: number } {
  const everyday = new Set(queryTerms(EVERYDAY));
  const words = queryTerms(text).filter((word) => !everyday.has(word) && !/^\d{1,2}$/.test(word));
  if (words.length === 0) return { mentions: [] };
  const telling = (terms: Term[]): number => terms.filter(({ isCommon }) => !isCommon).length;
  const bears = ({ passage }: Match): boolean =>
    enough({ asked: words.length, matched: telling(passage.matched), inTitle: telling(passage.inTitle) });
  return withIndex(state, [noteKind, decisionKind], (shelves) => ({
    mentions: findMatches(state, shelves, { words, skipsCommon: true, limit: CANDIDATES })
      .filter((match) => isCurrent(match) && bears(match))
      .map((match) => toHit(state, match, SNIPPET_LENGTH)),
    stored: shelves.reduce((sum, { segment }) => sum + segment.live.length - deadIn(segment).length, 0),
  }));
}

/** The notes that hold for this seat, the newest first. */
export function currentNotes(state: State): Note[] {
  const notes = list(state, noteKind);
  const standing = standingAmong(notes, state.seat);
  return notes
    .filter((note) => !note.held && isVisibleTo(state.seat, note) && isCurrent(standing(note)))
    .sort((a, b) => compareText(b.created ?? "", a.created ?? ""));
}

export const mentionNote = (state: State, note: Note): Mention => ({
  ...note,
  kind: noteKind.name,
  snippet: clip(oneLine(readDoc(state, note.path).body), SNIPPET_LENGTH),
  changedFiles: changedFiles(state, note),
});

const IN_BRIEFING = { related: 5, ofTask: 3, recent: 3 };

/**
 * A line for each of the few notes and decisions that bear on the work at hand. The latest decisions that belong to no
 * other task follow, since they bind everyone; with no `topic`, so do the latest notes.
 */
export function briefingLines(state: State, topic: string, task?: string): { lines: string[]; stored: number } {
  const decisions = listDecisions(state).filter(({ superseded }) => !superseded);
  const latest = (count: number, keep: (task?: string) => boolean): Mention[] =>
    decisions
      .filter((decision) => keep(decision.task))
      .slice(0, count)
      .map((decision) => ({ ...decision, kind: decisionKind.name, snippet: decision.why }));
  const ofTask = latest(IN_BRIEFING.ofTask, (owner) => task !== undefined && owner === task);
  const { mentions, stored } = bearingOn(state, topic, isRelated);
  const related = mentions.slice(0, IN_BRIEFING.related);
  const recent = latest(IN_BRIEFING.recent, (owner) => !task || !owner);
  const notes = topic.trim()
    ? []
    : currentNotes(state)
        .slice(0, IN_BRIEFING.recent)
        .map((note) => mentionNote(state, note));
  const chosen = [...related.slice(0, 2), ...ofTask, ...related, ...recent, ...notes];
  return {
    lines: [...new Map(chosen.map((mention) => [mention.id, `- ${mentionLine(mention)}`])).values()],
    stored: stored ?? list(state, noteKind).length + list(state, decisionKind).length,
  };
}
