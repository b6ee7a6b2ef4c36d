// Text between <private> and </private>, which the person has asked us never to commit or pass on.
import { replaceSpans, type Span, spanOfMatch } from "./spans.ts";

/** The first alternative skips a tag in quotes, which is being talked about. The second group is a closing tag's slash. */
const PRIVATE_TAG = /(["'`])<\/?private\s*>\1|<(\/?)private\s*>/gi;

/** Finds the spans that are closed, with their tags. A span inside another counts as part of it. */
export function findPrivateSpans(text: string): Span[] {
  if (!text.includes("</")) return [];
  const spans: Span[] = [];
  const openedAt: number[] = [];
  for (const tag of text.matchAll(PRIVATE_TAG)) {
    if (tag[2] === "") openedAt.push(tag.index);
    const start = tag[2] === "/" ? openedAt.pop() : undefined;
    if (start === undefined) continue;
    while ((spans.at(-1)?.start ?? -1) > start) spans.pop();
    spans.push({ start, end: spanOfMatch(tag).end });
  }
  return spans;
}

/** For a whole file or a log, where a tag that is never closed is ordinary text: macOS prints many such tags. */
export const withoutPrivateSpans = (text: string, marker: string): string =>
  replaceSpans(text, findPrivateSpans(text), marker);

/** For one thing that someone typed, such as a prompt. A span that is left open runs to the end. */
export function withoutPrivate(text: string, marker = ""): string {
  if (!text.includes("<")) return text;
  const rest = withoutPrivateSpans(text, marker);
  const tags = [...rest.matchAll(PRIVATE_TAG)];
  const opening = tags.find((tag) => tag[2] === "");
  // Every closing tag that is left comes before the first opening one.
  const strays = tags.filter((tag) => tag[2] === "/").map(spanOfMatch);
  const kept = replaceSpans(rest.slice(0, opening?.index), strays, "");
  return opening ? kept + marker : kept;
}
