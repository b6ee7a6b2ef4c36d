import { readFileSync, statSync } from "node:fs";
import { checksum } from "../system/ids.ts";

const MAX_READ_BYTES = 1024 * 1024;

/** Six characters that change with a file's content, the same in every clone whatever its line endings. */
export function fingerprint(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    const content = stats.size > MAX_READ_BYTES ? String(stats.size) : readFileSync(file, "latin1");
    return checksum(content.replaceAll("\r\n", "\n")).slice(-6);
  } catch {
    // Callers try words that are no file, and some are not even a possible path.
    return undefined;
  }
}
