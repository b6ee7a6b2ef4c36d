// Checklists, progress logs and handoff notes. They have no schema, so the text is kept whole as a note, and only the
// checkboxes, the goal and the newest "next" are picked out.
import { basename } from "node:path";
import { clip } from "../system/text.ts";
import { type Line, linesOf, readChecklist } from "./checklist.ts";
import { cannotImport, type Found, nothingFound } from "./found.ts";

const label = (names: string): RegExp =>
  new RegExp(`^[^\\p{L}]{0,12}(?:${names})[^:：\\n]{0,30}?[*_]*\\s*(?:[:：][*_]*\\s*(.*))?$`, "iu");

const NEXT = label(
  "(?:what.?s |up |recommended |immediate )?next\\b|pr[oó]xim[oa]s? |siguientes? |prochaines? |nächste|prossim|следующ|次の|次回|下一步|下次|다음",
);
const GOAL = label("(?:goal|objective|objetivo|objectif|ziel|目标|目標|目的)(?=[*_:：\\s]*$|[*_]*[:：])");
const ABOUT_PROGRESS =
  /progress|hand-?(?:off|over)|session|status|journal|work.?log|进度|進捗|引き継ぎ|progreso|fortschritt/i;
const REPORTS_WORK = /^[^\p{L}]{0,12}(?:\w{1,6}: )?(?:done|completed|in progress)\b[^\p{L}]*(?:[:—-]|$)/iu;
const ENTRY_START = /^(?:#|--|==|\[|\*\*|session|date|\d{4})/i;
const DATE = /(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?:[T ](\d\d?):(\d\d))?/;

export function readProse(text: string, source: string): Found {
  const lines = linesOf(text);
  const found = nothingFound("checklist", source);
  const hasProse = readChecklist(lines, found);
  const entries = logEntries(lines);
  const next = newestNext(lines, entries);
  const isLog =
    ABOUT_PROGRESS.test(`${basename(source)} ${text.trimStart().split("\n", 1)}`) ||
    next !== undefined ||
    lines.some((line) => !line.literal && REPORTS_WORK.test(line.text)) ||
    (entries.length > 1 && !/change.?log/i.test(source));
  if (found.tasks.length === 0 && !(isLog && hasProse))
    throw cannotImport(source, "it has no checkboxes, and does not read like a progress log or a handoff note");
  if (!hasProse) return found;
  found.notes.push({ title: `Imported from ${source}`, body: text });
  found.goal = labelled(lines, GOAL)[0]?.text;
  return found.tasks.length > 0 && !next ? found : { ...found, format: "progress notes", next: next ?? "" };
}

interface Entry {
  line: number;
  /** Its date, or else its session's number. */
  order: number;
}

function logEntries(lines: Line[]): Entry[] {
  const starts = (order: (text: string) => number): Entry[] =>
    lines
      .map(({ text, literal }, line) => ({
        line,
        order: !literal && ENTRY_START.test(text) ? order(text) : Number.NaN,
      }))
      .filter((entry) => !Number.isNaN(entry.order));
  const dated = starts((text) => {
    const [, year, month, day, hour = 0, minute = 0] = text.match(DATE) ?? [];
    return Date.UTC(Number(year), Number(month) - 1, Number(day), Number(hour), Number(minute));
  });
  const numbered = starts((text) => Number(text.match(/(?:session|sesión|sitzung|iteration)\s*#?(\d{1,3})\b/i)?.[1]));
  return numbered.length > 1 && dated[0]?.order === dated.at(-1)?.order ? numbered : dated;
}

/** Logs grow at either end. What an older entry says comes next has been overtaken. */
function newestNext(lines: Line[], entries: Entry[]): string | undefined {
  const latest = entries.reduce((most, { order }) => Math.max(most, order), 0);
  const newestFirst = (entries[0]?.order ?? 0) > (entries.at(-1)?.order ?? 0);
  const current = labelled(lines, NEXT).filter(
    ({ line }) => (entries.findLast((entry) => entry.line <= line)?.order ?? latest) === latest,
  );
  return current.at(newestFirst ? 0 : -1)?.text;
}

/** The text under each heading or `Label:` that matches. */
function labelled(lines: Line[], pattern: RegExp): { line: number; text: string }[] {
  return lines.flatMap(({ text, literal, heading }, line) => {
    const match = literal ? null : text.match(pattern);
    if (!match || !(heading || (/^[^\s-]/.test(text) && /[:：]|\*\*\s*$/.test(text)))) return [];
    const below = [match[1] ?? ""];
    for (const next of lines.slice(line + 1, line + 60)) {
      const started = below.some((earlier) => earlier.trim());
      const ends = heading
        ? next.heading > 0 && next.heading <= heading
        : next.heading > 0 || (started && !/^(?:\s+\S|[-*+•]\s|\d+[.)])/.test(next.text));
      if (ends || (started && /^(?:---|===)/.test(next.text))) break;
      below.push(next.text);
    }
    const body = below.join("\n").trim();
    return body ? { line, text: clip(body, 1500) } : [];
  });
}
