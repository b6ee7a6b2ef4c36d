import type { Doc } from "../markdown/document.ts";
import { badField, flagField, listField, textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";

export interface NoteSummary {
  by?: string;
  seat?: string;
  created?: string;
  /** Only its seat sees it. */
  personal?: true;
  /** The first and last day, or moment, at which it holds. */
  from?: string;
  until?: string;
  /** Files and folders that it is about, from the project's root. */
  files?: string[];
  supersedes?: string[];
}

export type Note = Entry<NoteSummary>;

/** Only the ISO form is read: `03/04/2027` is two different days. */
export function isDate(text: string): boolean {
  const day = text.match(/^\d{4}-\d\d-\d\d(?=$|[T ]\d\d:\d\d)/)?.[0];
  return !!day && !Number.isNaN(Date.parse(text)) && new Date(day).toISOString().startsWith(day);
}

/** A bare day is the user's own, from its first moment to its last. */
export const startOf = (date: string): number => Date.parse(date.length === 10 ? `${date}T00:00:00` : date);
export const endOf = (date: string): number => Date.parse(date.length === 10 ? `${date}T23:59:59.999` : date);

function dateField(doc: Doc, key: string): string | undefined {
  const value = textField(doc, key);
  if (value !== undefined && !isDate(value)) throw badField(doc, key, "a date such as 2027-03-31");
  return value;
}

const unlessEmpty = (items: string[]): string[] | undefined => (items.length > 0 ? items : undefined);

export const noteKind: Kind<NoteSummary> = {
  name: "note",
  folder: "notes",
  prefix: "n",
  listCommand: "note list --all",
  summarize: (doc) => ({
    by: textField(doc, "by"),
    seat: textField(doc, "seat"),
    created: textField(doc, "created"),
    personal: flagField(doc, "personal") || undefined,
    from: dateField(doc, "from"),
    until: dateField(doc, "until"),
    files: unlessEmpty(listField(doc, "files").map((file) => file.replaceAll("\\", "/").replace(/^\.\/|\/$/g, ""))),
    supersedes: unlessEmpty(listField(doc, "supersedes")),
  }),
};
