import type { State } from "../../records/state.ts";
import { clip } from "../../system/text.ts";
import type { Head } from "../drift.ts";
import type { Selection } from "../selector.ts";

/** What every part can draw on. */
export interface Sources extends Selection {
  state: State;
  head: Promise<Head>;
}

/** The text of one part. Stored text in it must be quoted with records/quote.ts, with its source and age. */
export interface Content {
  heading: string;
  /** The most important first: those at the end are left out when room is short. Empty ones are skipped. */
  entries: string[];
  /** How to get the rest, such as a command in backticks. Shown when something was left out. */
  rest: string;
}

export interface Part {
  name: string;
  /** The characters that it can count on. Together these fit the briefing. */
  share: number;
  /** The most that it may take where other parts leave room. */
  cap: number;
  content(sources: Sources): Content | undefined | Promise<Content | undefined>;
}

/** An entry is left out rather than cut to less than this. */
const SHORTEST_CUT = 120;

/** A part's text in at most `room` characters. */
export function fitInto({ heading, entries, rest }: Content, room: number): string {
  const title = heading ? [`## ${heading}`] : [];
  const whole = [...title, ...entries].join("\n");
  if (whole.length <= room) return whole;
  const pointer = (count: number): string => `(${count > 0 ? `${count} more left out` : "Cut short"}: ${rest})`;
  let left = room - [...title, pointer(entries.length + 1)].join("\n").length;
  const kept: string[] = [];
  for (const entry of entries) {
    if (entry.length >= left && left < SHORTEST_CUT) break;
    kept.push(clip(entry, left - 1));
    left -= entry.length + 1;
  }
  return clip([...title, ...kept, pointer(entries.length - kept.length)].join("\n"), room);
}
