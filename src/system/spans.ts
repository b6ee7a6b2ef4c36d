/** A part of a text, by its offsets. */
export interface Span {
  start: number;
  end: number;
}

/** Puts `marker` in the place of each span. Spans that overlap share one marker. */
export function replaceSpans(text: string, spans: Span[], marker: string): string {
  let result = "";
  let copiedTo = 0;
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start >= copiedTo) result += text.slice(copiedTo, start) + marker;
    copiedTo = Math.max(copiedTo, end);
  }
  return result + text.slice(copiedTo);
}

export const overlaps = (a: Span, b: Span): boolean => a.start < b.end && b.start < a.end;

export const spanOfMatch = (match: RegExpMatchArray): Span => {
  const start = match.index ?? 0;
  return { start, end: start + match[0].length };
};
