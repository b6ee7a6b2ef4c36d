// Reads one task out of an object, whichever tool or agent named its keys.
import { clip, oneLine, printable } from "../system/text.ts";
import { type Fields, type ForeignTask, type Found, isFields } from "./found.ts";
import { BLOCKING_LINKS, KEYS, PROSE, plain, priorityOf, statusOf } from "./vocabulary.ts";

const TITLE_LIMIT = 200;
const BULLET = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?/;

export const isText = (value: unknown): boolean =>
  typeof value === "number" || (typeof value === "string" && value.trim() !== "");
const isScalar = (value: unknown): boolean => isText(value) || typeof value === "boolean";
const isBlank = (value: unknown): boolean =>
  Array.isArray(value) ? value.every(isBlank) : value == null || (typeof value === "string" && !value.trim());

/** An object's fields by plain key. What is taken is gone, and the rest is kept as it was. */
class Remaining {
  private readonly keys = new Map<string, string>();
  private readonly taken = new Set<string>();

  constructor(private readonly fields: Fields) {
    for (const key of Object.keys(fields)) this.keys.set(plain(key), key);
  }

  take(names: string[], fits: (value: unknown) => boolean = isText): unknown {
    for (const name of names) {
      const key = this.keys.get(name);
      if (key === undefined || this.taken.has(key) || !fits(this.fields[key])) continue;
      this.taken.add(key);
      return this.fields[key];
    }
    return undefined;
  }

  text(names: string[]): string | undefined {
    return this.take(names)?.toString().trim();
  }

  takeAll(names: string[]): unknown[] {
    return names.flatMap((name) => this.take([name], (value) => isText(value) || Array.isArray(value)) ?? []);
  }

  rest(): Fields {
    return Object.fromEntries(
      Object.entries(this.fields).filter(([key, value]) => !this.taken.has(key) && !isBlank(value)),
    );
  }
}

export const hasKey = (fields: Fields, names: string[], fits: (value: unknown) => boolean = isScalar): boolean =>
  Object.keys(fields).some((key) => names.includes(plain(key)) && fits(fields[key]));

/** A list written as one text is a criterion a bullet. */
function criteriaIn(value: unknown): string[] {
  if (isFields(value)) return [Object.values(value).filter(isText).join(": ") || JSON.stringify(value)];
  if (Array.isArray(value)) return value.flatMap(criteriaIn);
  if (isBlank(value)) return [];
  const text = String(value).trim();
  const items = BULLET.test(text) ? text.split(/\r?\n(?=(?:[-*+•]|\d+[.)])\s)/) : [text];
  return items.map((item) => item.replace(BULLET, "").trim()).filter(Boolean);
}

function readStatus(fields: Remaining, task: ForeignTask, found: Found): void {
  const flag = fields.take(KEYS.finished, (value) => isScalar(value) && statusOf(value) !== undefined);
  const word = fields.take(KEYS.status, isScalar);
  const stated = word === undefined ? undefined : statusOf(word);
  const flagged = flag === undefined ? undefined : statusOf(flag);
  // Where the two disagree about being finished, `passes` is the one that the harnesses go by.
  task.status = flagged && (flagged === "done" || stated === "done") ? flagged : (stated ?? flagged ?? task.status);
  if (task.status === "blocked") task.why = `${word ?? "blocked"} in ${found.source}`;
  if (word === undefined || plain(String(word)) === task.status) return;
  task.original.status = word;
  if (!stated && !flagged)
    found.unplaced.push(`"${task.title}" has the unknown status "${word}", so it is ${task.status}.`);
}

function readLinks(fields: Remaining, task: ForeignTask): void {
  const others: unknown[] = [];
  for (const link of fields.takeAll(KEYS.after).flat(Number.POSITIVE_INFINITY)) {
    if (!isFields(link)) {
      const ids = isBlank(link) || /^(none|n\/a|-)$/i.test(String(link)) ? [] : [String(link).trim()];
      task.after.push(...ids);
      continue;
    }
    const parts = new Remaining(link);
    const target = parts.text(["dependsonid", ...KEYS.id]);
    const type = plain(parts.text(["type", "dependencytype"]) ?? "blocks");
    if (target && BLOCKING_LINKS.includes(type)) task.after.push(target);
    else if (target && type === "parentchild" && !task.parent) task.parent = target;
    else others.push(link);
  }
  if (others.length > 0) task.original.links = others;
}

/** Adds the task, unless it has no title, and its subtasks to `found`. `context` is what its place in the file says. */
export function readTask(
  item: unknown,
  context: Partial<ForeignTask>,
  found: Found,
  place: string,
): ForeignTask | undefined {
  const fields = new Remaining(isFields(item) ? item : { title: item });
  const outer = typeof context.parent === "object" ? context.parent : undefined;
  const ownId = fields.text(KEYS.id) ?? context.id;
  const name = fields.text(KEYS.title) ?? ownId;
  const title = clip(
    oneLine(
      printable(name ?? "")
        .trim()
        .split("\n")[0] ?? "",
    ),
    TITLE_LIMIT,
  );
  if (!name || !title) {
    found.unplaced.push(`${place} has no title: ${clip(JSON.stringify(item), 100)}`);
    return undefined;
  }
  const prose = Object.entries(PROSE).flatMap(([key, heading]) => {
    const text = fields.text([key]);
    return text ? `## ${heading}\n${text}` : [];
  });
  const namedParent = fields.text(KEYS.parent);
  const created = fields.take(KEYS.created, (value) => timeOf(value) !== undefined);
  const task: ForeignTask = {
    // Task Master numbers subtasks from 1 under each task.
    id: outer?.id && ownId && /^\d+$/.test(ownId) ? `${outer.id}.${ownId}` : ownId,
    scope: context.scope ?? "",
    title,
    body: [title !== oneLine(name) && name, fields.text(KEYS.description), ...prose].filter(Boolean).join("\n\n"),
    status: context.status ?? "todo",
    priority: priorityOf(fields.take(KEYS.priority, (value) => priorityOf(value) !== undefined)) ?? context.priority,
    created: timeOf(created),
    criteria: fields.takeAll(KEYS.criteria).flatMap(criteriaIn),
    after: [],
    parent: outer ?? namedParent,
    original: context.scope ? { group: context.scope } : {},
  };
  readStatus(fields, task, found);
  readLinks(fields, task);
  const subtasks = fields.take([...KEYS.subtasks, "tasks", "features"], Array.isArray) as unknown[] | undefined;
  task.original = { ...task.original, ...fields.rest() };
  found.tasks.push(task);
  const inherited = { scope: task.scope, parent: task, priority: task.priority };
  for (const [index, subtask] of (subtasks ?? []).entries()) {
    const status = task.status === "done" || task.status === "dropped" ? task.status : undefined;
    readTask(subtask, { ...inherited, status }, found, `Subtask ${index + 1} of "${title}"`);
  }
  return task;
}

/** Only the year-first form is a time: 01/02/2026 could be either of two days. */
export function timeOf(value: unknown): string | undefined {
  if (typeof value !== "string" || !/^\d{4}-\d\d-\d\d/.test(value)) return undefined;
  // With no zone it is read as UTC, so that every clone reads it alike.
  const time = Date.parse(/^.{11}[\d:.]+$/.test(value) ? `${value}Z` : value);
  return Number.isNaN(time) ? undefined : new Date(time).toISOString();
}
