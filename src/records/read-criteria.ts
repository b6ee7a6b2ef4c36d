// Reads one item of a task's acceptance list. Every command in it becomes a check or, where its role is unclear,
// part of a criterion to be judged. None is dropped.

/** A sentence for the evaluator to judge, or a command that must exit 0. */
export interface Criterion {
  kind: "prose" | "check";
  text: string;
}

const LABEL = /^(?:\*\*|__)?check(?:\*\*|__)?\s?[:：](?:\*\*|__)?\s*/i;
/** The indentation, bullet and checkbox that start a line. The first group is the bullet. */
const LINE_START = /^\s*([-*+•](?=\s)|\d+[.)])?\s*(?:\[[ xX]\]\s+)?/;
const FENCE = /^\s*(`{3,}(?!.*`)|~{3,})/;
/** A fenced block, whose code is the second group, or a code span, whose code is the fourth. */
const CODE = /(`{3,}|~{3,})[ \t]*[\w-]*\n(.*?)\n[ \t]*\1[ \t]*$|(?<!`)(`+)(?!`)(.*?[^`])\3(?!`)/gms;
const SHELL_OPERATOR = /^\s*(?:&&|\|\|?)\s*\S/;
/** What stands between the commands of a plain list. */
const LIST_JOINER = /^[\s,;&+.]*(?:and\s*)?$/i;

const check = (text: string): Criterion => ({ kind: "check", text: text.trim() });
const prose = (text: string): Criterion => ({ kind: "prose", text });
const indentOf = (line: string): number => line.search(/\S|$/);

/** Reads what follows the label. `check: run it by hand` is a check too: a wrong command fails loudly. */
function readCheck(text: string): Criterion[] {
  const pieces = [...text.matchAll(CODE)];
  if (pieces[0]?.index !== 0) return [check(text)];
  const commands = pieces.map((piece) => (piece[2] ?? piece[4] ?? "").trim());
  const textAfter = pieces.map((piece, index) => text.slice(piece.index + piece[0].length, pieces[index + 1]?.index));
  // In "`cd web` && `npm test`", the backticks only divide one command line.
  const continuesLine = (after: string, index: number): boolean =>
    SHELL_OPERATOR.test(after + (commands[index + 1] ?? ""));
  const isOneLine = textAfter.every((after, index) => continuesLine(after, index) || after.trim() === "");
  if (isOneLine && textAfter.some(continuesLine) && textAfter.slice(0, -1).every(continuesLine)) {
    return [check(commands.map((command, index) => command + textAfter[index]).join(""))];
  }
  const isList = textAfter.slice(0, -1).every((after) => LIST_JOINER.test(after));
  // Words after the last command are a remark, as in "`npm test` passes".
  if (isList && !textAfter.some(continuesLine)) return commands.map(check);
  return [check(commands[0] ?? ""), prose(text)];
}

interface LabelledLines {
  lines: string[];
  /** Where the label starts in its line. The lines below it are indented as far. */
  column: number;
  /** A line belongs to this check only if it is indented further than this. */
  outerIndent: number;
}

/** Divides an item into the lines of each `check:`, at any depth, and the lines that belong to none. */
function splitAtLabels(item: string): { checks: string[]; others: string[] } {
  const checks: LabelledLines[] = [];
  const others: string[] = [];
  let current: LabelledLines | undefined;
  let openFence: string | undefined;
  for (const [index, line] of item.split("\n").entries()) {
    const [start = "", bullet] = line.match(LINE_START) ?? [];
    const content = line.slice(start.length);
    // Inside a check's own code block, a label or a dash is part of the command.
    const isCode = openFence !== undefined && current !== undefined;
    if (!isCode && LABEL.test(content)) {
      current = {
        lines: [content.replace(LABEL, "")],
        column: start.length,
        outerIndent: index === 0 ? -1 : indentOf(line),
      };
      checks.push(current);
    } else if (
      current &&
      (isCode || (!bullet && (!line || FENCE.test(line) || indentOf(line) > current.outerIndent)))
    ) {
      current.lines.push(line.slice(Math.min(current.column, indentOf(line))));
    } else {
      current = undefined;
      others.push(line);
    }
    const fence = content.replace(LABEL, "").match(FENCE)?.[1];
    if (openFence === undefined) openFence = fence;
    else if (line.trim() === openFence) openFence = undefined;
  }
  return { checks: checks.map(({ lines }) => lines.join("\n").trim()), others };
}

export function readCriteria(item: string): Criterion[] {
  const { checks, others } = splitAtLabels(item);
  if (checks.length === 0) return [prose(item)];
  // A label with nothing after it heads a list of commands.
  if (checks.includes("")) {
    const listed = others.map((line) => line.replace(LINE_START, "")).filter(Boolean);
    const isCommandList = listed.length > 0 && listed.every((line) => line.startsWith("`"));
    const rest = isCommandList ? listed.flatMap(readCheck) : [prose(item)];
    return [...rest, ...checks.filter(Boolean).flatMap(readCheck)];
  }
  const sentence = others.join("\n").trim();
  return [...(sentence ? [prose(sentence)] : []), ...checks.flatMap(readCheck)];
}
