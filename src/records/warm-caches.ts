import { remember } from "../store/listing.ts";
import { isSealedPath } from "../store/sealed.ts";
import { type ParsedFiles, rememberDocs } from "./doc-cache.ts";
import type { Entry, Kind } from "./kind.ts";
import { listLatest } from "./latest.ts";
import { saveOverview } from "./overview.ts";
import { sourceOf } from "./read.ts";
import { bearsOnOverview } from "./state.ts";
import { taskKind } from "./task.ts";
import type { Transaction } from "./transaction.ts";

/**
 * Call it before a write is published, and its result afterwards with the new tree ids. That brings the caches, and the
 * transaction's view, up to what was written, so that no reader needs the parser.
 */
export function cacheWarmer(tx: Transaction): (newTrees?: Map<string, string>) => void {
  const parsed: ParsedFiles = new Map();
  const written = new Map<Kind, Map<string, { text: string; value: Entry } | null>>();
  /** Folders where a file changed that the transaction did not parse. */
  const unparsed = new Set<string>();
  for (const [path, { after, record }] of tx.changes) {
    const [folder = "", name = ""] = path.split("/");
    if (!after) parsed.set(path, undefined);
    if (!record) {
      unparsed.add(folder);
      continue;
    }
    const text = String(after);
    if (record.doc) parsed.set(path, { text, doc: record.doc, clean: !record.entry?.held });
    const files = written.get(record.kind) ?? new Map();
    written.set(record.kind, files.set(name, record.entry ? { text, value: record.entry } : null));
  }
  for (const folder of unparsed) tx.trees.delete(folder);
  const movesTasks = [...tx.changes.keys()].some(bearsOnOverview);
  const before = [...written].map(([kind, files]) => ({ kind, files, source: sourceOf(tx, kind) }));

  return (newTrees) => {
    rememberDocs(tx, parsed);
    tx.changes.clear();
    const outdated = [...tx.rows.keys()].filter(({ folder }) => unparsed.has(folder));
    for (const kind of outdated) tx.rows.delete(kind);
    if (outdated.length > 0) tx.entries.clear();
    for (const { kind, files, source } of before) {
      const newTree = unparsed.has(kind.folder) ? undefined : newTrees?.get(kind.folder);
      const version = newTree && isSealedPath(`${kind.folder}/`) ? sourceOf(tx, kind).version : newTree;
      const rows = remember(source, files, tx.rows.get(kind), version);
      if (newTree && tx.trees.has(kind.folder)) tx.trees.set(kind.folder, newTree);
      else tx.trees.delete(kind.folder);
      if (rows) tx.rows.set(kind, rows);
      if (kind.recency) listLatest(tx, kind);
    }
    if (movesTasks && newTrees?.size) saveOverview(tx, newTrees.get(taskKind.folder) ?? tx.trees.get(taskKind.folder));
  };
}
