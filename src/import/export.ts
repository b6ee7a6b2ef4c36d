// The whole state as one JSON value, and the way back in.
import { existsSync, lstatSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readDocument } from "../markdown/document.ts";
import { setFields } from "../markdown/edit.ts";
import { asText } from "../records/artifact.ts";
import { PROGRESS_FILE, progressText, typedPart } from "../records/progress.ts";
import { list, toEntry } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { type Task, taskKind } from "../records/task.ts";
import { put, putFile, redactBytes, type Transaction } from "../records/transaction.ts";
import { FORMAT_VERSION, refuseNewerFormat } from "../store/access.ts";
import { templateFolder } from "../store/create.ts";
import { historyGit } from "../store/history.ts";
import { isSealedPath } from "../store/sealed.ts";
import { ContentError, usageError } from "../system/errors.ts";
import { ifPresent, readIfPresent, replaceFile } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { keepHeapSmall } from "../system/heap.ts";
import { plural } from "../system/text.ts";
import { timestamp } from "../system/time.ts";
import { listTasks, type TaskView } from "../tasks/view.ts";
import { cannotImport, type Fields, type Found, isFields, nothingFound } from "./found.ts";

export interface Export {
  /** The state's format. */
  agentstate: number;
  exported: string;
  /** For other tools. `import` reads the files. */
  tasks: Omit<TaskView, "file">[];
  files: { path: string; text?: string; base64?: string }[];
}

/** Undefined for a link, a folder or a device. */
const plainFile = (file: string): Buffer | undefined =>
  ifPresent(() => (lstatSync(file).isFile() ? readFileSync(file) : undefined));

export async function exportState(state: State): Promise<Export> {
  const listed = await historyGit(state, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const paths = new Set(nulSeparated(listed));
  keepHeapSmall(paths.size);
  const files = [...paths].sort().flatMap((path) => {
    const stored = plainFile(join(state.folder, path));
    if (!stored) return [];
    const bytes = redactBytes(stored);
    return asText(bytes) === undefined ? { path, base64: bytes.toString("base64") } : { path, text: bytes.toString() };
  });
  const tasks = listTasks(state, { all: true }).map(({ file: _onThisMachine, ...task }) => task);
  return { agentstate: FORMAT_VERSION, exported: timestamp(), tasks, files };
}

/** Replaces only an earlier export: `export tasks.json` is a short slip from `import tasks.json`. */
export function saveExport(path: string, exported: Export): void {
  const stats = ifPresent(() => statSync(path));
  if (stats?.isDirectory() || (stats?.size && !/^\{\s*"agentstate":\s*\d/.test(readFileSync(path, "latin1"))))
    throw usageError(`${path} exists, and is not an export.`, "Give another name.");
  const text = `${JSON.stringify(exported, null, 2)}\n`;
  // A failure must not cost the earlier one. A pipe or a device can only be written to.
  if (stats && !stats.isFile()) writeFileSync(path, text);
  else replaceFile(stats ? realpathSync(path) : path, text, { durable: true, mode: stats?.mode });
}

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
  const current = (path: string): Buffer | undefined => plainFile(join(tx.folder, path));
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
