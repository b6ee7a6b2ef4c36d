// Which notes are about which files, as lines of text that the hook after an edit can look through without parsing.
import { statSync } from "node:fs";
import { join } from "node:path";
import type { State } from "../records/state.ts";
import { readIfPresent } from "../system/files.ts";

export const notedFilesCache = ({ local }: State): string => join(local, "cache", "noted-files.txt");

/** Changes when a note is added, removed or replaced. Undefined where there are none. */
export const notesStamp = ({ folder }: State): string | undefined =>
  statSync(join(folder, "notes"), { throwIfNoEntry: false })?.ctimeMs.toString();

/** The ids of the notes about these paths or their folders, or undefined where the cache is out of date. */
export function notedIds(state: State, paths: string[]): string[] | undefined {
  const stamp = notesStamp(state);
  if (!stamp) return [];
  const text = readIfPresent(notedFilesCache(state));
  if (!text?.startsWith(`${stamp}\n`)) return undefined;
  const places = paths.flatMap((path) =>
    path.split("/").map((_, depth, parts) => parts.slice(0, parts.length - depth).join("/")),
  );
  return places.flatMap((place) => {
    const at = text.indexOf(`\n${place}\t`);
    return at < 0
      ? []
      : text
          .slice(at, text.indexOf("\n", at + 1))
          .split("\t")
          .slice(1);
  });
}
