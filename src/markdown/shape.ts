// remark's time goes by the character, yet blocks depend only on how lines begin and end. So it is given each line's
// prose, and each fenced block's content, as one character. Records of one shape then share a single parse.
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

/** `origin` is where the piece stands in the whole text. */
function parsePiece(markdown: string, origin: Point): Root {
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
    line: line + origin.line - 1,
    column: column + cutAt(offset) - cutAt(offset - column + 1),
    offset: offset + cutAt(offset) + (origin.offset ?? 0),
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

/** The next block from `from` that is fenced at the margin: where its fence opens, and its content and closing line. */
function fencedBlock(
  text: string,
  from: number,
): { at: number; opening: string; content: string; closing: string } | undefined {
  const opener = Object.assign(/(?<=^|\n)(`{3,})\w*\n/g, { lastIndex: from }).exec(text);
  if (!opener) return undefined;
  const start = opener.index + opener[0].length;
  const closer = Object.assign(new RegExp(`\\n {0,3}${opener[1]}+[ \\t]*(?=\\n|$)`, "g"), {
    lastIndex: start - 1,
  }).exec(text);
  if (!closer || closer.index < start) return undefined;
  return { at: opener.index, opening: opener[0], content: text.slice(start, closer.index), closing: closer[0] };
}

/** The tree that `parseBlocks` gives. Nothing is open after a fenced block, so each ends a piece that is parsed alone. */
export function parseByShape(markdown: string): Root {
  if (markdown.includes(MARK) || markdown.startsWith("\ufeff")) return parseBlocks(markdown);
  const start = { line: 1, column: 1, offset: 0 };
  const children: Root["children"] = [];
  let end = start;
  const isPlain = !/[\r\0]/.test(markdown);
  for (let block = isPlain && fencedBlock(markdown, 0); block; block = fencedBlock(markdown, end.offset)) {
    const { at, opening, content, closing } = block;
    const nodes = parsePiece(`${markdown.slice(end.offset, at)}${opening}x${closing}`, end).children;
    const code = nodes.at(-1);
    // The fence may be only text inside another block.
    if (code?.type !== "code" || code.position?.start.offset !== at) break;
    const { line, column, offset = 0 } = code.position.end;
    end = { line: line + content.split("\n").length - 1, column, offset: offset + content.length - 1 };
    [code.value, code.position.end] = [content, end];
    children.push(...nodes);
  }
  if (end.offset === markdown.length) return { type: "root", children, position: { start, end } };
  const rest = parsePiece(markdown.slice(end.offset), end);
  return { ...rest, children: children.concat(rest.children), position: rest.position && { ...rest.position, start } };
}
