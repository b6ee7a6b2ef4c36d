// Formats that keep one record in each markdown file: Backlog.md, and aigent-os capsules.
import { bodyText, type Doc, readDocument, sectionItems } from "../markdown/document.ts";
import type { Draft } from "../markdown/render.ts";
import { ACCEPTANCE } from "../records/task.ts";
import { compareText } from "../system/text.ts";
import type { Found } from "./found.ts";
import { isText, readTask, timeOf } from "./task-fields.ts";

const CRITERIA = [...ACCEPTANCE, "Definition of Done"];
const MARKER = /^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?/gm;
/** Backlog.md has written `assignee: @name`, which YAML reserves. */
const BARE_HANDLE = /(?<=^(?:assignee|reporter):.{0,200}[ [,]|^ +- )@[\w.-]+(?= *(?:[,\]]|$))/gm;

export const readRecordFile = (text: string): Doc =>
  readDocument(text.replace(/^---.*?\n---/s, (yaml) => yaml.replace(BARE_HANDLE, '"$&"')).replace(MARKER, ""));

const textOf = (value: unknown): string | undefined => (isText(value) ? String(value).trim() : undefined);

export const isCapsule = ({ fields }: Doc): boolean => "next_valid_action" in fields;
export const isBacklogRecord = ({ fields }: Doc): boolean => "id" in fields && "title" in fields;

/** The folder says what kind of record it is, and can overrule a task's status. */
export function readBacklogRecord(doc: Doc, path: string, found: Found): void {
  const isIn = (folders: string): boolean => new RegExp(`(?:^|/)(?:${folders})/`).test(path);
  const { title, subtasks: _namedByEachSubtask, ...fields } = doc.fields;
  if (isIn("decisions|docs|milestones")) {
    const draft: Draft = {
      title: textOf(title) ?? path,
      body: doc.body,
      fields: { original: fields, created: timeOf(fields.date ?? fields.created_date) },
    };
    (isIn("decisions") ? found.decisions : found.notes).push(draft);
    return;
  }
  const criteria = sectionItems(doc, ...CRITERIA).map((item) => item.replace(/^#\d+\s+/, ""));
  const body = bodyText(doc, ...CRITERIA).replace(/^#+ Description\s*\n/i, "");
  const task = readTask({ title, ...fields, body, criteria }, {}, found, path);
  if (!task || task.status === "done") return;
  if (isIn("archive")) Object.assign(task, { status: "dropped", why: `archived in ${found.source}` });
  else if (isIn("drafts")) Object.assign(task, { status: "blocked", why: `a draft in ${found.source}` });
  else if (isIn("completed")) task.status = "done";
}

/** Each becomes a note. The newest that is still open gives the next action. */
export function readCapsules(docs: Doc[], found: Found): void {
  const created = ({ fields }: Doc): string => timeOf(fields.created_at) ?? "";
  for (const doc of docs.toSorted((a, b) => compareText(created(a), created(b)))) {
    const { objective, waiting_on, next_valid_action, ...original } = doc.fields;
    const [goal, waiting, next] = [objective, waiting_on, next_valid_action].map(textOf);
    found.notes.push({
      fields: { original, created: created(doc) || undefined },
      title: `Capsule: ${goal ?? doc.title}`,
      body: [next && `Next: ${next}`, waiting && `Waiting on: ${waiting}`, doc.body.trim()]
        .filter(Boolean)
        .join("\n\n"),
    });
    if (!/resolved|consumed|superseded/i.test(`${original.status}`)) Object.assign(found, { goal, next });
  }
}
