// A snapshot travels as a whole tree of the project, so that it can be restored where its commit has not arrived. The
// tree is wrapped in a commit, which every git host accepts.
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readSnapshot } from "../../project/file-snapshots/format.ts";
import {
  addSnapshotRefs,
  listSnapshotRefs,
  newestOfEach,
  parseRefName,
  pruneSnapshots,
  SEAT_SNAPSHOTS,
  withSnapshotLock,
} from "../../project/file-snapshots/refs.ts";
import { buildWholeTree, findBaseTree, importWholeTree } from "../../project/file-snapshots/whole-trees.ts";
import {
  alsoReading,
  createPrivateStore,
  objectFormat,
  storeFolder,
  treeRepository,
  writeBareRepository,
} from "../../project/private-store.ts";
import { projectHead } from "../../project/repository.ts";
import { gitIn, treeOf } from "../../project/trees.ts";
import { thisMachine } from "../../records/lease.ts";
import { snapshotRetention } from "../../records/snapshot.ts";
import type { State } from "../../records/state.ts";
import { git } from "../../system/git.ts";
import { refuseUnapprovedPasswords } from "../passwords/gate.ts";
import { fetchRefs, pushRefs, type Remote, remoteFailure } from "./remote.ts";

/** On the remote, followed by the machine and the seat: each has its newest. */
const SHARED = "refs/agentstate/shared-snapshots";

export interface MovedSnapshots {
  sent: string[];
  received: string[];
}

/** The same snapshot always makes the same commit, so it is sent once. */
const WRAPPER = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "agentstate"],
    [`GIT_${role}_EMAIL`, "agentstate@localhost"],
    [`GIT_${role}_DATE`, "2000-01-01T00:00:00Z"],
  ]),
);

/** Sends each seat's newest snapshot, and fetches those of other machines. Gives their refs here. */
export async function exchangeSnapshots(state: State, remote: Remote): Promise<MovedSnapshots> {
  createPrivateStore(state.project);
  const sent = await sendSnapshots(state, remote);
  // Whole trees are fetched into a repository that is thrown away, and only their changes are kept.
  const inbox = mkdtempSync(join(storeFolder(state.project), "inbox-"));
  try {
    writeBareRepository(inbox, objectFormat(state.project));
    await fetchRefs(remote, inbox, [`+${SHARED}/*:${SHARED}/*`]);
    return { sent, received: await withSnapshotLock(state.project, () => importSnapshots(state, inbox)) };
  } finally {
    rmSync(inbox, { recursive: true, force: true });
  }
}

/** Files that the project's own remotes have are already off this machine. All others count, committed or not. */
async function refusePasswordsIn(state: State, remote: Remote, [outgoing, ...others]: string[]): Promise<void> {
  if (!outgoing) return;
  const listing = await git(["for-each-ref", "--format=^%(tree)", "refs/remotes"], { cwd: state.project.root });
  const pushedTrees = new Set(listing.match(/^\^\w+$/gm));
  await refuseUnapprovedPasswords(state, {
    destination: remote.isPrivate ? "private snapshot" : "snapshot",
    outgoing,
    otherRevisions: [...others, ...pushedTrees],
    source: { ...state, history: treeRepository(state.project) },
  });
}

async function sendSnapshots(state: State, remote: Remote): Promise<string[]> {
  const { project } = state;
  const sent: string[] = [];
  const refspecs: string[] = [];
  const madeHere: string[] = [];
  for (const { ref, id, seat } of newestOfEach(await listSnapshotRefs(project))) {
    const snapshot = seat === undefined ? undefined : await readSnapshot(project, id);
    if (!snapshot) continue;
    const base = (await findBaseTree(project, snapshot)) ?? (await treeOf(project, await projectHead(project)));
    const tree = await buildWholeTree(project, snapshot, base);
    const name = ref.slice(SEAT_SNAPSHOTS.length + 1);
    const message = `${name}\n\nSnapshot: ${snapshot.importedAs ?? snapshot.id}`;
    const commit = await gitIn(project, ["commit-tree", "--no-gpg-sign", "-m", message, tree], { env: WRAPPER });
    refspecs.push(`+${commit}:${SHARED}/${thisMachine(state)}/${name.split("/")[0]}`);
    sent.push(ref);
    if (!snapshot.importedAs) madeHere.push(commit);
  }
  await refusePasswordsIn(state, remote, madeHere);
  const complaint = refspecs.length > 0 && (await pushRefs(remote, treeRepository(project), refspecs));
  if (complaint) throw remoteFailure(remote, complaint);
  return sent;
}

async function importSnapshots(state: State, inbox: string): Promise<string[]> {
  const { project } = state;
  const format = "--format=%(tree) %(subject) %(trailers:key=Snapshot,valueonly,separator=%x20)";
  const listing = await git([`--git-dir=${inbox}`, "for-each-ref", format, SHARED], { cwd: inbox });
  const known = new Set((await listSnapshotRefs(project)).map(({ ref }) => ref));
  const received: string[] = [];
  // Version 0.1 sends no id, and its records know a snapshot by the id of the tree.
  for (const [, tree = "", name, recordedId = tree] of listing.matchAll(/^(\w+) (\S+) ([0-9a-f]{40,64})?$/gm)) {
    const ref = `${SEAT_SNAPSHOTS}/${name}`;
    if (known.has(ref) || !parseRefName(ref)) continue;
    await addSnapshotRefs(project, [{ ref, id: await importWholeTree(project, tree, recordedId, alsoReading(inbox)) }]);
    known.add(ref);
    received.push(ref);
  }
  if (received.length === 0) return [];
  const refs = await listSnapshotRefs(project);
  await pruneSnapshots(project, refs, snapshotRetention(state), refs.find(({ seat }) => seat === state.seat)?.ref);
  const kept = new Set((await listSnapshotRefs(project)).map(({ ref }) => ref));
  return received.filter((ref) => kept.has(ref));
}
