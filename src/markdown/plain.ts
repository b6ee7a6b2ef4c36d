// Shortcuts for text with no syntax to speak of, as most records are. The libraries take a millisecond a file, which
// is most of a large import. Each shortcut gives exactly the library's result, or undefined; a property test compares them.
import type { List, Paragraph, RootContent } from "mdast";

type Position = NonNullable<Paragraph["position"]>;

const HEADING = /^(#{1,6}) ([^\s#](?:.*[^\s#])?)$/;
/** A line, perhaps after a dash, that can start no block. */
const TEXT = /^(- )?((?=[\p{L}"'([]|`[^`]|\*\*\p{L}|\d+(?![\d.)])).*\S)$/u;

/** Headings, paragraphs, and lists of one-line items. */
export function plainBlocks(markdown: string): RootContent[] | undefined {
  if (/[\t\0]/.test(markdown)) return undefined;
  const blocks: RootContent[] = [];
  let [next, follows] = [0, false];
  for (const [index, line] of markdown.split("\n").entries()) {
    const offset = next;
    next += line.length + 1;
    const from = (column: number): Position => ({
      start: { line: index + 1, column: column + 1, offset: offset + column },
      end: { line: index + 1, column: line.length + 1, offset: offset + line.length },
    });
    const last = blocks.at(-1);
    const extend = (node: { position?: Position } | undefined): unknown =>
      Object.assign(node?.position ?? {}, { end: from(0).end });
    const [, mark = "", value] = line.match(HEADING) ?? line.match(TEXT) ?? [];
    if (value === undefined) {
      if (line) return undefined;
      follows = false;
      continue;
    }
    const column = line.length - value.length;
    const children = [{ type: "text" as const, value, position: from(column) }];
    const paragraph: Paragraph = { type: "paragraph", children, position: from(column) };
    if (mark === "- ") {
      const list: List =
        last?.type === "list"
          ? last
          : { type: "list", ordered: false, start: null, spread: false, children: [], position: from(0) };
      if (list !== last) blocks.push(list);
      else list.spread ||= !follows;
      list.children.push({ type: "listItem", spread: false, checked: null, children: [paragraph], position: from(0) });
      extend(list);
    } else if (mark) blocks.push({ type: "heading", depth: mark.length as 1, children, position: from(0) });
    else if (!follows || last?.type === "heading") blocks.push(paragraph);
    else if (last?.type === "paragraph" && last.children[0]?.type === "text") {
      last.children[0].value += `\n${value}`;
      extend(last);
      extend(last.children[0]);
    } else return undefined;
    follows = true;
  }
  return blocks;
}

const KEY = /^[a-z][\w-]{0,99}$/i;
const SCALAR = /^[A-Za-z0-9](?!.*(?:: | #|[: ]$))[ -~]*$/;
const WORD = /^[A-Za-z0-9][\w.-]{0,39}$/;
/** Text that would be read back as something else unless it is quoted. It errs on the side of the library. */
const TYPED = /^(?:true|false|null|[\d.]+(?:e[-+]?\d+)?|0[xo]\w+)$/i;

export interface PlainEntry {
  key: string;
  value: unknown;
  span: [number, number];
}

/** `key: value` lines under the failsafe schema, with lists of words, and one level of nesting. */
export function readPlainYaml(text: string): PlainEntry[] | undefined {
  const entries: PlainEntry[] = [];
  let offset = 0;
  for (const [whole, key = "", inline, nested = ""] of text.matchAll(/([^:\n]+):(?: (.+)\n|\n((?: {2}.+\n)+))/gy)) {
    const value = inline === undefined ? nestedValue(nested) : inlineValue(inline);
    if (value === undefined || !KEY.test(key)) return undefined;
    entries.push({ key, value, span: [offset, offset + whole.length - 1] });
    offset += whole.length;
  }
  const isDistinct = new Set(entries.map(({ key }) => key.toLowerCase())).size === entries.length;
  return offset === text.length && isDistinct ? entries : undefined;
}

function inlineValue(text: string): string | string[] | undefined {
  const words = text.match(/^\[(.+)\]$/)?.[1]?.split(", ");
  return words?.every((word) => WORD.test(word)) ? words : text.match(SCALAR)?.[0];
}

function nestedValue(lines: string): object | undefined {
  const entries = readPlainYaml(lines.replace(/^ {2}/gm, ""));
  return entries && Object.fromEntries(entries.map(({ key, value }) => [key, value]));
}

export function writePlainYaml(entries: [string, unknown][], indent = ""): string | undefined {
  const isBare = (value: unknown, shape: RegExp): boolean =>
    typeof value === "string" && shape.test(value) && !TYPED.test(value);
  let text = "";
  for (const [key, value] of entries) {
    const inner = typeof value === "object" && value?.constructor === Object ? Object.entries(value) : [];
    const written = Array.isArray(value)
      ? value.length > 0 && value.every((word) => isBare(word, WORD)) && ` [${value.join(", ")}]\n`
      : inner.length > 0
        ? writePlainYaml(inner, `${indent}  `)?.replace(/^/, "\n")
        : (isBare(value, SCALAR) || typeof value === "boolean" || /^\d{1,15}$/.test(JSON.stringify(value) ?? "")) &&
          ` ${value}\n`;
    if (!written || !isBare(key, KEY)) return undefined;
    text += `${indent}${key}:${written}`;
  }
  return text;
}
