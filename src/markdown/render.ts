import type { RootContent } from "mdast";
import { ContentError } from "../system/errors.ts";
import { oneLine, printable } from "../system/text.ts";
import { remembered } from "./memo.ts";
import { blocksOf, checkLines } from "./outline.ts";
import { stringifyBlocks } from "./remark.lib.ts";
import { writeMapping } from "./yaml.ts";

/** A new file. Whatever the texts hold, each stays inside its own part. Empty parts are left out. */
export interface Draft {
  fields?: Record<string, unknown>;
  title: string;
  /** Markdown below the title. It may have headings of its own. */
  body?: string;
  sections?: DraftSection[];
}

export interface DraftSection {
  heading: string;
  /** Markdown. */
  text?: string;
  items?: string[];
  numbered?: boolean;
  /** Texts to keep exactly, a code block each. They read back as the section's items. */
  verbatim?: string[];
}

/** remark-stringify passes an html node through, where a text node would gain backslashes. */
const raw = (value: string): { type: "html"; value: string } => ({ type: "html", value });
const stringify = (...children: RootContent[]): string => stringifyBlocks({ type: "root", children }).trimEnd();

export const renderHeading = (depth: 1 | 2, text: string): string =>
  `${"#".repeat(depth)} ${oneLine(text).replace(/(?<=^| )\\*#+$/, "\\$&")}`.trimEnd();

const codeOf = (value: string): string => stringify({ type: "code", value });

function renderVerbatim(given: string): string {
  const text = printable(given);
  if (!text || text.includes("```")) return codeOf(text);
  return remembered("code", "", () => codeOf("x")).replace("x", () => text);
}

const listOf = (items: string[], ordered: boolean): string =>
  stringify({
    type: "list",
    ordered,
    spread: false,
    children: items.map((item) => ({ type: "listItem", children: [raw(item)] })),
  });

export function renderList(given: string[], numbered = false): string {
  // After a bullet, a line of dashes would turn the item into a horizontal rule.
  const items = given.map((item) =>
    printable(item)
      .trim()
      .replace(/^(?=\\*-[- \t]*(\n|$))/, "\\"),
  );
  if (items.some((item) => !item || item.includes("\n"))) return listOf(items, numbered);
  // Lists of one-line items differ only in their words.
  const blanks = items.map(() => "x");
  const layout = remembered(numbered ? "numbers" : "bullets", "-".repeat(items.length), () => listOf(blanks, numbered));
  let next = 0;
  return layout.replaceAll("x", () => items[next++] ?? "");
}

/** Markdown as given, or fenced where it would swallow what follows or start a section of rank `sectionDepth`. */
export function renderProse(markdown: string, sectionDepth = 0): string {
  const text = printable(markdown)
    .replace(/^\s*\n/, "")
    .trimEnd();
  if (!/^[ \t]*(?:[#<>=`~]|--|(?:[-*+\d.)]+[ \t]+){9})/m.test(text)) return text;
  try {
    checkLines(`${text}\n`);
  } catch (error) {
    if (error instanceof ContentError) return renderVerbatim(text);
    throw error;
  }
  const nodes = blocksOf(`${text}\n\n# end`).map(({ node }) => node);
  const intact =
    nodes.pop()?.type === "heading" && !nodes.some((node) => node.type === "heading" && node.depth <= sectionDepth);
  return intact ? text : renderVerbatim(text);
}

function renderSection({ heading, text, items = [], numbered, verbatim = [] }: DraftSection): string {
  const parts = [
    text && renderProse(text, 2),
    items.length > 0 && renderList(items, numbered),
    ...verbatim.map(renderVerbatim),
  ].filter(Boolean);
  return parts.length > 0 ? `${renderHeading(2, heading)}\n${parts.join("\n\n")}` : "";
}

export function renderDocument({ fields = {}, title, body = "", sections = [] }: Draft): string {
  const yaml = writeMapping(fields);
  const parts = [renderHeading(1, title), renderProse(body), ...sections.map(renderSection)].filter(Boolean);
  return `${yaml && `---\n${yaml}---\n`}${parts.join("\n\n")}\n`;
}
