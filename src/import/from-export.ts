// Reads an export back in.
import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { readDocument } from "../markdown/document.ts";
import { setFields } from "../markdown/edit.ts";
import { PROGRESS_FILE, progressText, typedPart } from "../records/progress.ts";
import { list, toEntry } from "../records/read.ts";
import { type Task, taskKind } from "../records/task.ts";
import { put, putFile, type Transaction } from "../records/transaction.ts";
import { refuseNewerFormat } from "../store/access.ts";
import { templateFolder } from "../store/create.ts";
import { isSealedPath } from "../store/sealed.ts";
import { ContentError } from "../system/errors.ts";
import { readIfPresent, readPlainFile } from "../system/files.ts";
import { plural } from "../system/text.ts";
import { cannotImport, type Fields, type Found, isFields, nothingFound } from "./found.ts";

export function readExport({ agentstate, files }: Fields, source: string): Found {
  refuseNewerFormat(`format: ${agentstate}`);
  if (!Array.isArray(files)) throw cannotImport(source, "its `files` is not a list");
  const contents = new Map<string, Buffer>();
  for (const [index, file] of files.entries()) {
    const { path, text, base64 } = isFields(file) ? file : ({} as Fields);
    const content = text ?? base64;
    if (typeof path !== "string" || typeof content !== "string")
      throw cannotImport(source, `file ${index + 1} has no path, or no text`);
    contents.set(path, Buffer.from(content, text == null ? "base64" : "utf8"));
  }
  return { ...nothingFound("agentstate export", source), files: contents };
}

/** Where files go that can be read here but must not take effect. */
const ASIDE = "imported";

/** Verdicts and approvals are earned in one history. Settings and prompts decide how the next ones are earned. */
const isSetAside = (path: string): boolean =>
  isSealedPath(path) || !/^(?!prompts\/)[a-z][\w-]*\//.test(path) || path.includes("/.");

interface Added {
  tasks: Task[];
  paths: string[];
  /** How many tasks were here before. */
  already: number;
}

/** Adds the files of an export that the state lacks. Nothing that is here is replaced. */
export function addFiles(tx: Transaction, { files, source, unplaced }: Found): Added {
  const added: Added = { tasks: [], paths: [], already: 0 };
  const taskIds = new Set(list(tx, taskKind).map(({ id }) => id));
  const current = (path: string): Buffer | undefined => readPlainFile(join(tx.folder, path));
  const template = readIfPresent(join(templateFolder, PROGRESS_FILE));
  let aside = 0;
  for (const [path, content] of files ?? []) {
    if (path === PROGRESS_FILE) {
      const [here, there] = [progressText(tx), content.toString()].map(typedPart);
      if (here === template && there !== here) putFile(tx, path, content);
      if ([here, there].includes(template) || here === there) continue;
    }
    const isTask = /^tasks\/[^./][^/]*\.md$/.test(path);
    const task = isTask ? asImported(path, content, source) : undefined;
    const target = isSetAside(path) || (isTask && !task) ? `${ASIDE}/${path.replace(/(?<=^|\/)\.(?=\w)/g, "_")}` : path;
    refuseClash(tx, target, files, source);
    if (task && (taskIds.has(task.id) || current(path))) added.already++;
    else if (current(path)?.equals(content) || current(target)?.equals(content)) continue;
    else if (current(target)) unplaced.push(`${target} is here already, with other content, and was left as it is.`);
    else if (task) added.tasks.push(put(tx, taskKind, path, task.text));
    else {
      putFile(tx, target, content);
      added.paths.push(target);
      if (target !== path) aside++;
    }
  }
  if (aside > 0)
    unplaced.push(
      `Kept in ${ASIDE}/, where they have no effect: ${plural(aside, "file")} (verdicts, approvals, settings, prompts or unreadable tasks).`,
    );
  return added;
}

function refuseClash(tx: Transaction, path: string, files: Found["files"], source: string): void {
  const parts = path.split("/");
  const clashes = parts.some((_, index) => {
    const [start, isLast] = [parts.slice(0, index + 1).join("/"), index === parts.length - 1];
    const file = join(tx.folder, start);
    if (existsSync(file)) return lstatSync(file).isDirectory() === isLast;
    return !isLast && index > 0 && files?.has(start.replace(`${ASIDE}/`, ""));
  });
  if (clashes) throw cannotImport(source, `${path} needs a file and a folder of the same name`);
}

/** The task as `done` at most, and as one that nobody has moved here yet. Undefined if it cannot be read. */
function asImported(path: string, content: Buffer, source: string): { id: string; text: string } | undefined {
  try {
    const { id, imported, stored, claimed } = toEntry(taskKind, path, readDocument(content.toString()));
    const fields = {
      imported: imported ?? `${source}#${id}`,
      ...(stored === "done" && { changed: undefined }),
      ...(claimed && { status: stored }),
    };
    return { id, text: setFields(content.toString(), fields) };
  } catch (error) {
    if (error instanceof ContentError) return undefined;
    throw error;
  }
}
