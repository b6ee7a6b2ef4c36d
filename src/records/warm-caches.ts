import { remember } from "../store/listing.ts";
import { isSealedPath } from "../store/sealed.ts";
import { type ParsedFiles, rememberDocs } from "./doc-cache.ts";
import type { Entry, Kind } from "./kind.ts";
import { listLatest } from "./latest.ts";
import { list, sourceOf } from "./read.ts";
import type { Transaction } from "./transaction.ts";

/** Brings the caches, and the transaction's view, up to what was just written, so that no reader needs the parser. */
export function warmCaches(tx: Transaction, newTrees: Map<string, string> | undefined): void {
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
  rememberDocs(tx, parsed);
  tx.changes.clear();
  tx.entries.clear();
  for (const folder of unparsed) tx.trees.delete(folder);
  for (const kind of tx.rows.keys()) if (unparsed.has(kind.folder)) tx.rows.delete(kind);

  for (const [kind, files] of written) {
    const isSealed = isSealedPath(`${kind.folder}/`);
    const [source, scanned, newTree] = [sourceOf(tx, kind), tx.rows.get(kind), newTrees?.get(kind.folder)];
    // The mirror's version is the new one already, so only rows that this write read can be built on.
    const rows =
      isSealed && !(scanned && newTree)
        ? undefined
        : remember(source, files, scanned, isSealed ? source.version : newTree);
    tx.trees.delete(kind.folder);
    if (rows) tx.rows.set(kind, rows);
    else tx.rows.delete(kind);
    if (isSealed) list(tx, kind);
    if (kind.recency) listLatest(tx, kind);
  }
}
