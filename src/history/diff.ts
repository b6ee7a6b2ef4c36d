// What changed between two points, as records and fields instead of lines.
import { bodyText, type Doc, readDocument } from "../markdown/document.ts";
import { buildWholeTree } from "../project/file-snapshots/whole-trees.ts";
import { gitIn } from "../project/trees.ts";
import type { Entry, Kind } from "../records/kind.ts";
import { KINDS, kindAt } from "../records/kinds.ts";
import { PROGRESS_FILE, typedPart } from "../records/progress.ts";
import { list, rulingsOf, screened, toEntry } from "../records/read.ts";
import { screenDoc } from "../records/screen.ts";
import { type Session, sessionKind } from "../records/session.ts";
import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { ACCEPTANCE, criteriaOf, writeCriterion } from "../records/task.ts";
import type { Verdict } from "../records/verdict.ts";
import { commitHandEdits } from "../records/write.ts";
import { isSealedPath } from "../store/sealed.ts";
import { ContentError } from "../system/errors.ts";
import { hideUncommittable } from "../system/redact.ts";
import { clip, compareText, oneLine } from "../system/text.ts";
import { codeAt, readCode } from "./code-at.ts";
import { folderOf, type StateCommit, type Versions, versionsBetween } from "./commits.ts";
import { type Point, resolvePoint, startOfSession } from "./points.ts";

export interface RecordChange {
  /** "task", "decision" and so on, or "file". */
  kind: string;
  id: string;
  title: string;
  change: "added" | "removed" | "changed";
  /** Such as "status: todo → done", or "+ " or "- " and a line. */
  details: string[];
}

export interface StateDiff {
  from: StateCommit;
  to: StateCommit;
  changes: RecordChange[];
  /** The project's files. Absent where the code of either point is not in this clone. Counts are null for binaries. */
  code?: { path: string; added: number | null; removed: number | null }[];
}

/** Records that only the tool reads. */
const HIDDEN_FOLDERS = ["frozen", "machines", "commits"];
const HIDDEN_FIELDS = ["id", "created", "changed", "updated", "machine", "session", "by", "previous-seat"];
const MAX_LINES = 20;

/** A session as the first point is its start, and alone it stands for all that it changed. */
export async function diffState(state: State, first?: string, second?: string): Promise<StateDiff> {
  await commitHandEdits(state);
  const named = first === undefined ? undefined : await resolvePoint(state, first);
  const session = named ? sessionOf(named) : latestSession(state);
  const from = session ? await startOfSession(state, session) : (named ?? (await previous(state)));
  const to = second === undefined && named && session ? named : await resolvePoint(state, second ?? "HEAD");
  const isNow = second === undefined && to !== named;
  const [versions, code] = await Promise.all([
    versionsBetween(state, from.commit, to.commit),
    codeChanges(state, from, isNow ? undefined : to),
  ]);
  const [{ record: _from, moment: _fromMoment, ...start }, { record: _to, moment: _toMoment, ...end }] = [from, to];
  return { from: start, to: end, changes: describeVersions(state, versions, isNow), code };
}

const sessionOf = ({ record }: Point): Session | undefined =>
  record && kindAt(record.path) === sessionKind ? (record as Session) : undefined;

const latestSession = (state: State): Session | undefined =>
  list(state, sessionKind)
    .filter(({ seat }) => seat === state.seat)
    .sort((a, b) => compareText(b.created, a.created))[0];

async function previous(state: State): Promise<Point> {
  const head = await resolvePoint(state, "HEAD");
  return head.parents[0] ? resolvePoint(state, head.parents[0]) : head;
}

/** With no second point, it compares with the files as they are. */
async function codeChanges(state: State, from: Point, to: Point | undefined): Promise<StateDiff["code"]> {
  const treeAt = async (point: Point | undefined): Promise<string | undefined> => {
    if (!point) return (await snapshotOf(state)).tree;
    const name = await codeAt(state, point);
    const { tree, snapshot } = (name && (await readCode(state.project, name))) || {};
    return tree && snapshot ? buildWholeTree(state.project, snapshot, tree) : tree;
  };
  const [before, after] = await Promise.all([treeAt(from), treeAt(to)]);
  if (!before || !after) return undefined;
  const counts = await gitIn(state.project, ["diff-tree", "-r", "-z", "--numstat", "--no-renames", before, after]);
  const count = (text = "-"): number | null => (text === "-" ? null : Number(text));
  return [...counts.matchAll(/([\d-]+)\t([\d-]+)\t([^\0]+)\0/g)].map(([, added, removed, path = ""]) => ({
    path,
    added: count(added),
    removed: count(removed),
  }));
}

/** `isNow` says that each `after` is the file as it stands, so that its cached summary will do. */
export function describeVersions(state: State, versions: Versions[], isNow = false): RecordChange[] {
  const current = new Map<Kind, Map<string, Entry>>();
  const entryNow = (kind: Kind, path: string): Entry | undefined => {
    if (!current.has(kind)) current.set(kind, new Map(list(state, kind).map((entry) => [entry.path, entry])));
    return current.get(kind)?.get(path);
  };
  const rank = ({ kind }: RecordChange): number => (KINDS.findIndex(({ name }) => name === kind) + 1 || 99) - 1;
  return versions
    .filter(({ path }) => !HIDDEN_FOLDERS.includes(folderOf(path)))
    .flatMap((file): RecordChange | RecordChange[] => {
      const { path, before, after } = file;
      const kind = kindAt(path);
      const change = before && after ? "changed" : after ? "added" : "removed";
      // Only the sealed version of a verdict or an approval says anything.
      const cached = kind && change === "added" && (isNow || isSealedPath(path)) ? entryNow(kind, path) : undefined;
      if (kind && cached)
        return { kind: kind.name, id: cached.id, title: cached.title, change, details: gistOf(cached) };
      if (isSealedPath(path)) return { kind: "file", id: path, title: "", change, details: [] };
      const record = kind && describeRecord(state, kind, file);
      if (record) return { ...record, change };
      const details = screened(state, lineChanges(...([before, after].map((bytes) => textOf(path, bytes)) as Pair)));
      return details.length > 0 || path !== PROGRESS_FILE ? { kind: "file", id: path, title: "", change, details } : [];
    })
    .sort((a, b) => rank(a) - rank(b));
}

type Pair<T = string> = [T, T];

const textOf = (path: string, bytes: Buffer | null): string =>
  !bytes || bytes.includes(0)
    ? ""
    : hideUncommittable(path === PROGRESS_FILE ? typedPart(bytes.toString()) : bytes.toString());

function gistOf(entry: Entry): string[] {
  const { result, task, stored, text } = entry as Partial<Verdict> & { stored?: string; text?: string };
  return [result && `${result}${task ? ` for ${task}` : ""}`, stored !== "todo" && stored, text].flatMap((fact) =>
    fact ? clip(oneLine(fact), 200) : [],
  );
}

/** Undefined where a version cannot be read as a record. */
function describeRecord(
  state: State,
  kind: Kind,
  { path, before, after }: Versions,
): Omit<RecordChange, "change"> | undefined {
  try {
    const docs = [before, after].flatMap((bytes) => (bytes ? readDocument(textOf(path, bytes)) : []));
    const entry = toEntry(kind, path, docs.at(-1) as Doc, rulingsOf(state));
    const shown = docs.map((doc) => screenDoc(path, doc, rulingsOf(state)).doc) as Pair<Doc>;
    const details = kind === sessionKind ? [] : before && after ? docChanges(...shown) : after ? gistOf(entry) : [];
    return { kind: kind.name, id: entry.id, title: entry.title, details };
  } catch (error) {
    if (error instanceof ContentError) return undefined;
    throw error;
  }
}

function docChanges(before: Doc, after: Doc): string[] {
  const shown = ({ title, fields }: Doc, key: string): string => {
    const value = key === "title" ? title : fields[key];
    return (
      (typeof value === "string" ? value : Array.isArray(value) ? value.join(", ") : JSON.stringify(value)) || "none"
    );
  };
  const keys = new Set(["title", ...Object.keys(before.fields), ...Object.keys(after.fields)]);
  const fields = [...keys].filter((key) => !HIDDEN_FIELDS.includes(key) && shown(before, key) !== shown(after, key));
  const criteria = (doc: Doc): string =>
    criteriaOf(doc)
      .map((criterion) => `criterion: ${oneLine(writeCriterion(criterion))}`)
      .join("\n");
  return [
    ...fields.map((key) => `${key}: ${clip(shown(before, key), 100)} → ${clip(shown(after, key), 100)}`),
    ...lineChanges(criteria(before), criteria(after)),
    ...lineChanges(bodyText(before, ...ACCEPTANCE), bodyText(after, ...ACCEPTANCE)),
  ];
}

function lineChanges(before: string, after: string): string[] {
  const [old, current] = [before, after].map((text) => new Set(text.split("\n").map(oneLine))) as Pair<Set<string>>;
  const only = (sign: string, these: Set<string>, others: Set<string>): string[] =>
    [...these].filter((line) => line && !others.has(line)).map((line) => `${sign} ${clip(line, 200)}`);
  const lines = [...only("-", old, current), ...only("+", current, old)];
  return lines.length > MAX_LINES
    ? [...lines.slice(0, MAX_LINES), `and ${lines.length - MAX_LINES} more lines`]
    : lines;
}
