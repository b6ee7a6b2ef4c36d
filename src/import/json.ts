// Finds the task lists in a JSON or JSON Lines file, however they are wrapped.
import { basename } from "node:path";
import type { ParseError } from "jsonc-parser";
import { ContentError } from "../system/errors.ts";
import { parse as parseJsonc } from "../system/jsonc.lib.ts";
import { redact } from "../system/redact.ts";
import { clip, lineAt, oneLine } from "../system/text.ts";
import { cannotImport, type Fields, type ForeignTask, type Found, isFields, nothingFound } from "./found.ts";
import { readExport } from "./from-export.ts";
import { hasKey, isText, readTask } from "./task-fields.ts";
import { KEYS, LIST_NAME, plain, spelled, statusOf, WRAPPERS } from "./vocabulary.ts";

const MAX_DEPTH = 50;

/** They are all read the same way. The mark only names the format in the report. */
const FORMATS: [name: string, mark: RegExp][] = [
  ["beads", /"(?:issue_type|depends_on_id)"\s*:/],
  ["Task Master", /"testStrategy"\s*:/],
  ["Ralph", /"userStories"\s*:/],
  ["feature list", /"passes"\s*:/],
];

export function readJson(text: string, source: string): Found {
  const value = parse(text);
  if (isFields(value) && isText(value.agentstate) && "files" in value) return readExport(value, source);
  const format = FORMATS.find(([, mark]) => mark.test(text))?.[0] ?? "task list";
  // Its ids are unique by themselves, and `bd export` can write them to any file.
  const found = nothingFound(format, format === "beads" ? format : source);
  const outside = collect(value, { path: [], expected: LIST_NAME.test(plain(basename(source))) }, found);
  if (found.tasks.length + found.notes.length === 0)
    throw cannotImport(
      source,
      "it holds no tasks (a list of items with a title, and a status, criteria or dependencies)",
    );
  const goal = isFields(value) && ["goal", "description"].find((key) => isText(value[key]));
  if (goal) found.goal = String(value[goal]);
  const ignored = outside.filter((name) => name !== goal);
  if (ignored.length > 0) found.unplaced.push(`Fields outside any task: ${clip(ignored.join(", "), 300)}.`);
  return found;
}

/** One value, or one a line. */
function parse(text: string): unknown {
  const lines = text.split("\n").map((line) => (line.startsWith("//") ? "" : line));
  const [first = "", second] = lines.filter((line) => line.trim());
  if (second === undefined || !/^\s*\{.*\}\s*$/s.test(first)) return parseValue(text, 1);
  return lines.flatMap((line, index) => (line.trim() ? [parseValue(line, index + 1)] : []));
}

function parseValue(text: string, firstLine: number): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Agents leave comments and trailing commas. The slower parser allows those, and says where anything else is.
    const errors: ParseError[] = [];
    const value = parseJsonc(text, errors, { allowTrailingComma: true });
    if (!errors[0]) return value;
    const { offset } = errors[0];
    const near = clip(oneLine(redact(text.slice(offset, offset + 500))), 30) || "its end";
    throw new ContentError(`not valid JSON at ${near}`, firstLine - 1 + lineAt(text, offset));
  }
}

interface Place {
  /** The keys and group names that lead here. */
  path: string[];
  /** Whether its name says that it holds tasks, so that a title alone makes one. */
  expected: boolean;
}

const hasProgress = (item: Fields): boolean =>
  hasKey(item, [...KEYS.finished, ...KEYS.status], (value) => typeof value !== "object" && !!statusOf(value));

const isTask = (item: unknown, expected: boolean): boolean =>
  isFields(item)
    ? hasKey(item, [...KEYS.title, ...(hasProgress(item) ? KEYS.id : [])]) &&
      (expected ||
        hasProgress(item) ||
        hasKey(item, [...KEYS.criteria, ...KEYS.after, ...KEYS.subtasks], Array.isArray))
    : expected && typeof item === "string";

/** A phase or a category: it holds a list of tasks, and has no progress of its own. */
const isGroup = (item: unknown): item is Fields =>
  isFields(item) &&
  !hasProgress(item) &&
  !hasKey(item, KEYS.subtasks, Array.isArray) &&
  Object.entries(item).some(
    ([key, list]) =>
      (LIST_NAME.test(plain(key)) || WRAPPERS.includes(plain(key))) && Array.isArray(list) && list.some(isFields),
  );

function contextAt({ path }: Place): Partial<ForeignTask> {
  const statusIn = (name: string): ForeignTask["status"] | undefined =>
    /^\d+$/.test(name) ? undefined : statusOf(plain(name).replace(/tasks|features/, ""));
  const isListName = (name: string): boolean =>
    WRAPPERS.includes(plain(name)) || /^(?:tasks|features|(?:user)?stories|issues|todos|tests)$/.test(plain(name));
  return {
    scope: path.filter((name) => !isListName(name) && !statusIn(name)).join("/"),
    status: path.map(statusIn).findLast(Boolean),
  };
}

/** Reads the tasks in `value`, and returns the names of the fields that held none. */
function collect(value: unknown, place: Place, found: Found): string[] {
  if (place.path.length > MAX_DEPTH) throw cannotImport(found.source, `it is nested more than ${MAX_DEPTH} deep`);
  if (Array.isArray(value)) return collectList(value, place, found);
  if (!isFields(value)) return [];
  if (
    place.path.length === 0 &&
    hasProgress(value) &&
    hasKey(value, KEYS.id) &&
    isTask(value, false) &&
    !holdsList(value)
  )
    return collectList([value], place, found);
  const context = contextAt(place);
  return Object.entries(value).flatMap(([key, inner]) => {
    const before = found.tasks.length;
    const name = plain(key);
    const isResult = place.expected && /^(?:true|false|pass|fail)/i.test(`${typeof inner === "object" || inner}`);
    let outside: string[] = [];
    // test-results.json has a task under each key.
    if (isFields(inner) && hasProgress(inner) && !holdsList(inner) && !/^(?:meta|metadata|summary|project)$/.test(name))
      readTask(inner, { ...context, id: key }, found, key);
    else if (isResult && typeof inner !== "object" && Object.values(value).every((other) => statusOf(other)))
      readTask({ passes: inner }, { ...context, id: key }, found, key);
    else {
      const expected = LIST_NAME.test(name) || (place.expected && (WRAPPERS.includes(name) || !!statusOf(name)));
      outside = collect(inner, { path: [...place.path, key], expected }, found);
    }
    return found.tasks.length > before ? outside : [[...place.path, key].join(".")];
  });
}

const holdsList = (fields: Fields): boolean =>
  Object.entries(fields).some(
    ([key, list]) =>
      Array.isArray(list) && LIST_NAME.test(plain(key)) && !KEYS.subtasks.includes(plain(key)) && list.some(isFields),
  );

function collectList(items: unknown[], place: Place, found: Found): string[] {
  const holdsTasks = items.some((item) => !isGroup(item) && isTask(item, place.expected));
  const context = contextAt(place);
  return items.flatMap((item, index) => {
    if (isGroup(item)) {
      const named = Object.keys(item).find((key) => ["name", "title", "category", "phase", "id"].includes(key));
      const { [named ?? ""]: name = index + 1, ...rest } = item;
      return collect(rest, { path: [...place.path, spelled(name)], expected: true }, found);
    }
    if (Array.isArray(item)) return collect(item, { ...place, path: [...place.path, "list"] }, found);
    if (isFields(item) && item._type === "memory")
      found.notes.push({ title: spelled(item.key), body: spelled(item.value) });
    else if (isFields(item) && item.status === "tombstone")
      found.unplaced.push(`${spelled(item.id)} was deleted there.`);
    else if (holdsTasks && !(isFields(item) && "_schema" in item)) readTask(item, context, found, `Item ${index + 1}`);
    return [];
  });
}
