// Splices JSON at node offsets. jsonc-parser's own `modify` reformats the text near an edit.
import type { Node, ParseError } from "jsonc-parser";
import { lineEndingOf } from "../../markdown/edit.ts";
import { ContentError } from "../../system/errors.ts";
import { parseTree } from "../../system/jsonc.lib.ts";
import { lineAt } from "../../system/text.ts";
import { addTo, type Editor, type Part, removeFrom } from "./parts.ts";

const endOf = ({ offset, length }: Node): number => offset + length;

function valuesOf(node: Node): unknown {
  const children = node.children ?? [];
  if (node.type === "object") return Object.fromEntries(children.map((pair) => valuesOf(pair) as [string, unknown]));
  return node.children ? children.map(valuesOf) : node.value;
}

/** Of two equal keys the last counts, as it does for the clients. */
const nodeAt = (root: Node, path: (string | number)[]): Node =>
  path.reduce<Node | undefined>(
    (node, key) =>
      typeof key === "number"
        ? node?.children?.[key]
        : node?.children?.findLast((pair) => pair.children?.[0]?.value === key)?.children?.[1],
    root,
  ) as Node;

/** A line break and the indent of the line that holds a node. */
const breakBefore = (text: string, { offset }: Node): string =>
  lineEndingOf(text) + (text.slice(text.lastIndexOf("\n", offset) + 1, offset).match(/^[ \t]*/)?.[0] ?? "");

function append(text: string, root: Node, { at, value, item }: Part): string {
  const holder = nodeAt(root, item ? at : at.slice(0, -1));
  const last = holder.children?.at(-1);
  const unit = text.match(/^[ \t]+(?=")/m)?.[0] ?? "  ";
  const outer = breakBefore(text, holder);
  const inner = outer + unit;
  const key = item ? "" : `${JSON.stringify(at.at(-1))}: `;
  const member = inner + key + JSON.stringify(value, null, unit).replaceAll("\n", inner);
  const offset = last ? endOf(last) : holder.offset + 1;
  return text.slice(0, offset) + (last ? `,${member}` : member + outer) + text.slice(offset);
}

function cut(text: string, root: Node, path: (string | number)[]): string {
  const found = nodeAt(root, path);
  const node = found.parent?.type === "property" ? found.parent : found;
  const holder = node.parent as Node;
  const siblings = holder.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const start = previous ? endOf(previous) : holder.offset + 1;
  const gap = text.slice(start, node.offset);
  const rest = text.slice(endOf(node));
  // What is left of the gap is the person's comments.
  const comments = previous ? gap.replace(/^\s*,|,\s*$/, "") : gap;
  const before = text.slice(0, start) + (comments.trim() && comments);
  if (previous) return before + rest;
  const outer = breakBefore(text, holder);
  return before + (rest.startsWith(outer) ? rest.slice(outer.length) : rest).replace(/^\s*,/, "");
}

/** `lenient` is for clients that allow comments and trailing commas. */
export function jsonEditor(lenient: boolean): Editor {
  function parse(text: string): Node {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { disallowComments: !lenient, allowTrailingComma: lenient });
    if (root && errors.length === 0) return root;
    throw new ContentError("it is not valid JSON", lineAt(text, errors[0]?.offset ?? 0));
  }
  return {
    blank: "{}\n",
    add(text, parts) {
      const values = valuesOf(parse(text));
      const added = parts.filter((part) => addTo(values, part));
      return { added, text: added.reduce((edited, part) => append(edited, parse(edited), part), text) };
    },
    remove(text, parts) {
      const values = valuesOf(parse(text));
      const paths = parts.map((part) => removeFrom(values, part));
      const result = paths.reduce<string>((edited, path) => (path ? cut(edited, parse(edited), path) : edited), text);
      parse(result);
      return result;
    },
  };
}
