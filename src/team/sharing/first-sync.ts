// The first sync with a remote says what went there and what stayed.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { kindAt } from "../../records/kinds.ts";
import type { State } from "../../records/state.ts";
import { historyGit } from "../../store/history.ts";
import { readSaved, replaceFile } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";
import { redact } from "../../system/redact.ts";
import { unreportedPushesFile } from "./unreported.ts";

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

interface Target {
  url: string;
  isPrivate: boolean;
}

const readDescribed = (state: State): string[] => readSaved(describedFile(state)) ?? [];

const entryFor = ({ url, isPrivate }: Target): string => `${isPrivate ? "private" : "shared"} ${url}`;

/** Describes the commit that a remote now has, once for each remote. */
export async function describeFirstSync(state: State, target: Target, commit: string): Promise<FirstSync | undefined> {
  const described = readDescribed(state);
  const entry = entryFor(target);
  if (described.includes(entry)) return undefined;
  const shared = new Set(await listFiles(state, commit));
  const keptHere = (await listFiles(state, "HEAD")).filter((path) => !shared.has(path));
  replaceFile(describedFile(state), JSON.stringify([...described, entry]));
  return { isPrivate: target.isPrivate, shared: countByKind([...shared]), keptHere: countByKind(keptHere) };
}

interface Push extends Target {
  commit: string;
}

const readUnreported = (state: State): Push[] => readSaved(unreportedPushesFile(state)) ?? [];

/** Remembers a push to a remote that has not been described, since a hold or a hook can make the first one. */
export function noteUnreportedPush(state: State, { url, isPrivate }: Target, commit: string): void {
  const push = { url, isPrivate, commit };
  if (readDescribed(state).includes(entryFor(push))) return;
  const others = readUnreported(state).filter((other) => entryFor(other) !== entryFor(push));
  replaceFile(unreportedPushesFile(state), JSON.stringify([...others, push]));
}

/** Describes each of those pushes, unless `sync` has done so since. */
export async function describeUnreportedPushes(state: State): Promise<{ remote: string; first: FirstSync }[]> {
  const pushes = readUnreported(state);
  rmSync(unreportedPushesFile(state), { force: true });
  const reports: { remote: string; first: FirstSync }[] = [];
  for (const push of pushes) {
    const first = await describeFirstSync(state, push, push.commit);
    if (first) reports.push({ remote: redact(push.url), first });
  }
  return reports;
}
