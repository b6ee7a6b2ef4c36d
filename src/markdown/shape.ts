// remark's time goes by the character, yet blocks depend only on how lines begin and end. So it is given each line's
// prose, and each fenced block's content, as one character. Records of one shape then share a single parse.
import type { Nodes, Root } from "mdast";
import { remembered } from "./memo.ts";
import { parseBlocks } from "./remark.lib.ts";

type Point = NonNullable<Nodes["position"]>["start"];

const MARK = "\ue000";
/** After a line's markers, text that can open no block. A `>` could close a block of HTML, and a last `#` a heading. */
const PROSE = /((?:^|[\r\n])[ \t>#*+\-\d.)]*)([^\s>#*+\-\d.)_=~`<\0](?![^\r\n]*[>\0])(?:[^\r\n]*[^\s#])?)/;
const COMMENT = /((?:^|\n)<!--)([^\r\n>\0]+)(?=-->)/;
const TEXT = new RegExp(`${PROSE.source}|${COMMENT.source}`, "g");

/** `origin` is where the piece stands in the whole text. */
function parsePiece(markdown: string, origin: Point): Root {
  const texts: string[] = [];
  const cutBefore = [0];
  const shape = markdown.replace(TEXT, (_, ...groups: string[]) => {
    const [markers = "", text = ""] = groups.slice(groups[1] ? 0 : 2);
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
  return fill(remembered("tree", shape, () => parseBlocks(shape)));
}

/** A heading or a fenced block, from `at` to `end`. */
interface Anchor {
  at: number;
  end: number;
  /** The fence's content, and the block without it. */
  fenced?: { content: string; emptied: string };
}

/** The next one at the margin. */
function nextAnchor(text: string, from: number): Anchor | undefined {
  const found = Object.assign(/(?<=^|\n)(?:## [^\n]*|(`{3,})\w*\n)/g, { lastIndex: from }).exec(text);
  if (!found) return undefined;
  const [at, start, fence] = [found.index, found.index + found[0].length, found[1]];
  if (!fence) return { at, end: start };
  const closing = new RegExp(`\\n {0,3}${fence}+[ \\t]*(?=\\n|$)`, "g");
  const closer = Object.assign(closing, { lastIndex: start - 1 }).exec(text);
  if (!closer || closer.index < start) return undefined;
  const fenced = { content: text.slice(start, closer.index), emptied: `${found[0]}x${closer[0]}` };
  return { at, end: closing.lastIndex, fenced };
}

/** The tree that `parseBlocks` gives. Nothing is open after an anchor, so each ends a piece that is parsed alone. */
export function parseByShape(markdown: string): Root {
  if (markdown.includes(MARK) || markdown.startsWith("\ufeff")) return parseBlocks(markdown);
  const start = { line: 1, column: 1, offset: 0 };
  const children: Root["children"] = [];
  let end = start;
  const isPlain = !/[\r\0]/.test(markdown);
  for (let anchor = isPlain && nextAnchor(markdown, 0); anchor; anchor = nextAnchor(markdown, end.offset)) {
    const { at, fenced } = anchor;
    const piece = fenced ? markdown.slice(end.offset, at) + fenced.emptied : markdown.slice(end.offset, anchor.end);
    const nodes = parsePiece(piece, end).children;
    const last = nodes.at(-1);
    // It may be only text inside another block.
    if (last?.position?.start.offset !== at) break;
    const { line, column } = last.position.end;
    end = { line: line + (fenced?.content.split("\n").length ?? 1) - 1, column, offset: anchor.end };
    if (fenced) Object.assign(last, { value: fenced.content, position: { ...last.position, end } });
    children.push(...nodes);
  }
  if (end.offset === markdown.length) return { type: "root", children, position: { start, end } };
  const rest = parsePiece(markdown.slice(end.offset), end);
  return { ...rest, children: children.concat(rest.children), position: rest.position && { ...rest.position, start } };
}
