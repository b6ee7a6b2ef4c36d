import { setBody, setFields, setTitle } from "../markdown/edit.ts";
import { endOf, type Note, noteKind, startOf } from "../records/note.ts";
import { find } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { authorship, create, edit, remove, type Transaction } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { requireText, usageError } from "../system/errors.ts";
import { cleanTyped } from "../system/redact.ts";
import { timestamp } from "../system/time.ts";
import { checkDate } from "./notes.ts";
import { projectPath, seenAs } from "./project-files.ts";

export interface NoteInput {
  title?: string;
  body?: string;
  personal?: boolean;
  /** An empty date removes that limit. */
  from?: string;
  until?: string;
  files?: string[];
  supersedes?: string[];
}

/** The front matter that an input sets, on top of an `old` note. */
function fieldsFor(tx: Transaction, input: NoteInput, old?: Note): Record<string, unknown> {
  const [from, until] = [checkDate(input.from ?? old?.from), checkDate(input.until ?? old?.until)];
  if (from && until && startOf(from) > endOf(until))
    throw usageError(`The note would end (${until}) before it starts (${from}).`, "Check the two dates.");
  const files = input.files?.filter(Boolean).map((file) => projectPath(tx, file)) ?? old?.files ?? [];
  const supersedes = input.supersedes?.filter(Boolean).map((id) => find(tx, noteKind, id).id) ?? old?.supersedes;
  if (old && supersedes?.includes(old.id)) throw usageError("A note cannot supersede itself.", "Name the older note.");
  const seen = files.length > 0 ? Object.fromEntries(files.map((file) => [file, seenAs(tx, file)])) : undefined;
  // Whoever rewrites a note, or names its files again, has looked at them afresh.
  const looked = !old || input.files || input.body !== undefined;
  return {
    personal: (input.personal ?? old?.personal) || undefined,
    from,
    until,
    supersedes,
    ...(looked && { files, seen }),
  };
}

export const putNote = (tx: Transaction, input: NoteInput, fields?: Record<string, unknown>): Note =>
  create(tx, noteKind, {
    fields: { ...fieldsFor(tx, input), ...authorship(tx), ...fields },
    title: requireText(input.title, "A note's title"),
    body: input.body,
  });

// Commit subjects give the id alone, so that a purge need not find a short title in them.
export const addNote = (state: State, input: NoteInput): Promise<Note> =>
  write(state, "note add", (tx) => {
    const note = putNote(tx, input);
    tx.subject = `Add note ${note.id}`;
    return note;
  });

export function editNote(state: State, id: string, input: NoteInput): Promise<Note> {
  if (Object.values(input).every((value) => value === undefined))
    throw usageError("Nothing to change.", "Run `agentstate note edit --help` to see the options.");
  return write(state, "note edit", (tx) => {
    const old = find(tx, noteKind, id);
    const { title, body } = cleanTyped(input);
    const owner = input.personal && { seat: tx.seat };
    tx.subject = `Edit note ${old.id}`;
    return edit(tx, noteKind, old, (before) => {
      const text = setFields(before, { ...fieldsFor(tx, input, old), ...owner, changed: timestamp() });
      const titled = title === undefined ? text : setTitle(text, requireText(title, "A note's title"));
      return body === undefined ? titled : setBody(titled, body);
    });
  });
}

export const forgetNote = (state: State, id: string): Promise<Note> =>
  write(state, "note forget", (tx) => {
    const note = find(tx, noteKind, id);
    remove(tx, noteKind, note);
    tx.subject = `Forget note ${note.id}`;
    return note;
  });
