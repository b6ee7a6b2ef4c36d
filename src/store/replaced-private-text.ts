// No commit holds a private span, so a write that replaces or removes one would destroy its only copy. It is kept here.
import { appendFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { findPrivateSpans } from "../system/private-text.ts";
import { filesUnder } from "./folder.ts";
import type { Location } from "./location.ts";
import type { FileChange } from "./publish.ts";

const folderOf = ({ local }: Location): string => join(local, "private");

/** Call it before the changes are published. */
export function keepReplacedPrivateText(location: Location, changes: Map<string, FileChange>): void {
  for (const [path, { before, after }] of changes) {
    if (!before?.includes("</")) continue;
    const text = before.toString();
    const spans = findPrivateSpans(text).map(({ start, end }) => text.slice(start, end));
    const replaced = spans.filter((span) => !after?.includes(span));
    if (replaced.length === 0) continue;
    const file = join(folderOf(location), path);
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, `${replaced.join("\n\n")}\n\n`, { mode: 0o600 });
  }
}

/** The paths in the state whose private text is kept. */
export function listReplacedPrivateText(location: Location): string[] {
  return existsSync(folderOf(location)) ? filesUnder(folderOf(location)) : [];
}

export function removeReplacedPrivateText(location: Location, path: string): void {
  rmSync(join(folderOf(location), path), { force: true });
}
