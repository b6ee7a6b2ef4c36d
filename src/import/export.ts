// The whole state as one JSON value.
import { readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asText } from "../records/artifact.ts";
import { report } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { FORMAT_VERSION } from "../store/access.ts";
import { committedVersion, findSecret, secretError } from "../store/committable.ts";
import { historyGit } from "../store/history.ts";
import { usageError } from "../system/errors.ts";
import { ifPresent, readPlainFile, replaceFile } from "../system/files.ts";
import { nulSeparated } from "../system/git.ts";
import { keepHeapSmall } from "../system/heap.ts";
import { timestamp } from "../system/time.ts";
import { listTasks, type TaskView } from "../tasks/view.ts";

interface Export {
  /** The state's format. */
  agentstate: number;
  exported: string;
  /** For other tools. `import` reads the files. */
  tasks: Omit<TaskView, "file">[];
  files: { path: string; text?: string; base64?: string }[];
}

export async function exportState(state: State): Promise<Export> {
  const listed = await historyGit(state, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const paths = new Set(nulSeparated(listed));
  keepHeapSmall(paths.size);
  const files = [...paths].sort().flatMap((path) => {
    const stored = readPlainFile(join(state.folder, path));
    if (!stored) return [];
    const secret = findSecret(path, stored);
    if (secret) {
      report(state, { path, line: secret.line, message: secretError(secret).message });
      return [];
    }
    const bytes = committedVersion(path, stored);
    return asText(bytes) === undefined ? { path, base64: bytes.toString("base64") } : { path, text: bytes.toString() };
  });
  const tasks = listTasks(state, { all: true }).map(({ file: _onThisMachine, ...task }) => task);
  return { agentstate: FORMAT_VERSION, exported: timestamp(), tasks, files };
}

const ITEMS_A_PIECE = 200;

/** The JSON, with a line for each task and file. As one string it would take three times its size in memory. */
export function* exportPieces({ tasks, files, ...head }: Export): Generator<Buffer> {
  yield Buffer.from(JSON.stringify(head).slice(0, -1));
  for (const [name, items] of Object.entries({ tasks, files })) {
    yield Buffer.from(`,\n"${name}":[`);
    for (let at = 0; at < items.length; at += ITEMS_A_PIECE) {
      const lines = items.slice(at, at + ITEMS_A_PIECE).map((item) => `\n${JSON.stringify(item)}`);
      yield Buffer.from(`${at > 0 ? "," : ""}${lines.join()}`);
    }
    yield Buffer.from("\n]");
  }
  yield Buffer.from("}\n");
}

/** Replaces only an earlier export: `export tasks.json` is a short slip from `import tasks.json`. */
export function saveExport(path: string, exported: Export): void {
  const stats = ifPresent(() => statSync(path));
  if (stats?.isDirectory() || (stats?.size && !/^\{\s*"agentstate":\s*\d/.test(readFileSync(path, "latin1"))))
    throw usageError(`${path} exists, and is not an export.`, "Give another name.");
  const pieces = exportPieces(exported);
  // A failure must not cost the earlier one. A pipe or a device can only be written to.
  if (stats && !stats.isFile()) writeFileSync(path, Buffer.concat([...pieces]));
  else replaceFile(stats ? realpathSync(path) : path, pieces, { durable: true, mode: stats?.mode });
}
