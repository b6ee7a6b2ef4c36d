import type { Root } from "mdast";
import remarkParse from "remark-parse";
import remarkStringify from "remark-stringify";
import { unified } from "unified";

/** Text is read back as it was typed, so inline syntax is left unparsed. That also avoids its quadratic cases. */
const INLINE_SYNTAX = [
  "attention",
  "autolink",
  "characterEscape",
  "characterReference",
  "codeText",
  "definition",
  "hardBreakEscape",
  "htmlText",
  "labelEnd",
  "labelStartImage",
  "labelStartLink",
];

const processor = unified()
  .use(remarkParse)
  .use(remarkStringify, { bullet: "-", fences: true, listItemIndent: "one" })
  .data("micromarkExtensions", [{ disable: { null: INLINE_SYNTAX } }]);

export const parseBlocks = (markdown: string): Root => processor.parse(markdown);

export const stringifyBlocks = (tree: Root): string => processor.stringify(tree);
