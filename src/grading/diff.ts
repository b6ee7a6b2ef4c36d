import type { Checkout } from "../project/repository.ts";
import { gitIn } from "../project/trees.ts";

/** One file that differs between two trees. An added file has no `before`, and a deleted one no `after`. */
export interface FileChange {
  before?: { path: string; blob: string };
  after?: { path: string; blob: string };
  path: string;
  /** False for a link or a submodule. */
  isPlain: boolean;
}

const RAW_ENTRY = /:\d+ (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/g;

export async function changesBetween(project: Checkout, base: string, code: string): Promise<FileChange[]> {
  if (base === code) return [];
  const raw = await gitIn(project, ["diff-tree", "-r", "-z", "--find-renames", "--no-abbrev", base, code]);
  return [...raw.matchAll(RAW_ENTRY)].map(([, mode = "", old = "", blob = "", from, status, path = ""]) => ({
    before: status === "A" ? undefined : { path: from ?? path, blob: old },
    after: status === "D" ? undefined : { path, blob },
    path,
    isPlain: mode.startsWith("100"),
  }));
}

export const touchedPaths = (changes: FileChange[]): string[] => [
  ...new Set(changes.flatMap(({ before, path }) => [before?.path ?? path, path])),
];
