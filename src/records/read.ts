import { join } from "node:path";
import type { Doc } from "../markdown/document.ts";
import { textField } from "../markdown/fields.ts";
import { refuseToReadSecret } from "../store/committable.ts";
import { type Source, scan } from "../store/listing.ts";
import type { Location } from "../store/location.ts";
import { isSealedPath, mirrorFolder, readMirror } from "../store/sealed.ts";
import { ContentError, UserError } from "../system/errors.ts";
import { decodeText, readPlainFile } from "../system/files.ts";
import { withoutPrivateSpans } from "../system/private-text.ts";
import { REDACTED } from "../system/redact.ts";
import { clip, oneLine } from "../system/text.ts";
import { cachedDoc, cacheFolder, type Parsed, type ParsedFiles, rememberDocs } from "./doc-cache.ts";
import { type Entry, type Kind, type Problem, UnreadableError } from "./kind.ts";
import { parseRecord } from "./parse.ts";
import { rulingOn } from "./review.ts";
import { NO_RULINGS, type Rulings, type Screened, screenDeep, screenDoc } from "./screen.ts";
import type { State } from "./state.ts";

const stem = (path: string): string => path.slice(path.lastIndexOf("/") + 1, -".md".length);

export function toEntry<Summary extends object>(
  kind: Kind<Summary>,
  path: string,
  stored: Doc,
  rulings: Rulings = NO_RULINGS,
): Entry<Summary> {
  return summarize(kind, path, screenDoc(path, stored, rulings), stored);
}

function summarize<Summary extends object>(
  kind: Kind<Summary>,
  path: string,
  { doc, withheld }: Screened,
  stored: Doc,
): Entry<Summary> {
  const id = textField(doc, "id") ?? stem(path);
  const firstLine = doc.body.match(/[^\s#].*/)?.[0];
  const title = clip(
    oneLine(doc.title || (typeof doc.fields.title === "string" && doc.fields.title) || firstLine || id),
    500,
  );
  const held = withheld.length > 0 && { held: withheld.map(({ subject }) => subject) };
  return { id: oneLine(id), title, path, ...kind.summarize(doc, stored), ...held };
}

export const rulingsOf =
  (state: State): Rulings =>
  (subject) =>
    rulingOn(state, subject);

/** Text from outside a record, or any JSON value, as a reader may see it. Records are screened as they are read. */
export const screened = <T>(state: State, value: T): T => screenDeep(value, rulingsOf(state));

/** Summaries are cached as if nothing had been ruled on, so that a ruling need not clear the cache. */
function afterRulings(state: State, kind: Kind, entry: Entry): Entry {
  if (!entry.held?.some((subject) => rulingOn(state, subject))) return entry;
  return orReport(state, () => toEntry(kind, entry.path, readStoredDoc(state, entry.path), rulingsOf(state))) ?? entry;
}

const rootOf = (state: State, path: string): string => (isSealedPath(path) ? mirrorFolder(state) : state.folder);

export const listingFile = (location: Location, folder: string): string =>
  join(cacheFolder(location, `${folder}/`), `${folder}.json`);

/** Where a kind's files and cache are. What gets parsed is added to `parsed`. */
export function sourceOf(state: State, kind: Kind, parsed?: ParsedFiles): Source<Entry> {
  const inside = `${kind.folder}/`;
  return {
    folder: join(rootOf(state, inside), kind.folder),
    cacheFile: listingFile(state, kind.folder),
    version: isSealedPath(inside) ? readMirror(state)?.versions[kind.folder] : state.trees.get(kind.folder),
    read(name, text) {
      refuseToReadSecret(name, text);
      const doc = parseRecord(kind, text);
      const entry = toEntry(kind, inside + name, doc);
      parsed?.set(inside + name, { text, doc, clean: !entry.held });
      return entry;
    },
  };
}

/** Every readable record of a kind, in no set order, with a transaction's own changes. Do not modify the result. */
export function list<Summary extends object>(state: State, kind: Kind<Summary>): Entry<Summary>[] {
  let entries = state.entries.get(kind);
  if (!entries) {
    entries = withoutDuplicates(state, kind, currentEntries(state, kind));
    state.entries.set(kind, entries);
  }
  return entries as Entry<Summary>[];
}

function currentEntries(state: State, kind: Kind): Entry[] {
  let rows = state.rows.get(kind);
  if (!rows) {
    const parsed: ParsedFiles = new Map();
    const source = sourceOf(state, kind, parsed);
    const listing = scan(source);
    rememberDocs(state, parsed);
    rows = listing.rows;
    state.rows.set(kind, rows);
    state.sawHandEdits ||= listing.changed && source.version === undefined;
  }
  const entries: Entry[] = [];
  const inside = `${kind.folder}/`;
  const changed = [...state.changes].filter(([, { record }]) => record?.kind === kind);
  const replaced = new Set(changed.map(([path]) => path.slice(inside.length)));
  // Before V8 has optimised it, `for…of` takes twice as long over 10,000 rows.
  rows.forEach((row) => {
    const entry = row[3];
    if (row[4]) report(state, { path: inside + row[0], ...row[4] });
    else if (entry && !(replaced.size > 0 && replaced.has(row[0])))
      entries.push(entry.held ? afterRulings(state, kind, entry) : entry);
  });
  for (const [, { record }] of changed) if (record?.entry) entries.push(afterRulings(state, kind, record.entry));
  return entries;
}

export const report = (state: State, problem: Problem): unknown => state.problems.set(problem.path, problem);

/** A copied file repeats an id. The file that is named after the id keeps it. */
function withoutDuplicates(state: State, kind: Kind, entries: Entry[]): Entry[] {
  const isNamedById = ({ id, path }: Entry): boolean =>
    path.length === kind.folder.length + id.length + 4 && path.startsWith(id, kind.folder.length + 1);
  if (entries.every(isNamedById)) return entries;
  const owners = new Map(entries.filter(isNamedById).map((entry) => [entry.id, entry]));
  for (const entry of entries) {
    const owner = owners.get(entry.id) ?? entry;
    owners.set(entry.id, owner);
    if (owner !== entry)
      report(state, {
        path: entry.path,
        line: 1,
        message: `its id ${entry.id} is already used by ${owner.path}; change or remove the id`,
      });
  }
  return [...owners.values()];
}

/** The entries that an id, or the start of one, could mean. The `t-` of `t-k3f9` is optional. */
export function matchId<Found extends { id: string }>(entries: Found[], typed: string): Found[] {
  const exact = entries.find(({ id }) => id === typed);
  if (exact) return [exact];
  const start = typed.trim().toLowerCase();
  const starting = (skip: (id: string) => number): Found[] =>
    entries.filter(({ id }) => id.toLowerCase().startsWith(start, skip(id)));
  const whole = start ? starting(() => 0) : [];
  return whole.length > 0 || !start ? whole : starting((id) => id.indexOf("-") + 1);
}

export function find<Summary extends object>(state: State, kind: Kind<Summary>, typed: string): Entry<Summary> {
  const [first, ...others] = matchId(list(state, kind), typed);
  if (first && others.length === 0) return first;
  if (first) {
    const some = [first, ...others].slice(0, 5).map(({ id }) => id);
    throw new UserError(
      "ambiguous-id",
      `"${typed}" could mean ${some.join(", ")}${others.length > 4 ? " or more" : ""}.`,
      "Give more of the id.",
    );
  }
  const problem = [...state.problems.values()].find(({ path }) => typed && path.startsWith(`${kind.folder}/${typed}`));
  if (problem) throw new UnreadableError(problem);
  throw new UserError(
    `unknown-${kind.name}`,
    `No ${kind.name} has the id "${typed}".`,
    `Run \`agentstate ${kind.listCommand}\` to see the ids.`,
  );
}

/** Runs a reader, naming the file and the line where its content is bad. */
export function reading<T>(path: string, reader: () => T): T {
  try {
    return reader();
  } catch (error) {
    throw error instanceof ContentError
      ? new UnreadableError({ path, line: error.line, message: error.message })
      : error;
  }
}

/** Runs a reader whose file may be unreadable, and reports that in place of failing. */
export function orReport<T>(state: State, reader: () => T): T | undefined {
  try {
    return reader();
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    report(state, error.problem);
    return undefined;
  }
}

/** A state file's text with its private spans, for code that writes it back. It has a transaction's own changes. */
export function readSource(state: State, path: string): string | undefined {
  const change = state.changes.get(path);
  const file = join(rootOf(state, path), path);
  const isOwnChange = change && !(change.byHand && isSealedPath(path));
  const bytes = isOwnChange ? change.after : readPlainFile(file);
  if (!bytes) return undefined;
  return reading(path, () => {
    const text = decodeText(bytes);
    refuseToReadSecret(path, text);
    return text;
  });
}

/** A state file's text without its private spans. Links are not followed. */
export function readText(state: State, path: string): string | undefined {
  const source = readSource(state, path);
  return source && withoutPrivateSpans(source, REDACTED);
}

/** One file as a reader may see it: what the guard holds is replaced by a marker. */
export function readDoc(state: State, path: string): Doc {
  const { doc, clean } = loadDoc(state, path);
  return clean ? doc : screenDoc(path, doc, rulingsOf(state)).doc;
}

/** One record's entry and text, without a look at the rest of its folder. `clean` says that no ruling bears on it. */
export function readRecord(state: State, kind: Kind, path: string): Parsed & { entry: Entry } {
  const { doc, clean } = loadDoc(state, path);
  const shown = clean ? { doc, withheld: [] } : screenDoc(path, doc, rulingsOf(state));
  return { entry: reading(path, () => summarize(kind, path, shown, doc)), doc: shown.doc, clean };
}

/** One file with its held text, for code that copies, compares or grades it. Never show this to an agent. */
export const readStoredDoc = (state: State, path: string): Doc => loadDoc(state, path).doc;

/** The parser is loaded only if the file changed since it was last parsed. */
function loadDoc(state: State, path: string): Parsed {
  const pending = state.changes.get(path)?.record?.doc;
  if (pending) return { doc: pending, clean: false };
  const source = readSource(state, path);
  if (source === undefined) throw new UnreadableError({ path, line: 1, message: "the file is missing" });
  const cached = cachedDoc(state, path, source);
  if (cached) return cached;
  const doc = reading(path, () => parseRecord(undefined, source));
  const clean = screenDoc(path, doc, NO_RULINGS).withheld.length === 0;
  rememberDocs(state, new Map([[path, { text: source, doc, clean }]]));
  state.sawHandEdits ||= !isSealedPath(path);
  return { doc, clean };
}

export const absolutePath = (state: State, { path }: { path: string }): string => join(state.folder, path);
