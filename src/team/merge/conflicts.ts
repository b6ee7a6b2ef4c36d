// A conflict is a folder, conflicts/<id>/, that holds the file's path, the version kept and the version set aside.
// Nothing in it names a machine or a time, so two machines that meet the same conflict write the same files.
import { isUtf8 } from "node:buffer";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { ReviewItem } from "../../records/review.ts";
import type { State } from "../../records/state.ts";
import { putFile, type Transaction } from "../../records/transaction.ts";
import { isSealedPath } from "../../store/sealed.ts";
import { digest } from "../../system/digest.ts";
import { ifPresent } from "../../system/files.ts";
import { hideUncommittable } from "../../system/redact.ts";
import { indent } from "../../system/text.ts";
import { isSafePath } from "../sync/inspect.ts";
import { type Content, mergeFile } from "./file.ts";
import { without } from "./parts.ts";

const FOLDER = "conflicts";

interface Conflict {
  path: string;
  kept: Content;
  other: Content;
}

const fingerprint = ({ path, kept, other }: Conflict): string =>
  digest(JSON.stringify([path, kept?.toString("latin1"), other?.toString("latin1")]));

const filesIn = (id: string, { path, kept, other }: Conflict): [string, Content][] => [
  [`${FOLDER}/${id}/path`, Buffer.from(`${path}\n`)],
  [`${FOLDER}/${id}/kept`, kept],
  [`${FOLDER}/${id}/other`, other],
];

export const conflictFiles = (conflict: Conflict): [string, Content][] =>
  filesIn(fingerprint(conflict).slice(0, 12), conflict).filter(([, content]) => content);

const bytesAt = ({ folder }: State, path: string): Content => ifPresent(() => readFileSync(join(folder, path))) ?? null;

function linesOnlyIn(version: Content, rival: Content): string {
  if (!version) return "(the file is removed)";
  if (!isUtf8(version)) return `(${version.length} bytes that are not text)`;
  const lines = (content: Content): string[] => hideUncommittable(String(content ?? "")).split(/\r?\n/);
  return without(lines(version), lines(rival)).join("\n").trim() || "(no lines of its own)";
}

/** Puts the losing side's changes into the file as it is now. */
function takeOther(tx: Transaction, { path, kept, other }: Conflict): void {
  const current = tx.changes.has(path) ? (tx.changes.get(path)?.after ?? null) : bytesAt(tx, path);
  const isAsKept = current && kept ? current.equals(kept) : current === kept;
  putFile(
    tx,
    path,
    isAsKept ? other : mergeFile(path, { base: kept, first: other, second: current }, { takes: "first" }),
  );
  // The ruling showed only the lines that differ, so it approves no script.
  tx.origin = "sync";
}

export function conflictsToReview(state: State): ReviewItem[] {
  return (ifPresent(() => readdirSync(join(state.folder, FOLDER))) ?? []).flatMap((id): ReviewItem | [] => {
    const part = (name: string): Content => bytesAt(state, `${FOLDER}/${id}/${name}`);
    const conflict = {
      path: String(part("path") ?? "").replace(/\r?\n$/, ""),
      kept: part("kept"),
      other: part("other"),
    };
    const { path, kept, other } = conflict;
    // Anyone can write these folders, and a ruling's commit would seal whatever it put among the verdicts.
    if (!isSafePath(path) || isSealedPath(path.toLowerCase())) return [];
    return {
      subject: `conflict:${fingerprint(conflict)}`,
      topic: "conflict",
      title: `Two machines changed ${path}`,
      detail: [
        `Kept:\n${indent(linesOnlyIn(kept, other))}`,
        `Set aside:\n${indent(linesOnlyIn(other, kept))}`,
        "Approve to use what was set aside. Reject to stay with what was kept.",
      ].join("\n"),
      apply(tx, ruling) {
        if (ruling === "approved") takeOther(tx, conflict);
        for (const [file] of filesIn(id, conflict)) putFile(tx, file, null);
      },
    };
  });
}
