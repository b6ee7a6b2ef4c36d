import { existsSync, lstatSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { type Draft, renderDocument } from "../markdown/render.ts";
import type { Trailer } from "../store/commit.ts";
import { findSecret } from "../store/committable.ts";
import { type LeftOut, MAX_FILE_BYTES } from "../store/hand-edits.ts";
import { isSealedPath } from "../store/sealed.ts";
import { ContentError, UserError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { newId } from "../system/ids.ts";
import { cleanTyped } from "../system/redact.ts";
import { timestamp } from "../system/time.ts";
import { type Entry, type Kind, UnreadableError } from "./kind.ts";
import { parseRecord, refuseChangedCommands } from "./parse.ts";
import { reading, readSource, toEntry } from "./read.ts";
import { approvalKind } from "./review.ts";
import { bearsOnOverview, type Change, OVERVIEW, type State } from "./state.ts";

/** The state inside `write`: locked, freshly read, and showing its own changes. */
export interface Transaction extends State {
  /** The commit's subject. */
  subject: string;
  trailers: Trailer[];
  /** The project's HEAD, or undefined before its first commit. */
  projectHead: string | undefined;
  /** False in a sandbox, where the write lands in the files and the next hook commits it. */
  commits: boolean;
  /** The files that were edited by hand and cannot be committed. */
  leftOut?: LeftOut[];
  /** Set where the write brings text that was not typed now, as an import does. Its new commands need approval. */
  origin?: string;
  /** Set for a change that may yet be taken back. Nothing is derived from it until a later write confirms it. */
  isTentative?: boolean;
  /** The folder that was last found fit to write in, which spares a look for each of thousands of files. */
  openFolder?: string;
}

/** Text is stored as it was written or not at all, so a secret in it stops the write. */
function refuseSecret(path: string, content: Buffer): void {
  const secret = findSecret(path, content);
  if (!secret) return;
  throw new UserError(
    "holds-secret",
    `The text for ${path} holds ${secret.what}, which is never committed.`,
    "Take it out, or name an environment variable that holds it. Nothing was changed.",
  );
}

/** The history has no copy of a file that was left out of it, so nothing may replace or remove that file. */
function refuseToReplaceLeftOut(tx: Transaction, path: string): void {
  const problem = tx.leftOut?.find((file) => file.path === path);
  if (problem) throw new UnreadableError(problem);
}

/** The history would hold one name as both a file and a folder. */
function refuseBlockedFolder(tx: Transaction, path: string): void {
  if (tx.openFolder === dirname(path)) return;
  for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) {
    if (ifPresent(() => lstatSync(`${tx.folder}/${folder}`, { throwIfNoEntry: false }))?.isDirectory() !== false)
      continue;
    throw new UserError(
      "not-a-folder",
      `.agentstate/${folder} is not a folder, so ${path} cannot be saved.`,
      "Move it out of the way, then try again. Nothing was changed.",
    );
  }
  tx.openFolder = dirname(path);
}

function stage(tx: Transaction, path: string, after: Buffer | null, record?: Change["record"]): void {
  if (/(?:^|[/\\])(?:\.{0,2}|\.git|\.local)(?:$|[/\\])|[\0\n]/i.test(path)) {
    throw new UserError(
      "bad-path",
      `"${path}" cannot name a file in the state.`,
      "Use a plain name inside .agentstate/.",
    );
  }
  refuseToReplaceLeftOut(tx, path);
  if (after) {
    refuseSecret(path, after);
    refuseBlockedFolder(tx, path);
  }
  const file = `${tx.folder}/${path}`;
  const earlier = tx.changes.get(path);
  const before = earlier ? earlier.before : existsSync(file) ? readFileSync(file) : null;
  tx.changes.set(path, { before, after, record });
  if (record) tx.entries.delete(record.kind);
  // A ruling changes what every other kind shows.
  if (record?.kind === approvalKind) tx.entries.clear();
  if (bearsOnOverview(path)) tx.entries.delete(OVERVIEW);
}

/** Writes or, with null, removes a file that is not a record, such as PROGRESS.md or an attachment. */
export function putFile(tx: Transaction, path: string, content: string | Buffer | null): void {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  if (bytes && bytes.length > MAX_FILE_BYTES) {
    throw new UserError(
      "too-large",
      `${path} is over the limit of 10 MB for a file in the state.`,
      "Keep it elsewhere and save a shorter part.",
    );
  }
  stage(tx, path, bytes);
}

/** Sets a record's whole text. What could not be read back is refused. */
export function put<Summary extends object>(
  tx: Transaction,
  kind: Kind<Summary>,
  path: string,
  text: string,
): Entry<Summary> {
  const doc = refusingBadContent(kind, () => parseRecord(kind, text));
  const entry = refusingBadContent(kind, () => toEntry(kind, path, doc));
  stage(tx, path, Buffer.from(text), { kind, entry, doc });
  return entry;
}

function refusingBadContent<T>(kind: Kind, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw new UserError(
      "bad-content",
      `The ${kind.name} cannot be saved: ${error.message}.`,
      "Shorten or simplify the text. Nothing was changed.",
    );
  }
}

export const pathOf = (kind: Kind, id: string): string => `${kind.folder}/${id}.md`;

/** Adds a record stamped with its time, or replaces the one with the `id` given. Private spans are left out of it. */
export function create<Summary extends object>(
  tx: Transaction,
  kind: Kind<Summary>,
  draft: Draft,
  id: string = newId(kind.prefix),
): Entry<Summary> {
  const stamped = { ...draft, fields: { id, ...draft.fields, created: draft.fields?.created ?? timestamp() } };
  // A sealed record copies text that is already stored. There, even a tag that was left open is ordinary text.
  const kept = isSealedPath(pathOf(kind, id)) ? stamped : cleanTyped(stamped);
  const text = renderDocument(kept);
  if (kind.commands && JSON.stringify(kept) !== JSON.stringify(stamped)) {
    refusingBadContent(kind, () => refuseChangedCommands(kind, renderDocument(stamped), text));
  }
  return put(tx, kind, pathOf(kind, id), text);
}

/** Changes a record's text, with the splices in markdown/edit.ts. */
export function edit<Summary extends object>(
  tx: Transaction,
  kind: Kind<Summary>,
  { path }: { path: string },
  change: (text: string) => string,
): Entry<Summary> {
  const text = readSource(tx, path);
  if (text === undefined) throw new UnreadableError({ path, line: 1, message: "the file is missing" });
  return put(
    tx,
    kind,
    path,
    reading(path, () => change(text)),
  );
}

export const remove = (tx: Transaction, kind: Kind, { path }: { path: string }): void =>
  stage(tx, path, null, { kind });

/** The fields that say who wrote a record. */
export const authorship = ({ seat, session, byAgent }: State): Record<string, string | undefined> => ({
  by: byAgent ? "agent" : "person",
  seat,
  session,
});
