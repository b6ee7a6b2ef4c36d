import type { State } from "../../records/state.ts";
import { clip } from "../../system/text.ts";
import type { Head } from "../drift.ts";
import { abridge } from "../journal.ts";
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
  /** An entry is left out rather than cut to fewer characters than this. */
  shortest?: number;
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

/** A part's text in at most `room` characters. Its longest entries are cut first, so that one cannot crowd out the rest. */
export function fitInto({ heading, entries, shortest = 220, rest }: Content, room: number): string {
  const title = heading ? [`## ${heading}`] : [];
  const whole = [...title, ...entries].join("\n");
  if (whole.length <= room) return whole;
  const pointer = (count: number): string => `(${count > 0 ? `${count} more left out` : "Cut short"}: ${rest})`;
  const space = room - [...title, pointer(entries.length + 1)].join("\n").length;
  let needed = 0;
  const kept = entries.filter(({ length }, index) => {
    needed += Math.min(length, shortest) + 1;
    return index === 0 || needed <= space;
  });
  let [left, level] = [space, Number.POSITIVE_INFINITY];
  for (const [index, length] of kept
    .map((entry) => entry.length)
    .sort((a, b) => a - b)
    .entries()) {
    level = Math.floor(left / (kept.length - index)) - 1;
    if (length > level) break;
    left -= length + 1;
  }
  const lines = [...title, ...kept.map((entry) => abridge(entry, level)), pointer(entries.length - kept.length)];
  return clip(lines.join("\n"), room);
}
