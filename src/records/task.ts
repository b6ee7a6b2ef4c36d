import { bodyText, type Doc, sectionItems } from "../markdown/document.ts";
import { badField, flagField, listField, textField } from "../markdown/fields.ts";
import { ContentError } from "../system/errors.ts";
import { checksum } from "../system/ids.ts";
import { oneLine } from "../system/text.ts";
import type { Entry, Kind } from "./kind.ts";
import { type Criterion, readCriteria } from "./read-criteria.ts";

export type StoredStatus = "todo" | "doing" | "blocked" | "done" | "dropped";

export interface TaskSummary {
  stored: StoredStatus;
  /** Set where someone typed a status that only `evaluate` or `review` can give. It reads as `done`. */
  claimed?: string;
  priority: number;
  after: string[];
  parent?: string;
  /** The seat that holds the task. */
  seat?: string;
  /** The clone where that seat works, once the state is shared. */
  machine?: string;
  /** The seat that held it before, whose handoff and snapshot say how far it got. */
  previousSeat?: string;
  /** The seat in whose queue it is. */
  assignee?: string;
  /** Why it is blocked or dropped. */
  why?: string;
  /** It must not be done twice, so nothing retries or reopens it without a person. */
  once?: true;
  /** A checksum of each criterion, to compare with what a verdict graded. */
  criteria: string[];
  /** Where it has none, the checksum of its title and body, which are then judged. */
  implied?: string;
  /** The tool and the id that `import` took it from. */
  imported?: string;
  /** The task that it is a fresh copy of. Copies of a copy name the same one. */
  repeats?: string;
  created?: string;
  /** When its status last changed. */
  changed?: string;
}

export type Task = Entry<TaskSummary>;

export type { Criterion };

export const ACCEPTANCE = ["Acceptance", "Acceptance criteria", "Criteria"] as const;
export const ANSWERS = "Answers";
const DEFAULT_PRIORITY = 2;

const STATUS_WORDS: Record<StoredStatus, string[]> = {
  todo: ["todo", "open", "pending"],
  doing: ["doing", "inprogress", "started", "wip"],
  blocked: ["blocked"],
  done: ["done", "complete", "completed", "finished", "verified", "accepted"],
  dropped: ["dropped", "cancelled", "canceled"],
};

function readStatus(doc: Doc): Pick<TaskSummary, "stored" | "claimed"> {
  if (!doc.title && !doc.fields.title && !doc.body.trim()) throw new ContentError("the task has no `# Title` line");
  const word = (textField(doc, "status") ?? "todo").toLowerCase().replace(/[\s_-]/g, "");
  const statuses = Object.keys(STATUS_WORDS) as StoredStatus[];
  const stored = statuses.find((status) => STATUS_WORDS[status].includes(word));
  if (!stored) throw badField(doc, "status", `one of ${statuses.join(", ")}`);
  return { stored, claimed: word === "verified" || word === "accepted" ? word : undefined };
}

function readPriority(doc: Doc): number {
  const digits = (textField(doc, "priority") ?? String(DEFAULT_PRIORITY)).match(/^p?(\d{1,6})$/i)?.[1];
  if (digits === undefined) throw badField(doc, "priority", "a whole number, 0 being the most urgent");
  return Number(digits);
}

export function writeCriterion({ kind, text }: Criterion): string {
  if (kind === "prose") return text;
  const ticks = "`".repeat(Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  if (text.includes("\n")) return `check:\n${ticks}\`\`sh\n${text}\n${ticks}\`\``;
  return text.includes("`") ? `check: ${ticks} ${text} ${ticks}` : `check: ${ticks}${text}${ticks}`;
}

export const criteriaOf = (doc: Doc): Criterion[] => sectionItems(doc, ...ACCEPTANCE).flatMap(readCriteria);

/** Rewrapping a sentence does not make it another criterion. */
export const criterionKey = ({ kind, text }: Criterion): string =>
  checksum(`${kind}:${kind === "prose" ? oneLine(text) : text}`);

/** What a task with no criteria is judged on. An answer to its question does not make that another criterion. */
const IMPLIED = "The task is carried out: ";

/** Whether a criterion's text is a task's title and body, which stand in where it has no prose criterion. */
export const isImplied = (text: string): boolean => text.startsWith(IMPLIED);

export const impliedCriterion = (doc: Doc): Criterion => ({
  kind: "prose",
  text: `${IMPLIED}${[doc.title || doc.fields.title, bodyText(doc, ...ACCEPTANCE, ANSWERS)].filter(Boolean).join("\n\n")}`,
});

function criteriaKeys(doc: Doc): Pick<TaskSummary, "criteria" | "implied"> {
  const criteria = criteriaOf(doc).map(criterionKey);
  return { criteria, implied: criteria.length > 0 ? undefined : criterionKey(impliedCriterion(doc)) };
}

export const taskKind: Kind<TaskSummary> = {
  name: "task",
  folder: "tasks",
  prefix: "t",
  listCommand: "task list --all",
  commands: (doc) => criteriaOf(doc).flatMap(({ kind, text }) => (kind === "check" ? text : [])),
  summarize: (doc, stored) => ({
    priority: readPriority(doc),
    ...readStatus(doc),
    after: listField(doc, "after"),
    parent: textField(doc, "parent"),
    seat: textField(doc, "seat"),
    machine: textField(doc, "machine"),
    previousSeat: textField(doc, "previous-seat"),
    assignee: textField(doc, "assignee"),
    why: textField(doc, "why"),
    once: flagField(doc, "once") || undefined,
    ...criteriaKeys(stored),
    imported: textField(doc, "imported"),
    repeats: textField(doc, "repeats"),
    created: textField(doc, "created"),
    changed: textField(doc, "changed"),
  }),
};
