// A merge works on committed versions, which lack the private spans that the files have. This puts those back.
import { join } from "node:path";
import { committedVersion } from "../../store/committable.ts";
import type { Location } from "../../store/location.ts";
import type { FileChange } from "../../store/publish.ts";
import { readPlainFile } from "../../system/files.ts";
import { findPrivateSpans, withoutPrivateSpans } from "../../system/private-text.ts";
import { REDACTED } from "../../system/redact.ts";

/** Gives the lines that hold private spans. A span of several lines makes one entry of them, as it does in the commit. */
function privateLinesOf(text: string): string[] {
  const lines: { start: number; end: number }[] = [];
  for (const span of findPrivateSpans(text)) {
    const start = text.lastIndexOf("\n", span.start) + 1;
    const end = span.end + text.slice(span.end).search(/\r?\n|$/);
    const previous = lines.at(-1);
    if (previous && start <= previous.end) previous.end = end;
    else lines.push({ start, end });
  }
  return lines.map(({ start, end }) => text.slice(start, end));
}

/** A line gets its spans back only if the merge left the rest of it as it was. */
function restorePrivateLines(onDisk: string, merged: string): string {
  const pending = privateLinesOf(onDisk).map((whole) => ({ whole, committed: withoutPrivateSpans(whole, REDACTED) }));
  return merged.replace(/[^\r\n]+/g, (line) => {
    const index = pending.findIndex(({ committed }) => committed === line);
    return index < 0 ? line : (pending.splice(index, 1)[0]?.whole ?? line);
  });
}

/** Makes each change to a file that has private spans start from that file, and end with as many of them as still fit. */
export function carryPrivateSpans({ folder }: Location, changes: Map<string, FileChange>): void {
  for (const [path, { before, after }] of changes) {
    const onDisk = before?.includes(REDACTED) ? readPlainFile(join(folder, path)) : undefined;
    if (!onDisk || !before || onDisk.equals(before) || !committedVersion(path, onDisk).equals(before)) continue;
    const restored = after && Buffer.from(restorePrivateLines(onDisk.toString(), after.toString()));
    const commitsAsMerged = restored && committedVersion(path, restored).equals(after);
    changes.set(path, { before: onDisk, after: commitsAsMerged ? restored : after });
  }
}
