import { createReadStream } from "node:fs";
import { quoteBlock } from "../records/quote.ts";
import { usageError } from "../system/errors.ts";
import { clip, escapeRegExp } from "../system/text.ts";

export interface PageOptions {
  /** Only lines that hold this text, or match it as a regular expression, in any case. */
  grep?: string;
  /** `40-80`, or `40` for from there on. */
  lines?: string;
}

export interface Page {
  text: string;
  /** The line at which the next page starts, where this one is full. */
  next?: number;
}

const PAGE_CHARACTERS = 8000;
const LINE_CHARACTERS = 4000;
const MAX_LINE = 1024 * 1024;

/** A file's lines, with flat memory. A line of over a megabyte comes in pieces. */
export async function* linesOfFile(file: string): AsyncGenerator<string[]> {
  let rest = "";
  for await (const chunk of createReadStream(file, "utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = (lines.at(-1)?.length ?? 0) > MAX_LINE ? "" : (lines.pop() ?? "");
    yield lines;
  }
  if (rest) yield [rest];
}

function finder(grep: string): (line: string) => number {
  const literal = escapeRegExp(grep);
  let pattern = new RegExp(literal, "i");
  try {
    pattern = new RegExp(`${literal}|${grep}`, "i");
  } catch {
    // Text such as `f(` is no regular expression, and is still worth finding.
  }
  return (line) => line.search(pattern);
}

/** As much as fits one page. Lines that were picked by `grep` carry their numbers. */
export async function pageOf(
  batches: AsyncIterable<string[]> | string[][],
  { grep, lines = "1" }: PageOptions,
): Promise<Page> {
  const [, from, to] = lines.match(/^(\d+)(?:[-:,](\d*))?$/) ?? [];
  const [first, last] = [Number(from), to ? Number(to) : Number.POSITIVE_INFINITY];
  if (!(first <= last))
    throw usageError(`"${lines}" is not a range of lines.`, "Write it as 40-80, or 40 for from there on.");
  const placeIn = grep ? finder(grep) : () => 0;
  const shown: string[] = [];
  let [number, room] = [0, PAGE_CHARACTERS];
  for await (const batch of batches) {
    for (const line of batch) {
      if (++number > last) return { text: shown.join("\n") };
      const place = number < first ? -1 : placeIn(line);
      if (place < 0) continue;
      const near = place > 300 ? `…${line.slice(place - 100, place + 400)}` : line;
      const text = grep ? `${number}: ${clip(near, 500)}` : clip(line, LINE_CHARACTERS);
      room -= text.length + 3;
      if (room < 0) return { text: shown.join("\n"), next: number };
      shown.push(text);
    }
  }
  return { text: shown.join("\n") };
}

export const pageText = ({ text, next }: Page): string =>
  `${text.trim() ? quoteBlock(text) : "(No lines.)"}${next ? `\nThere is more: ask for --lines ${next}` : ""}`;
