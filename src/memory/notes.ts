import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { listField } from "../markdown/fields.ts";
import { isDate, type Note, noteKind } from "../records/note.ts";
import { absolutePath, find, list, readDoc } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { usageError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { compareText } from "../system/text.ts";
import { seenAs } from "./project-files.ts";
import { isCurrent, isVisibleTo, type Standing, standingAmong } from "./standing.ts";

export type NoteView = Omit<Note, "held" | "path"> & Standing & { held: boolean; changedFiles: string[]; file: string };

export interface NoteDetail extends NoteView {
  body: string;
  /** The records that it was distilled from. */
  sources: string[];
  /** Those of its files that the project does not have. */
  missingFiles: string[];
}

export function checkDate(date: string | undefined): string | undefined {
  if (!date || isDate(date)) return date || undefined;
  throw usageError(`"${date}" is not a date.`, "Write it as 2027-03-31, or 2027-03-31T18:00Z.");
}

/** The files that differ from when the note was written. A note typed by hand has no fingerprints, so times decide. */
export function changedFiles(state: State, { path, files }: Pick<Note, "path" | "files">): string[] {
  if (!files) return [];
  const seen = readDoc(state, path).fields.seen as Record<string, unknown> | undefined;
  const modified = (file: string): number => ifPresent(() => statSync(file).mtimeMs) ?? Number.POSITIVE_INFINITY;
  return files.filter((file) =>
    seen?.[file]
      ? seen[file] !== seenAs(state, file)
      : modified(join(state.project.root, file)) > modified(absolutePath(state, { path })),
  );
}

function viewer(state: State): (note: Note) => NoteView {
  const standing = standingAmong(list(state, noteKind), state.seat);
  return (note) => {
    const { path: _path, held, ...shown } = note;
    const file = absolutePath(state, note);
    return { ...shown, ...standing(note), held: held !== undefined, changedFiles: changedFiles(state, note), file };
  };
}

/** The newest first, and those that no longer hold last. With `all`, other seats' personal notes too. */
export const listNotes = (state: State, { all = false } = {}): NoteView[] =>
  list(state, noteKind)
    .filter((note) => all || isVisibleTo(state.seat, note))
    .map(viewer(state))
    .sort((a, b) => Number(isCurrent(b)) - Number(isCurrent(a)) || compareText(b.created ?? "", a.created ?? ""));

export function showNote(state: State, id: string): NoteDetail {
  const note = find(state, noteKind, id);
  const doc = readDoc(state, note.path);
  const missingFiles = note.files?.filter((file) => !existsSync(join(state.project.root, file))) ?? [];
  return { ...viewer(state)(note), body: doc.body.trim(), sources: listField(doc, "sources"), missingFiles };
}
