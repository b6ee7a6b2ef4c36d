// remark's time goes by the character, yet blocks depend only on how lines begin and end. So it is given each line's
// prose as one character. Records of one shape then share a single parse.
import type { Nodes, Root } from "mdast";
import { parseBlocks } from "./remark.lib.ts";

type Point = NonNullable<Nodes["position"]>["start"];

const MARK = "\ue000";
/** After a line's markers, text that can open no block. A `>` could close a block of HTML, and a last `#` a heading. */
const PROSE = /((?:^|[\r\n])[ \t>#*+\-\d.)]*)([^\s>#*+\-\d.)_=~`<\0](?![^\r\n]*[>\0])(?:[^\r\n]*[^\s#])?)/g;
const MAX_SHAPES = 256;
const MAX_SHAPE_LENGTH = 1000;

const trees = new Map<string, Root>();

function treeOf(shape: string): Root {
  const tree = trees.get(shape) ?? parseBlocks(shape);
  if (trees.size >= MAX_SHAPES) trees.clear();
  if (shape.length <= MAX_SHAPE_LENGTH) trees.set(shape, tree);
  return tree;
}

/** The tree that `parseBlocks` gives. */
export function parseByShape(markdown: string): Root {
  if (markdown.includes(MARK) || markdown.startsWith("\ufeff")) return parseBlocks(markdown);
  const texts: string[] = [];
  const cutBefore = [0];
  const shape = markdown.replace(PROSE, (_, markers: string, text: string) => {
    cutBefore.push((cutBefore[texts.length] ?? 0) + text.length - 1);
    texts.push(text);
    return markers + MARK;
  });
  const marksBefore = [0];
  for (let offset = 0; offset < shape.length; offset++)
    marksBefore.push((marksBefore[offset] ?? 0) + Number(shape[offset] === MARK));
  const cutAt = (offset: number): number => cutBefore[marksBefore[offset] ?? 0] ?? 0;
  const place = ({ line, column, offset = 0 }: Point): Point => ({
    line,
    column: column + cutAt(offset) - cutAt(offset - column + 1),
    offset: offset + cutAt(offset),
  });
  const fill = <Node extends Nodes>(node: Node): Node => {
    const { start, end } = node.position as NonNullable<Node["position"]>;
    const filled: Nodes = { ...node };
    filled.position = { start: place(start), end: place(end) };
    let next = marksBefore[start.offset ?? 0] ?? 0;
    if ("value" in filled) filled.value = filled.value.replaceAll(MARK, () => texts[next++] ?? "");
    if ("children" in filled) filled.children = (filled.children as Nodes[]).map(fill) as typeof filled.children;
    return filled as Node;
  };
  return fill(treeOf(shape));
}
