// Fits failures, their causes and the end of an output into a fixed room.
import { clip, plural } from "../text.ts";

export const FAILURES_SHOWN = 10;
export const LINE_LENGTH = 240;
const TAIL_HEADING = "Last lines:";

export interface ShownFailure {
  title: string;
  /** What went wrong, the most telling line first. */
  details: string[];
}

export interface SummaryParts {
  /** The first few of `failureCount`. */
  failures: ShownFailure[];
  failureCount: number;
  /** Lines that seem to report trouble, for where the failures do not explain themselves. */
  trouble: string[];
  tail: string[];
}

const bytesOf = (line: string): number => Buffer.byteLength(line) + 1;
const sizeOf = (lines: string[]): number => lines.reduce((sum, line) => sum + bytesOf(line), 0);

/** Titles that fit `room`: whole, or without the start that they share, or else with their middles cut. */
function fitTitles(titles: string[], room: number): string[] {
  if (sizeOf(titles) <= room) return titles;
  const [first = ""] = titles;
  const starts = [...first.matchAll(/ > |::|[/.]/g)].map((mark) => first.slice(0, mark.index + mark[0].length));
  const shared = starts.findLast((start) => titles.every((title) => title.startsWith(start))) ?? "";
  const short = titles.map((title, index) =>
    index > 0 && shared.length > 3 ? `…${title.slice(shared.length)}` : title,
  );
  for (let width = LINE_LENGTH; ; width -= 4) {
    const cut = short.map((title) => cutMiddle(title, width));
    if (sizeOf(cut) <= room || width <= 12) return cut;
  }
}

function cutMiddle(text: string, width: number): string {
  if (text.length <= width) return text;
  return clip(text, width / 4) + text.slice(-width * 0.75).replace(/^[\udc00-\udfff]/, "");
}

/** In at most `limit` bytes: the failures' titles, then their causes and values, then what else fits. */
export function renderSummary({ failures, failureCount, trouble, tail }: SummaryParts, limit: number): string {
  const ofWhich = failureCount > failures.length ? `, the first ${failures.length}` : "";
  const heading = failureCount > 0 ? [`${plural(failureCount, "failure")}${ofWhich}:`] : [];
  let room = limit - sizeOf(tail.length > 0 ? [...heading, TAIL_HEADING] : heading);

  function take(line: string): boolean {
    const fits = bytesOf(line) <= room;
    if (fits) room -= bytesOf(line);
    return fits;
  }

  const titles = fitTitles(
    failures.map(({ title }) => title),
    room - Math.min(60, room / 4),
  );
  const blocks = failures.map(({ details }, index) => ({ details, lines: [titles[index] ?? ""].filter(take) }));
  const shownTail: string[] = [];

  function extendTail(length: number, width = LINE_LENGTH): void {
    while (shownTail.length < Math.min(length, tail.length)) {
      const line = clip(tail.at(-1 - shownTail.length) ?? "", Math.max(width, 20));
      if (!take(line)) return;
      shownTail.unshift(line);
    }
  }

  /** Each failure gets its next line in turn, and an equal share unless that is too little to say anything. */
  function extendDetails(depth: number): void {
    for (let index = 0; index < depth; index++) {
      const waiting = blocks.filter(({ details, lines }) => lines.length === index + 1 && index < details.length);
      const width = Math.min(LINE_LENGTH, Math.max(70, Math.floor(room / Math.max(1, waiting.length)) - 12));
      for (const { details, lines } of waiting) {
        const line = `  ${clip(details[index] ?? "", width)}`;
        if (take(line)) lines.push(line);
      }
    }
  }

  extendTail(1, Math.min(room / 2, LINE_LENGTH));
  extendDetails(4);
  extendTail(failureCount > 0 ? 4 : 2);
  extendDetails(16);
  const isExplained = failureCount > 0 && failures.every(({ details }) => details.length > 0);
  const others = isExplained ? [] : trouble.filter((line) => !shownTail.includes(line) && take(line));
  extendTail(failureCount > 0 ? 6 : tail.length);

  const above = [
    ...heading,
    ...blocks.flatMap(({ lines }) => lines),
    ...others.filter((line) => !shownTail.includes(line)),
  ];
  const divider = above.length > 0 && shownTail.length > 0 ? [TAIL_HEADING] : [];
  return clip([...above, ...divider, ...shownTail].join("\n"), limit);
}
