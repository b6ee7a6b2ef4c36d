// Commands change files and make commits without saying so. Those made while one of a session's commands ran are its own.
import { lstatSync } from "node:fs";
import { dirname, join } from "node:path";
import type { State } from "../records/state.ts";
import { ifPresent } from "../system/files.ts";
import { tryGit } from "../system/git.ts";
import { clip, oneLine } from "../system/text.ts";
import { callsIn } from "./activity.ts";
import { addToJournal, type JournalEntry, readJournal, storable } from "./journal.ts";
import type { KeptSnapshot } from "./snapshots.ts";

/** File times come from a coarser clock than the journal's. */
const CLOCK_SLACK_MS = 20;

export const startOf = (journal: JournalEntry[]): { commit?: string; branch?: string } =>
  journal.find((entry) => entry.type === "start") ?? {};

/** A file that was deleted last changed its folder. */
const changedAt = (file: string): number => ifPresent(() => lstatSync(file).ctimeMs) ?? changedAt(dirname(file));

/** Adds those files and commits to a session's journal. */
export async function journalCodeChanges(state: State, session: string, snapshot: KeptSnapshot): Promise<void> {
  const journal = readJournal(state, session);
  const calls = callsIn(journal).filter(({ looks, outcome }) => !looks && outcome !== "refused");
  if (calls.length === 0) return;
  const ranAt = (time: number, slack: number): boolean =>
    calls.some(({ from, to }) => from - slack <= time && time <= to);
  const cwd = state.project.root;
  const files = [...snapshot.changed, ...snapshot.skipped.map(({ path }) => path)].filter((path) =>
    ranAt(changedAt(join(cwd, path)), CLOCK_SLACK_MS),
  );
  const commits: string[] = [];
  const start = startOf(journal).commit;
  if (snapshot.head !== start) {
    const range = [`--since=${journal[0]?.at}`, "--ignore-missing", "HEAD", ...(start ? [`^${start}`] : []), "--"];
    const format = ["--format=%x00%ct %h %s", "--name-only", "--no-renames", "--no-show-signature"];
    const log = await tryGit(["-c", "core.quotePath=false", "log", "-50", ...format, ...range], { cwd });
    for (const commit of log.stdout.toString().split("\0").slice(1).reverse()) {
      const [line = "", ...paths] = commit.split("\n").filter(Boolean);
      // A commit's time is in whole seconds.
      if (!ranAt(Number.parseInt(line, 10) * 1000, 1000)) continue;
      commits.push(clip(storable(line.replace(/^\d+ /, "")), 200));
      files.push(...paths.slice(0, 50));
    }
  }
  const known = new Set(
    journal.flatMap((entry) => (entry.type === "changes" ? [...entry.files, ...(entry.commits ?? [])] : [])),
  );
  const unseen = (texts: string[]): string[] => texts.filter((text) => !known.has(text));
  const fresh = { files: unseen(files.slice(-200).map((path) => oneLine(storable(path)))), commits: unseen(commits) };
  if (fresh.files.length + fresh.commits.length > 0) addToJournal(state, session, { type: "changes", ...fresh });
}
