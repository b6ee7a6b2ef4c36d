import type { RootContent } from "mdast";
import { ContentError } from "../system/errors.ts";
import { plainSpaces } from "../system/text.ts";
import { parseByShape } from "./shape.ts";

export const MAX_RECORD_BYTES: number = 1024 * 1024;
const MAX_NESTING = 200;
/** The parser's time grows with the square of their number. */
const MAX_ITEMS = 10_000;

/** A top-level node, with offsets into the whole file. */
export interface Block {
  node: RootContent;
  start: number;
  end: number;
}

export interface Heading extends Block {
  text: string;
  /** 1 to 6, or 7 for a paragraph that people type as a heading: `**Acceptance**`, `Acceptance:`. */
  depth: number;
  /** Where the next heading of the same or a higher rank starts. */
  sectionEnd: number;
}

export interface Outline {
  /** The YAML between the `---` lines. */
  frontMatter?: { start: number; end: number };
  bodyStart: number;
  blocks: Block[];
  headings: Heading[];
}

const TOO_DEEP = new RegExp(
  `^(?:[ \\t]{0,4}(?:>|[-*+][ \\t]|\\d{1,9}[.)][ \\t])){${MAX_NESTING}}|^[ \\t]{${MAX_NESTING * 4}}[-*+\\d]`,
);
const TYPED_HEADING = /^(?:#{1,6}[^\s#].{0,40}|(\*\*|__)[^*_\n]{1,40}\1:?|[\p{L} ]{1,30}:)$/u;

/** Refuses what the parser would misread without complaint, or choke on. Fenced text is only text. */
export function checkLines(text: string): void {
  let fence: string | undefined;
  let items = 0;
  for (const [index, line] of text.split("\n").entries()) {
    const [, marker, rest] = line.match(/^\ufeff?(`{3,}(?=[^`]*$)|~{3,})(.*)/s) ?? [];
    if (fence) fence = marker?.startsWith(fence) && !rest?.trim() ? undefined : fence;
    else if (marker) fence = marker;
    else if (/^\ufeff?(<{7}|>{7})( |\r?$)/.test(line)) {
      throw new ContentError("merge conflict markers; keep the right text and delete the markers", index + 1);
    } else if (TOO_DEEP.test(line)) throw new ContentError(`nested more than ${MAX_NESTING} deep`, index + 1);
    else if (/^\s*(?:>|(?:[-*+]|\d+[.)])(?:\s|$))/.test(line) && ++items > MAX_ITEMS)
      throw new ContentError("over the limit of 10,000 list items and quoted lines; split it", index + 1);
  }
}

export function findFrontMatter(text: string): Pick<Outline, "frontMatter" | "bodyStart"> {
  const start = text.match(/^\s*---[ \t]*\r?\n/)?.[0].length;
  if (start === undefined) return { bodyStart: text.startsWith("\ufeff") ? 1 : 0 };
  const closing = /^(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/m.exec(text.slice(start));
  if (!closing) throw new ContentError("the front matter has no closing `---` line");
  const end = start + closing.index;
  return { frontMatter: { start, end }, bodyStart: end + closing[0].length };
}

export function outlineOf(text: string): Outline {
  if (last?.text !== text) last = { text, outline: parseOutline(text) };
  return last.outline;
}

/** Edits come in chains that each look at the same text first. */
let last: { text: string; outline: Outline } | undefined;

function parseOutline(text: string): Outline {
  if (Buffer.byteLength(text) > MAX_RECORD_BYTES) throw new ContentError("larger than the limit of 1 MB; split it");
  checkLines(text);
  const front = findFrontMatter(text);
  const blocks = blocksOf(text, front.bodyStart).flatMap((block) => splitTypedHeading(block, text));
  const headings = blocks.flatMap((block) => asHeading(block, text));
  const open: Heading[] = [];
  for (const heading of headings) {
    for (let outer = open.at(-1); outer && outer.depth >= heading.depth; outer = open.at(-1)) {
      outer.sectionEnd = heading.start;
      open.pop();
    }
    open.push(heading);
  }
  return { blocks, headings, ...front };
}

export function blocksOf(text: string, from = 0): Block[] {
  // The parser skips a byte order mark without counting it.
  const base = text[from] === "\ufeff" ? from + 1 : from;
  try {
    return parseByShape(plainSpaces(text.slice(base))).children.map((node) => ({
      node,
      start: base + (node.position?.start.offset ?? 0),
      end: base + (node.position?.end.offset ?? 0),
    }));
  } catch (error) {
    throw error instanceof RangeError ? new ContentError(`nested more than ${MAX_NESTING} deep`) : error;
  }
}

/** To the parser, a typed heading and the `•` lines straight below it are one paragraph. */
function splitTypedHeading(block: Block, text: string): Block[] {
  if (block.node.type !== "paragraph") return [block];
  const [both, first = ""] = text.slice(block.start, block.end).match(/^(.+?)[ \t]*\r?\n(?=[ \t]*[•◦▪●·‣–—])/) ?? [];
  if (!both || !TYPED_HEADING.test(first)) return [block];
  return [
    { ...block, end: block.start + first.length },
    { ...block, start: block.start + both.length },
  ];
}

function asHeading(block: Block, text: string): Heading[] {
  const { node, start, end } = block;
  if (node.type === "heading") {
    const words = node.children.map((child) => ("value" in child ? child.value : " ")).join("");
    return [
      {
        node,
        start,
        end,
        depth: node.depth,
        text: words.replace(/(?<=^| )\\(\\*#+)$/, "$1").replace(/\s+/g, " "),
        sectionEnd: text.length,
      },
    ];
  }
  const line = node.type === "paragraph" ? text.slice(block.start, block.end).trim() : "";
  return TYPED_HEADING.test(line) ? [{ ...block, depth: 7, text: line, sectionEnd: text.length }] : [];
}

/** What headings are compared by: `## In Progress:` and `**in progress**` are the same section. */
export const headingKey = (heading: string): string =>
  (/^[a-z]+(?: [a-z]+)*$/i.test(heading) ? heading : heading.replace(/[^\p{L}\p{N}]+/gu, " ").trim()).toLowerCase();

export const titleOf = ({ headings }: Outline): Heading | undefined => headings.find(({ depth }) => depth === 1);

export const findSections = ({ headings }: Outline, names: readonly string[]): Heading[] =>
  headings.filter(({ text }) => names.some((name) => headingKey(name) === headingKey(text)));
