// Turns a path into what it holds, going by content.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, isAbsolute, join, relative, sep } from "node:path";
import type { Doc } from "../markdown/document.ts";
import { checkLines, MAX_RECORD_BYTES } from "../markdown/outline.ts";
import { ContentError, UserError } from "../system/errors.ts";
import { decodeText, ifPresent } from "../system/files.ts";
import { cannotImport, type Found, nothingFound } from "./found.ts";
import { isBacklogRecord, isCapsule, readBacklogRecord, readCapsules, readRecordFile } from "./front-matter.ts";
import { readJson } from "./json.ts";
import { readProse } from "./prose.ts";

const MAX_SOURCE_BYTES = 200 * 1024 * 1024;

/** Where the tools keep their files, from a project's root or from their own folder. */
const USUAL_PLACES =
  `feature_list.json test-results.json prd.json scripts/ralph/prd.json .beads/issues.jsonl issues.jsonl
  .taskmaster/tasks/tasks.json tasks/tasks.json tasks.json backlog .backlog .ralph/fix_plan.md fix_plan.md TODO.md
  vault/memory/capsules memory/capsules HANDOFF.md SESSION_HANDOFF.md claude-progress.txt PROGRESS.md progress.md
  progress.txt scripts/ralph/progress.txt`.split(/\s+/);

const usualPlacesIn = (folder: string): string[] => [
  ...new Set(
    USUAL_PLACES.map((name) => join(folder, name))
      .filter(existsSync)
      .map((path) => realpathSync.native(path)),
  ),
];

/** What could be imported from a project, as paths from its root. */
export const findImportable = (root: string): string[] =>
  usualPlacesIn(root)
    .filter((path) => typeof attempt(path, root) !== "string")
    .map((path) => sourceName(path, root));

function sourceName(path: string, root: string): string {
  const inside = relative(realpathSync.native(root), path);
  return inside.split(sep)[0] === ".." || isAbsolute(inside) ? basename(path) : inside.replaceAll(sep, "/") || ".";
}

/** What a path holds, or why it is refused. */
function attempt(path: string, root: string): Found | string {
  try {
    return readSource(path, root);
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** One file, one tool's folder, or a project with several of those in their usual places. */
export function readSources(typed: string, root: string): Found[] {
  const path = ifPresent(() => realpathSync.native(typed));
  if (!path) throw cannotImport(typed, "there is no such file or folder");
  const isFolder = statSync(path).isDirectory();
  const attempts = (isFolder ? usualPlacesIn(path) : []).map((place) => attempt(place, root));
  const found = attempts.filter((result) => typeof result !== "string");
  found[0]?.unplaced.push(...attempts.filter((result) => typeof result === "string"));
  if (found.length > 0) return found;
  if (attempts.length > 0) throw new UserError("cannot-import", attempts.join("\n"), "Nothing was changed.");
  return [readSource(path, root)];
}

function readSource(path: string, root: string): Found {
  const source = sourceName(path, root);
  try {
    return statSync(path).isDirectory() ? readFolder(path, source) : readFile(path, source);
  } catch (error) {
    if (error instanceof RangeError) throw cannotImport(source, "it is nested too deeply");
    throw error instanceof ContentError ? cannotImport(source, `line ${error.line}: ${error.message}`) : error;
  }
}

function textIn(file: string): string {
  const stats = statSync(file);
  if (!stats.isFile()) throw new ContentError("it is not a regular file");
  if (stats.size > MAX_SOURCE_BYTES) throw new ContentError("the file is over the limit of 200 MB");
  const text = decodeText(readFileSync(file));
  if (text.includes("\0")) throw new ContentError("the file is not UTF-8 text; save it as UTF-8");
  return text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
}

function readFile(path: string, source: string): Found {
  const text = textIn(path);
  if (!text.trim()) throw cannotImport(source, "it is empty");
  if (/^\s*(?:\{|\[\s*[[{"])/.test(text) || /\.(?:jsonl?|ndjson)$/i.test(path))
    return readJson(text.replace(/^```\w*(\n.*)```\s*$/s, "$1"), source);
  if (!/^\.?[^.]*$|\.(?:md|markdown|txt|log)$/i.test(basename(path)))
    throw cannotImport(source, "it is neither JSON, markdown nor plain text");
  if (Buffer.byteLength(text) > MAX_RECORD_BYTES)
    throw cannotImport(source, "it is over the limit of 1 MB for markdown; split it");
  checkLines(text);
  const hasFields = /^---[ \t]*\n(?:.+\n)*?(?:id|next_valid_action):/.test(text);
  const records = hasFields && readRecords(new Map([[source, readRecordFile(text)]]), source);
  return records || readProse(text, source);
}

function readFolder(folder: string, source: string): Found {
  const docs = new Map<string, Doc>();
  const unreadable: string[] = [];
  const names = existsSync(join(folder, ".git")) ? [] : readdirSync(folder, { recursive: true, encoding: "utf8" });
  for (const name of names
    .filter((file) => /\.md$/i.test(file))
    .sort(new Intl.Collator("en", { numeric: true }).compare)) {
    const path = `${source}/${name.replaceAll(sep, "/")}`;
    try {
      docs.set(path, readRecordFile(textIn(join(folder, name))));
    } catch (error) {
      if (!(error instanceof ContentError)) throw error;
      unreadable.push(`${path}:${error.line}: ${error.message}.`);
    }
  }
  const found = readRecords(docs, source);
  if (!found) throw cannotImport(source, unreadable[0] ?? "it holds no task list, Backlog.md tasks or capsules");
  found.unplaced.push(...unreadable);
  return found;
}

function readRecords(docs: Map<string, Doc>, source: string): Found | undefined {
  const capsules = [...docs.values()].filter(isCapsule);
  const hasTasks = [...docs.values()].some((doc) => isBacklogRecord(doc) && "status" in doc.fields && !isCapsule(doc));
  if (!hasTasks && capsules.length === 0) return undefined;
  // A record is the same one whether its file, its folder or the whole backlog was named.
  const whole = source.replace(/\/(?:(?:tasks|completed|drafts|archive|decisions)(?:\/.*)?|[^/]*\.md)$/, "");
  const found = nothingFound(hasTasks ? "Backlog.md" : "aigent-os capsules", whole);
  readCapsules(capsules, found);
  for (const [path, doc] of docs) {
    if (isCapsule(doc)) continue;
    if (isBacklogRecord(doc)) readBacklogRecord(doc, path, found);
    else found.unplaced.push(`${path} has no id and title.`);
  }
  return found;
}
