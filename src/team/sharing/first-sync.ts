// The first sync with a remote says what went there and what stayed.
import { join } from "node:path";
import { kindAt } from "../../records/kinds.ts";
import type { State } from "../../records/state.ts";
import { historyGit } from "../../store/history.ts";
import { readSaved, replaceFile } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";

/** Counts of files, by the name of their kind of record or else "other file". */
export type FileCounts = Record<string, number>;

export interface FirstSync {
  /** Whether it is the person's `private-remote`, which gets everything. */
  isPrivate: boolean;
  /** What the remote now holds. */
  shared: FileCounts;
  /** What is only on this machine. */
  keptHere: FileCounts;
}

const listFiles = async (state: State, commit: string): Promise<string[]> =>
  nulSeparated(await historyGit(state, ["ls-tree", "-r", "-z", "--name-only", commit]));

function countByKind(paths: string[]): FileCounts {
  const counts: FileCounts = {};
  for (const path of paths) {
    const name = kindAt(path)?.name ?? "other file";
    counts[name] = (counts[name] ?? 0) + 1;
  }
  return counts;
}

const describedFile = ({ history }: State): string => join(history, "described-remotes.json");

/** Describes the commit that a remote now has, once for each remote. */
export async function describeFirstSync(
  state: State,
  { url, isPrivate }: { url: string; isPrivate: boolean },
  commit: string,
): Promise<FirstSync | undefined> {
  const described = readSaved<string[]>(describedFile(state)) ?? [];
  const entry = `${isPrivate ? "private" : "shared"} ${url}`;
  if (described.includes(entry)) return undefined;
  const shared = new Set(await listFiles(state, commit));
  const keptHere = (await listFiles(state, "HEAD")).filter((path) => !shared.has(path));
  replaceFile(describedFile(state), JSON.stringify([...described, entry]));
  return { isPrivate, shared: countByKind([...shared]), keptHere: countByKind(keptHere) };
}
