import type { RootContent } from "mdast";
import { blocksOf } from "../markdown/outline.ts";
import type { StoredStatus } from "../records/task.ts";
import type { ForeignTask, Found } from "./found.ts";
import { readTask } from "./task-fields.ts";
import { priorityOf } from "./vocabulary.ts";

export interface Line {
  text: string;
  /** Inside fenced code or a comment, where a checkbox or a label is only an example. */
  literal: boolean;
  /** The rank of the heading that it is, or 0. */
  heading: number;
}

/** remark says what each line is part of. The boxes are found by line, since people type ones that are no list item. */
export function linesOf(markdown: string): Line[] {
  const lines = markdown.split("\n").map((text) => ({ text, literal: false, heading: 0 }));
  const mark = (node: RootContent): void => {
    const covered = (): Line[] => lines.slice((node.position?.start.line ?? 1) - 1, node.position?.end.line);
    if (node.type === "heading") Object.assign(covered()[0] ?? {}, { heading: node.depth });
    else if (node.type === "code" || node.type === "html") {
      if (/^(?:```|~~~|<!--)/.test(markdown.slice(node.position?.start.offset).slice(0, 9).trimStart()))
        for (const line of covered()) line.literal = true;
    } else if ("children" in node) node.children.forEach(mark);
  };
  for (const { node } of blocksOf(markdown)) mark(node);
  return lines;
}

const BOX = /^(\s*)(?:(?:[-*+•◦▪–—]|\d+[.)])\s*)?(?:\[\s?([xX✓✔~/-]?)\s?\](?![(:])|([☐☑☒]))\s*(\S.*)/;
const MARKS: Record<string, StoredStatus> = { "": "todo", "☐": "todo", "~": "doing", "/": "doing", "-": "dropped" };

const indentOf = (line: string): number => (line.match(/^\s*/)?.[0] ?? "").replaceAll("\t", "    ").length;

/** Adds a task for each checkbox, and returns whether any other text is left. A nested box is a subtask. */
export function readChecklist(lines: Line[], found: Found): boolean {
  let open: { indent: number; task: ForeignTask }[] = [];
  let priority: number | undefined;
  let hasProse = false;
  for (const { text, literal, heading } of lines) {
    const box = literal ? null : text.match(BOX);
    const indent = indentOf(text);
    if (text.trim()) open = open.filter((outer) => outer.indent < indent);
    const outer = open.at(-1);
    if (box) {
      const status = MARKS[box[2] ?? box[3] ?? ""] ?? "done";
      const task = readTask(box[4], { status, priority, parent: outer?.task }, found, "A checkbox");
      if (task) open.push({ indent, task });
    } else if (outer) outer.task.body += `\n${text.replace(new RegExp(`^\\s{0,${outer.indent + 2}}`), "")}`;
    else if (heading) priority = /priority/i.test(text) ? priorityOf(text) : heading > 2 ? priority : undefined;
    else hasProse ||= /[\p{L}\p{N}]/u.test(text);
  }
  return hasProse;
}
