import { itemsUnder } from "../markdown/document.ts";
import { addSection, removeLines, splice } from "../markdown/edit.ts";
import { findSections, outlineOf } from "../markdown/outline.ts";
import { findPrivateSpans } from "../system/private-text.ts";
import { overlaps } from "../system/spans.ts";
import { clip, compareText, oneLine, plural } from "../system/text.ts";
import { nextActionKind } from "./next-action.ts";
import { noteKind } from "./note.ts";
import { overviewOf, type Several, several } from "./overview.ts";
import {
  PROGRESS_FILE,
  PROGRESS_SECTIONS,
  type ProgressSection,
  progressText,
  rememberTyped,
  signature,
  typedPart,
} from "./progress.ts";
import { list, orReport, reading, readSource } from "./read.ts";
import type { State } from "./state.ts";
import type { Task } from "./task.ts";
import { byUrgency } from "./task-graph.ts";
import { create, putFile, type Transaction } from "./transaction.ts";

const SOURCES = /^(?:tasks\/|evaluations\/|approvals\/|frozen\/|next\/|PROGRESS\.md$)/;
const TASKS_SHOWN = 6;
const TYPED_LIMIT = { items: 12, characters: 1500 };

function generatedLines(state: State): Partial<Record<ProgressSection, string[]>> {
  const { doing, blocked, ready, waiting, done } = overviewOf(state);
  const short = (text: string): string => clip(oneLine(text), 100).replaceAll("<", "&lt;");
  const lines = <Shown extends Task>(
    { first, count }: Several<Shown>,
    label: (task: Shown) => string,
    more: string,
  ): string[] => [
    ...first.slice(0, TASKS_SHOWN).map((task) => `${short(task.id)} ${short(task.title)} (${short(label(task))})`),
    ...(count > TASKS_SHOWN ? [`and ${count - TASKS_SHOWN} more: \`agentstate ${more}\``] : []),
  ];
  const actions = list(state, nextActionKind)
    .filter(({ text }) => text)
    .sort((a, b) => compareText(b.created ?? "", a.created ?? ""));
  return {
    Done: lines(done, ({ status }) => status.replace("done", "done, not verified"), "task list --all"),
    "In progress": lines(
      several([...doing, ...blocked], byUrgency),
      (task) => [task.stored, task.stored === "doing" ? task.seat : task.why].filter(Boolean).join(": "),
      "task list",
    ),
    Next: [
      ...actions.slice(0, TASKS_SHOWN).map(({ id, text }) => `Next action of ${short(id)}: ${short(text)}`),
      ...lines(ready, () => "ready", "task ready"),
      ...(waiting > 0 ? [`${plural(waiting, "task")} waiting on others: \`agentstate task graph\``] : []),
    ],
  };
}

/** Moves the first typed entries of each overlong section to a note, leaving half of what fits. */
function archiveOverflow(tx: Transaction, text: string): string {
  const outline = outlineOf(text);
  const overflow = PROGRESS_SECTIONS.slice(1).flatMap((heading) => {
    const [section] = findSections(outline, [heading]);
    const items = section ? itemsUnder(section, outline, text) : [];
    const fitsFrom = (share: number): number =>
      items.findIndex(
        ({ start }, index) =>
          items.length - index <= TYPED_LIMIT.items * share &&
          (items.at(-1)?.end ?? 0) - start <= TYPED_LIMIT.characters * share,
      );
    const moved =
      fitsFrom(1) === 0 ? [] : items.slice(0, fitsFrom(0.5) < 0 ? (fitsFrom(1) < 0 ? undefined : -1) : fitsFrom(0.5));
    const [first, last] = [moved[0], moved.at(-1)];
    if (!first || !last) return [];
    const entries = { heading, start: first.start, end: last.end };
    // Moving a part of a private span would leave both parts without a tag, and they would be committed.
    return findPrivateSpans(text).some((span) => overlaps(span, entries)) ? [] : entries;
  });
  if (overflow.length === 0) return text;
  const sections = overflow.map(({ heading, start, end }) => ({ heading, text: text.slice(start, end) }));
  create(tx, noteKind, { title: `Earlier entries of ${PROGRESS_FILE}`, sections });
  const shortened = overflow
    .sort((a, b) => b.start - a.start)
    .reduce((result, { start, end }) => removeLines(result, start, end), text);
  return shortened.includes(ARCHIVE_POINTER)
    ? shortened
    : withLines(shortened, { Notes: [ARCHIVE_POINTER] }, (line) => `${line}\n`);
}

const ARCHIVE_POINTER = "<!-- Earlier entries are in notes/: `agentstate note list` -->";

/** Puts lines straight below their sections' headings. */
function withLines(
  text: string,
  lines: Partial<Record<ProgressSection, string[]>>,
  format: (line: string) => string,
): string {
  const outline = outlineOf(text);
  const wanted = Object.entries(lines).filter(([, entries]) => entries.length > 0);
  const missing = wanted.find(([name]) => findSections(outline, [name]).length === 0);
  if (missing) return withLines(addSection(text, missing[0]), lines, format);
  return wanted
    .map(([name, entries]) => ({ end: findSections(outline, [name])[0]?.end ?? 0, entries }))
    .sort((a, b) => b.end - a.end)
    .reduce((result, { end, entries }) => {
      const lineEnd = result.indexOf("\n", end) + 1 || result.length;
      // Without a blank line, a typed paragraph below would become part of the last item.
      const gap = /^(?:[-*+#]|\r?\n|$)/.test(result.slice(lineEnd, lineEnd + 2)) ? "" : "\n";
      return splice(
        result,
        lineEnd,
        lineEnd,
        (result[lineEnd - 1] === "\n" ? "" : "\n") + entries.map(format).join("") + gap,
      );
    }, text);
}

export function refreshProgress(tx: Transaction): void {
  if (![...tx.changes.keys()].some((path) => SOURCES.test(path))) return;
  orReport(tx, () => {
    const before = progressText(tx);
    const after = reading(PROGRESS_FILE, () =>
      withLines(
        archiveOverflow(tx, typedPart(before)),
        generatedLines(tx),
        (line) => `- ${line} <!-- auto ${signature(line)} -->\n`,
      ),
    );
    if (after !== readSource(tx, PROGRESS_FILE)) putFile(tx, PROGRESS_FILE, after);
    rememberTyped(tx, after);
  });
}
