// Finds the values in git objects that look like passwords.
import { isUtf8 } from "node:buffer";
import { historyArgs, historyGit, readObjects } from "../../store/history.ts";
import type { Location } from "../../store/location.ts";
import { findCredentials } from "../../system/credentials.ts";
import { askGit, nulSeparated } from "../../system/git.ts";
import { findPasswords } from "../../system/passwords/find.ts";
import type { Span } from "../../system/spans.ts";
import { lineAt } from "../../system/text.ts";

export interface Suspect extends Span {
  value: string;
}

/** One object that holds a value. */
export interface Sighting {
  object: string;
  /** Unset for a commit's message. */
  path?: string;
  line: number;
}

/** It bounds the memory, since one attachment can have 10 MB. */
const BATCH_BYTES = 16 * 1024 * 1024;

export const encodingOf = (content: Buffer): BufferEncoding => (isUtf8(content) ? "utf8" : "latin1");

/** A token can be there too, since plain git in the state's folder commits anything. */
export function findSuspects(text: string): Suspect[] {
  if (text.includes("\0")) return [];
  const spans = [...findCredentials(text), ...findPasswords(text)];
  return spans.map(({ start, end }) => ({ start, end, value: text.slice(start, end) }));
}

export const suspectsIn = (content: Buffer): Suspect[] => findSuspects(content.toString(encodingOf(content)));

type Listed = Omit<Sighting, "line">;

/** Lists the commits and files that `revisions` reach, the newest first, in batches that fit in memory. */
async function listObjects(location: Location, revisions: string[]): Promise<Listed[][]> {
  const input = await historyGit(location, ["rev-list", "--objects", ...revisions, "--"]);
  if (!input) return [];
  const format = "--batch-check=%(objecttype) %(objectname) %(objectsize) %(rest)";
  const listing = await historyGit(location, ["cat-file", format], { input: `${input}\n` });
  const batches: Listed[][] = [];
  let room = 0;
  for (const [, object = "", size, path] of listing.matchAll(/^(?:blob|commit) (\w+) (\d+) ?(.*)$/gm)) {
    if (room <= 0) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push({ object, path: path || undefined });
    room -= Number(size);
  }
  return batches;
}

/** Gives each value in those objects, with the newest version of each file that holds it. */
export async function scanHistory(location: Location, revisions: string[]): Promise<Map<string, Sighting[]>> {
  const found = new Map<string, Sighting[]>();
  for (const batch of await listObjects(location, revisions)) {
    const ids = batch.map(({ object }) => object);
    const contents = await readObjects(location, ids);
    for (const listed of batch) {
      const content = contents.shift() ?? Buffer.alloc(0);
      const text = content.toString(encodingOf(content));
      for (const { value, start } of findSuspects(text)) {
        const sightings = found.get(value) ?? [];
        if (sightings.some(({ path }) => path === listed.path)) continue;
        found.set(value, [...sightings, { ...listed, line: lineAt(text, start) }]);
      }
    }
  }
  return found;
}

/** Gives those of the values that the files of the remote's newest commit already hold as passwords. */
export async function findAlreadySent(
  location: Location,
  tip: string | undefined,
  values: string[],
): Promise<Set<string>> {
  if (!tip || values.length === 0) return new Set();
  const search = historyArgs(location, ["grep", "--no-color", "-l", "-z", "-F", "-f", "-", tip, "--"]);
  const files = await askGit(search, { cwd: location.folder, input: `${values.join("\n")}\n` });
  const contents = await readObjects(location, nulSeparated(files));
  return new Set(contents.flatMap((content) => (content ? suspectsIn(content) : [])).map(({ value }) => value));
}
