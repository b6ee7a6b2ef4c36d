import { ContentError } from "../system/errors.ts";
import { lineAt, plainSpaces, printable } from "../system/text.ts";
import { type Block, type Heading, headingKey, type Outline, outlineOf, titleOf } from "./outline.ts";
import { readMapping } from "./yaml.ts";

/** A markdown file as plain data. Text is as it was typed, with LF line endings, plain spaces and no control characters. */
export interface Doc {
  /** Front matter by key in lower case. Scalars are strings. */
  fields: Record<string, unknown>;
  fieldLines: Record<string, number>;
  /** The `#` heading, or empty. */
  title: string;
  /** Everything but the front matter and the title. */
  body: string;
  sections: Section[];
}

export interface Section {
  key: string;
  /** Offsets in `body`: of the heading, of what follows it, and of the section's end. */
  span: [number, number, number];
  /** List items of any style, paragraphs and code blocks, without their markers. */
  items: string[];
}

export interface Item {
  text: string;
  start: number;
  end: number;
}

const TYPED_BULLET = /^[ \t]*[•◦▪●·‣–—✓✔☐☑-]\s*/;

export function readDocument(source: string): Doc {
  if (source.includes("\0"))
    throw new ContentError("the file holds NUL bytes; save it as UTF-8 text", lineAt(source, source.indexOf("\0")));
  const text = plainSpaces(printable(source));
  const outline = outlineOf(text);
  const { frontMatter, bodyStart } = outline;
  const { start = 0, end = 0 } = frontMatter ?? {};
  const mapping = frontMatter && readMapping(text.slice(start, end), "failsafe", lineAt(text, start));
  const title = titleOf(outline);
  const [cutStart, cutEnd] = title ? [title.start, title.end] : [bodyStart, bodyStart];
  const inBody = (offset: number): number => offset - bodyStart - (offset > cutStart ? cutEnd - cutStart : 0);
  return {
    fields: mapping?.values ?? {},
    fieldLines: Object.fromEntries(
      Object.entries(mapping?.spans ?? {}).map(([key, [at]]) => [key, lineAt(text, start + at)]),
    ),
    title: title?.text ?? "",
    body: text.slice(bodyStart, cutStart) + text.slice(cutEnd),
    sections: outline.headings
      .filter((heading) => heading !== title)
      .map((heading) => ({
        key: headingKey(heading.text),
        span: [inBody(heading.start), inBody(heading.end), inBody(heading.sectionEnd)],
        items: itemsUnder(heading, outline, text).map((item) => item.text),
      })),
  };
}

/** The entries of a section, with their offsets in `text`. */
export function itemsUnder(heading: Heading, { blocks, headings }: Outline, text: string): Item[] {
  const items: Item[] = [];
  let index = lowerBound(blocks, heading.end);
  for (let block = blocks[index]; block && block.start < heading.sectionEnd; block = blocks[++index]) {
    const isHeading = headings[lowerBound(headings, block.start)]?.start === block.start;
    if (!isHeading) for (const item of itemsOf(block, text)) if (item.text) items.push(item);
  }
  return items;
}

function lowerBound(blocks: Block[], offset: number): number {
  let [low, high] = [0, blocks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((blocks[middle]?.start ?? 0) < offset) low = middle + 1;
    else high = middle;
  }
  return low;
}

function itemsOf({ node, start, end }: Block, text: string): Item[] {
  if (node.type === "list") {
    const base = start - (node.position?.start.offset ?? 0);
    return node.children.map(({ position }, index) => {
      // The parser lets an item with an unclosed fence or tag run on into the next one's marker.
      const next = node.children[index + 1]?.position?.start.offset ?? Number.POSITIVE_INFINITY;
      const span = {
        start: base + (position?.start.offset ?? 0),
        end: base + Math.min(position?.end.offset ?? 0, next),
      };
      const raw = text.slice(span.start, span.end);
      const width = raw.match(/^\s*\S+[ \t]{0,4}/)?.[0].length ?? 0;
      const content = raw
        .slice(width)
        .replace(new RegExp(`\\r?\\n {0,${width + (position?.start.column ?? 1) - 1}}`, "g"), "\n");
      return { text: tidy(content.replace(/^\\(?=\\*-[- \t]*(\n|$))/, "")), ...span };
    });
  }
  if (node.type === "thematicBreak" || (node.type === "html" && node.value.startsWith("<!--"))) return [];
  if (node.type === "code" && /^[`~]/.test(text.slice(start, end))) return [{ start, end, text: node.value }];
  let offset = start;
  return text
    .slice(start, end)
    .split(/(?<=\n)(?=[ \t]*(?:[•◦▪●·‣–—✓✔☐☑-]|check:))/i)
    .map((raw) => {
      offset += raw.length;
      return {
        start: offset - raw.length,
        end: offset - raw.length + raw.trimEnd().length,
        text: tidy(raw.replace(TYPED_BULLET, "")),
      };
    });
}

const tidy = (item: string): string =>
  item
    .replaceAll("\r\n", "\n")
    .replace(/^\s*\[[ xX]\]\s+/, "")
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();

/** The sections with one of these headings, leaving out those inside another such. */
function named(doc: Doc, names: readonly string[]): Section[] {
  const keys = names.map(headingKey);
  let covered = 0;
  return doc.sections.filter(({ key, span }) => {
    if (!keys.includes(key) || span[0] < covered) return false;
    covered = span[2];
    return true;
  });
}

export const sectionItems = (doc: Doc, ...names: string[]): string[] => named(doc, names).flatMap(({ items }) => items);

export const sectionText = (doc: Doc, ...names: string[]): string =>
  named(doc, names)
    .map(({ span }) => doc.body.slice(span[1], span[2]).trim())
    .join("\n\n");

/** The body without the sections named. */
export function bodyText(doc: Doc, ...without: string[]): string {
  const cut = (body: string, { span }: Section): string => body.slice(0, span[0]) + body.slice(span[2]);
  return named(doc, without).reduceRight(cut, doc.body).trim();
}
