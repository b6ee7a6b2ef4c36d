// The state's own history holds private files, so it never leaves the machine. What leaves is the shared history: a
// copy of each commit with only the changes that the filter lets through. A commit that needs no change is its own
// copy, and the same commits always give the same copies.

import type { State } from "../../records/state.ts";
import { commitMessage, type Trailer } from "../../store/commit.ts";
import {
  type BlobChange,
  type Commit,
  CommitCopier,
  type CopiedChange,
  readChanges,
  readCommits,
} from "../../store/copy-commits.ts";
import { historyHead, isAncestor, readObjects } from "../../store/history.ts";
import type { Location } from "../../store/location.ts";
import { SEAL_TRAILER } from "../../store/sealed.ts";
import type { SharedHistory } from "../../store/sent-commits.ts";
import { createPasswordMask, hasRejectedPasswords } from "../passwords/gate.ts";
import { createSharingFilter, dependsOnContent, type FileVersion, type SharingFilter } from "./private-files.ts";

/** What the remote is known to have. */
export interface AlreadyShared {
  /** Its newest commit. That commit and its ancestors are taken as they are. */
  tip?: string;
  /** What earlier syncs sent to it, which need not be copied again. */
  sent?: SharedHistory[];
}

interface FilteredChanges {
  changes: CopiedChange[];
  /** Whether nothing was left out. */
  isWhole: boolean;
}

/** Trailers that hold only ids and names. */
const PLAIN_TRAILERS = ["Operation", "Seat", "Session", "Machine", "Project-Commit"];

/** The message of a commit that touched something private may quote it, so its copy gets a new one. */
function neutralMessage({ message, parents }: Commit, changes: CopiedChange[]): string {
  const paths = changes.map(({ path }) => path);
  const shared = new Set(paths);
  const trailers = [...message.matchAll(/\n([\w-]+): (.*)/g)]
    .map(([, name = "", value = ""]): Trailer => [name, value])
    .filter(([name, value = ""]) => PLAIN_TRAILERS.includes(name) || (name === SEAL_TRAILER && shared.has(value)));
  const removesOnly = changes.every(({ after }) => !after);
  const named = changes.filter(({ after }) => after).map(({ path }) => path);
  const subject = removesOnly ? "Remove files" : `Change ${named.slice(0, 10).join(", ")}`;
  return commitMessage(parents.length > 1 ? "Merge the remote's state" : subject, trailers);
}

/** Gives the function that filters one commit's changes. `all` has those of every commit, the oldest first. */
async function createChangeFilter(
  state: State,
  all: BlobChange[],
  tip?: string,
): Promise<(own: BlobChange[]) => FilteredChanges> {
  const idsOf = ({ before, after }: BlobChange): string[] => [before, after].filter((id) => id !== undefined);
  const masksPasswords = hasRejectedPasswords(state);
  const toRead = all.filter(({ path }) => dependsOnContent(path));
  const ids = [...new Set((masksPasswords ? all : toRead).flatMap(idsOf))];
  const contents = new Map((await readObjects(state, ids)).map((content, index) => [ids[index], content]));
  const unread = Buffer.alloc(0);
  const versionOf = (path: string, id: string): FileVersion => ({ path, content: contents.get(id) ?? unread });
  const sharingFilter = createSharingFilter(
    state,
    toRead.flatMap((change) => idsOf(change).map((id) => versionOf(change.path, id))),
  );
  const read = [...contents.values()].filter((content) => content !== undefined);
  const mask = masksPasswords ? await createPasswordMask(state, tip, read) : undefined;
  const filter: SharingFilter = (version) => {
    const shared = sharingFilter(version);
    return shared && mask ? mask(shared) : shared;
  };

  // A note that was made personal before it was sent stays here in its earlier versions too.
  const newest = new Map(all.flatMap(({ path, after }) => (after ? [[path, after] as const] : [])));
  const endsPrivate = new Set([...newest].filter(([path, id]) => !filter(versionOf(path, id))).map(([path]) => path));

  return (own) => {
    const result: FilteredChanges = { changes: [], isWhole: true };
    for (const change of own) {
      const { path, before, after } = change;
      const was = before ? filter(versionOf(path, before)) : undefined;
      const version = after ? versionOf(path, after) : undefined;
      const becomes = version && !endsPrivate.has(path) ? filter(version) : undefined;
      if ((was || !before) && becomes === version?.content) {
        result.changes.push(change);
        continue;
      }
      result.isWhole = false;
      if (!becomes) {
        if (was) result.changes.push({ ...change, after: undefined });
      } else if (!was?.equals(becomes)) result.changes.push({ ...change, content: becomes });
    }
    return result;
  };
}

/** Copies the commits that the remote lacks. It writes objects to `target`, moves no ref, and sends nothing. */
export async function buildSharedHistory(
  state: State,
  { tip, sent = [] }: AlreadyShared = {},
  target: Location = state,
): Promise<SharedHistory> {
  const head = await historyHead(state);
  const known = [tip, ...sent.map((earlier) => earlier.head)].filter((id) => id !== undefined);
  const commits = await readCommits(state, [head, ...known.map((id) => `^${id}`)]);
  const copies: Record<string, string> = {};
  const skipped: Record<string, string> = {};
  const maps = [{ copies, skipped }, ...sent].flatMap((history) => [history.copies, history.skipped]);
  const sharedId = (id: string): string => maps.find((map) => id in map)?.[id] ?? id;
  if (commits.length === 0) return { head, sharedHead: sharedId(head), copies, skipped };

  // A merge is copied as changes to the remote's side. Private files that an older version sent then stay where they
  // are, and teammates who still use that version do not lose theirs.
  const unsent = new Set(commits.map(({ id }) => id));
  const isOnRemote = (id: string): boolean => !unsent.has(id) && sharedId(id) === id;
  const baseOf = ({ parents }: Commit): string | undefined => parents.findLast(isOnRemote) ?? parents[0];
  const changesBy = await readChanges(
    state,
    commits.map((commit) => ({ id: commit.id, parent: baseOf(commit) })),
  );
  const filterChanges = await createChangeFilter(state, [...changesBy.values()].flat(), tip);

  const copier = new CommitCopier(target);
  async function areAncestors(others: string[], base: string): Promise<boolean> {
    if (others.length > 0) await copier.flush();
    for (const other of others)
      if (!(await isAncestor(target, copier.resolve(other), copier.resolve(base)))) return false;
    return true;
  }
  for (const commit of commits) {
    const { changes, isWhole } = filterChanges(changesBy.get(commit.id) ?? []);
    if (isWhole && commit.parents.every((parent) => sharedId(parent) === parent)) continue;
    const base = baseOf(commit);
    const others = commit.parents.filter((parent) => parent !== base).map(sharedId);
    // Without this, two machines would send each other empty merges for ever.
    if (base && changes.length === 0 && (await areAncestors(others, sharedId(base)))) {
      skipped[commit.id] = sharedId(base);
      continue;
    }
    const parents = base ? [sharedId(base), ...others] : [];
    const message = isWhole && parents.length < 2 ? commit.message : neutralMessage(commit, changes);
    copies[commit.id] = copier.add({ ...commit, parents, message }, changes);
  }
  await copier.flush();
  for (const map of [copies, skipped]) for (const [id, name] of Object.entries(map)) map[id] = copier.resolve(name);
  return { head, sharedHead: sharedId(head), copies, skipped };
}
