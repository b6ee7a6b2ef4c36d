// The state's own commits, and the files that differ between two of them.
import { changesIn } from "../project/trees.ts";
import type { State } from "../records/state.ts";
import { HAND_EDIT } from "../records/write.ts";
import { historyGit, readObjects } from "../store/history.ts";
import { readOriginals } from "../store/sent-commits.ts";
import { escapeRegExp } from "../system/text.ts";

export interface StateCommit {
  commit: string;
  parents: string[];
  time: string;
  subject: string;
  /** The command that made it. A person's own git commit counts as a hand edit. */
  operation: string;
  seat?: string;
  session?: string;
  /** Set once the clone that made it has synced. */
  machine?: string;
  projectCommit?: string;
  /** The commit that it reverts. */
  undoes?: string;
}

export const UNDO_TRAILER = "Undoes";

/** Folders that say what happened. That stays true whatever is undone, so they are never rolled back. */
export const CHRONICLE_FOLDERS: string[] = ["sessions", "runs", "machines", "commits"];

/** For `git log`: the paths of all the other files. */
export const OUTSIDE_CHRONICLE: string[] = [".", ...CHRONICLE_FOLDERS.map((folder) => `:!${folder}`)];

/** For `git log`: commits from this time on. */
export const notBefore = (time: string): string => `--max-age=${Math.floor((Date.parse(time) || 0) / 1000)}`;

/** For `stateCommits`: those with just this value in a trailer. */
export const withTrailer = (name: string, value: string): string => `--grep=^${name}: ${escapeRegExp(value)}$`;

export const short = (commit: string): string => commit.slice(0, 8);

/**
 * The newest first. `args` are those of `git log`. A commit of this machine's may be in the history twice, as itself
 * and as the copy that `sync` sent. Only the original is given.
 */
export async function stateCommits(state: State, args: string[]): Promise<StateCommit[]> {
  const originals = readOriginals(state);
  if (originals.size === 0) return readLog(state, args);
  const count = args.find((arg) => /^-\d+$/.test(arg));
  const listed = await readLog(
    state,
    args.map((arg) => (arg === count ? String(2 * Number(count)) : arg)),
  );
  const ids = new Set(listed.map(({ commit }) => commit));
  const distinct = listed.filter(({ commit }) => !ids.has(originals.get(commit) ?? ""));
  const shown = count ? distinct.slice(0, -Number(count)) : distinct;
  const wanted = shown.flatMap(({ commit }) => originals.get(commit) ?? []);
  if (wanted.length === 0) return shown;
  const found = await readLog(state, ["--no-walk", "--ignore-missing", "--stdin"], `${wanted.join("\n")}\n`);
  const byId = new Map(found.map((original) => [original.commit, original]));
  return shown.map((copy) => byId.get(originals.get(copy.commit) ?? "") ?? copy);
}

async function readLog(state: State, args: string[], input?: string): Promise<StateCommit[]> {
  const options = ["-z", "--no-show-signature", "--extended-regexp", "--format=%H %ct %P%n%B"];
  const log = await historyGit(state, ["log", ...options, ...args], { input });
  return log
    .split("\0")
    .filter(Boolean)
    .map((text) => {
      const [header = "", subject = "", ...lines] = text.split("\n");
      const [commit = "", seconds, ...parents] = header.trim().split(" ");
      const trailer = (name: string): string | undefined =>
        lines.findLast((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
      return {
        commit,
        parents,
        time: new Date(Number(seconds) * 1000).toISOString(),
        subject,
        operation: trailer("Operation") ?? (parents.length > 1 ? "sync" : HAND_EDIT),
        seat: trailer("Seat"),
        session: trailer("Session"),
        machine: trailer("Machine"),
        // It becomes an argument to git, and the commit may come from another machine.
        projectCommit: trailer("Project-Commit")?.match(/^[0-9a-f]{40,64}$/)?.[0],
        undoes: trailer(UNDO_TRAILER),
      };
    });
}

export const newestCommit = async (state: State, ...args: string[]): Promise<StateCommit | undefined> =>
  (await stateCommits(state, ["-1", ...args]))[0];

/** One file in two commits; null where it does not exist. */
export interface Versions {
  path: string;
  before: Buffer | null;
  after: Buffer | null;
}

export async function versionsBetween(state: State, from: string, to: string): Promise<Versions[]> {
  const changes = [...changesIn(await historyGit(state, ["diff-tree", "-r", "-z", "--no-renames", from, to]))];
  // Git would look through every pack again for each absent object.
  const present = changes.flatMap(([, { before, after }]) => [before.id, after.id]).filter((blob) => /[^0]/.test(blob));
  const blobs = new Map((await readObjects(state, present)).map((bytes, index) => [present[index], bytes]));
  return changes.map(([path, { before, after }]) => ({
    path,
    before: blobs.get(before.id) ?? null,
    after: blobs.get(after.id) ?? null,
  }));
}

export const folderOf = (path: string): string => path.slice(0, Math.max(0, path.indexOf("/")));
