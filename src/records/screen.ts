// Applies the guard to what is read, so that it covers every way in. The files keep their text; readers get a marker.
import type { Doc } from "../markdown/document.ts";
import { digest } from "../system/digest.ts";
import { oneLine } from "../system/text.ts";
import { suspectPassages } from "./guard.ts";
import type { Ruling } from "./review.ts";

export const HELD = "[held for review]";
const REJECTED = "[rejected in review]";

/** Text that readers do not get. `subject` is what the person rules on: a digest of the text, wherever it stands. */
export interface Withheld {
  subject: string;
  text: string;
  reason: string;
}

export type Rulings = (subject: string) => Ruling | undefined;

export const NO_RULINGS: Rulings = () => undefined;

const subjectOf = (text: string): string => `held:${digest(oneLine(text))}`;
const markerFor = (ruling: Ruling | undefined): string => (ruling ? REJECTED : HELD);

/** The text with a marker for each suspect passage that is not approved. Those are added to `withheld`. */
function screenText(source: string, rulings: Rulings, withheld: Withheld[] = []): string {
  let shown = "";
  let from = 0;
  for (const { start, end, reason } of suspectPassages(source)) {
    const text = source.slice(start, end);
    const subject = subjectOf(text);
    if (rulings(subject) === "approved") continue;
    if (!withheld.some((other) => other.subject === subject)) withheld.push({ subject, text, reason });
    shown += source.slice(from, start) + markerFor(rulings(subject));
    from = end;
  }
  return shown + source.slice(from);
}

export function screenDeep<T>(value: T, rulings: Rulings, withheld?: Withheld[]): T {
  if (typeof value === "string") return screenText(value, rulings, withheld) as T;
  if (Array.isArray(value)) return value.map((item) => screenDeep(item, rulings, withheld)) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, screenDeep(inner, rulings, withheld)]);
  return Object.fromEntries(entries) as T;
}

export interface Screened {
  doc: Doc;
  withheld: Withheld[];
}

function screenPassages(doc: Doc, rulings: Rulings): Screened {
  const withheld: Withheld[] = [];
  const { title, fields } = screenDeep({ title: doc.title, fields: doc.fields }, rulings, withheld);
  // The body is screened between the sections' offsets, which shows where each of them moves to.
  const cuts = [...new Set([0, ...doc.sections.flatMap(({ span }) => span), doc.body.length])].sort((a, b) => a - b);
  const moved = new Map<number, number>();
  let body = "";
  for (const [index, cut] of cuts.entries()) {
    moved.set(cut, body.length);
    body += screenText(doc.body.slice(cut, cuts[index + 1] ?? cut), rulings, withheld);
  }
  if (withheld.length === 0) return { doc, withheld };
  const sections = doc.sections.map(({ key, span, items }) => ({
    key,
    span: span.map((offset) => moved.get(offset)) as typeof span,
    items: screenDeep(items, rulings, withheld),
  }));
  return { doc: { ...doc, title, fields, body, sections }, withheld };
}

/** A note stands or falls whole, and one that a model proposed waits even where nothing in it is suspect. */
function screenNote(doc: Doc, rulings: Rulings): Screened {
  const { doc: screened, withheld } = screenPassages(doc, NO_RULINGS);
  const reason = withheld[0]?.reason ?? (doc.fields.proposed ? "was proposed by `reflect`" : undefined);
  if (!reason) return { doc, withheld };
  const text = `${doc.title}\n\n${doc.body.trim()}`;
  const inFields = withheld.map((passage) => passage.text).filter((passage) => !text.includes(passage));
  // What it cites and replaces is part of what the person approves.
  const claims = ["sources", "supersedes"].flatMap((key) => (doc.fields[key] ? `${key}: ${doc.fields[key]}` : []));
  const whole = [text, ...inFields, ...claims].join("\n\n");
  const subject = subjectOf(whole);
  if (rulings(subject) === "approved") return { doc, withheld: [] };
  const title = markerFor(rulings(subject));
  return { doc: { ...screened, title, body: "", sections: [] }, withheld: [{ subject, text: whole, reason }] };
}

/** Rules are meant to command and have an approval of their own; the other two are the review's own records. */
const UNSCREENED = /^(?:rules|approvals|frozen|prompts)\//;

export function screenDoc(path: string, doc: Doc, rulings: Rulings): Screened {
  if (UNSCREENED.test(path)) return { doc, withheld: [] };
  return (path.startsWith("notes/") ? screenNote : screenPassages)(doc, rulings);
}
