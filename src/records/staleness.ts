import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, readCache, writeCache } from "../system/files.ts";
import { checksum } from "../system/ids.ts";
import type { State } from "./state.ts";
import type { Verdict } from "./verdict.ts";

/** A checksum of each file, under the stat that it had when it was read. */
type Known = Record<string, [stat: string, sum: string]>;

/** A file that changes twice within one tick of the file system's clock keeps its stat. */
const SETTLED_MS = 2000;

function sumOf(file: string, known: Known): string {
  const stats = ifPresent(() => lstatSync(file));
  if (stats?.isSymbolicLink()) return readlinkSync(file);
  if (!stats?.isFile()) return "";
  const stat = `${stats.ctimeMs} ${stats.size} ${stats.ino}`;
  if (known[file]?.[0] === stat) return known[file][1];
  // Git may give a fresh checkout other line endings than the working tree has.
  const sum = checksum(readFileSync(file, "latin1").replaceAll("\r\n", "\n"));
  if (Date.now() - stats.ctimeMs > SETTLED_MS) known[file] = [stat, sum];
  return sum;
}

export const contentOf = (root: string, files: string[], known: Known = {}): string =>
  checksum(files.map((path) => sumOf(`${root}/${path}`, known)).join("\n"));

/** Tells whether a verdict's files have changed in the working tree. It starts no process, for the read paths. */
export function stalenessIn({ project, local }: State): (verdict: Verdict) => boolean {
  const cacheFile = join(local, "cache", "contents.json");
  let known: Known | undefined;
  let learnt: Known | undefined;
  return ({ files, content }) => {
    if (files.length === 0) return false;
    known ??= readCache<Known>(cacheFile) ?? {};
    const entries = (): unknown[] => files.map((path) => known?.[`${project.root}/${path}`]);
    const before = entries();
    const isStale = contentOf(project.root, files, known) !== content;
    if (!learnt && entries().some((entry, index) => entry !== before[index])) {
      learnt = known;
      // Saved once, after the caller has asked about all its verdicts.
      queueMicrotask(() => writeCache(cacheFile, learnt));
    }
    return isStale;
  };
}
