// Saves a seat's uncommitted work at a checkpoint, and remembers what that left out.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { captureFiles } from "../project/file-snapshots/capture.ts";
import { writeSnapshot } from "../project/file-snapshots/format.ts";
import {
  addSnapshotRefs,
  listSnapshotRefs,
  pruneSnapshots,
  type SnapshotRef,
  seatRefName,
  withSnapshotLock,
} from "../project/file-snapshots/refs.ts";
import { storeFolder } from "../project/private-store.ts";
import { currentBranch, projectHead } from "../project/repository.ts";
import { type LeftOutFile, type Snapshot, uncommitted } from "../project/snapshot.ts";
import { copyIntoProject, gitInProject, withIndexOf } from "../project/trees.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import { snapshotMaxFileMb } from "../records/settings/snapshots.ts";
import { captureLimits, snapshotOf, snapshotRetention } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { warmUp } from "../records/warm-up.ts";
import { recallTime } from "../store/clock.ts";
import { UserError } from "../system/errors.ts";
import { readCache, writeCache } from "../system/files.ts";
import { git } from "../system/git.ts";
import { clip, oneLine, plural } from "../system/text.ts";
import { allDone, timestamp } from "../system/time.ts";

/** It has no `ref` and no `tree` where there was nothing to keep. */
export interface KeptSnapshot extends Omit<Snapshot, "tree"> {
  /** The snapshot's id, by which records name it. */
  tree?: string;
  ref?: string;
}

/** What a seat's latest checkpoint did. There is no such file where it found nothing uncommitted. */
interface LatestCheckpoint {
  ref?: string;
  leftOut: LeftOutFile[];
}

const latestCheckpointFile = ({ project, seat }: State): string => join(storeFolder(project), "latest", `${seat}.json`);

/** Keeps the uncommitted work as the seat's newest snapshot, unless that is the same already, and prunes old ones. */
export async function saveSnapshot(state: State): Promise<KeptSnapshot> {
  const { project } = state;
  // A write follows.
  void warmUp();
  const [changes, head] = await Promise.all([uncommitted(project), projectHead(project)]);
  if (changes.length === 0) {
    rmSync(latestCheckpointFile(state), { force: true });
    return { head, changed: [], skipped: [] };
  }
  return withSnapshotLock(project, async () => {
    const [refs, { files, deleted, leftOut }] = await allDone([
      listSnapshotRefs(project),
      captureFiles(project, changes, captureLimits(state)),
    ]);
    const changed = [...files.keys(), ...deleted].sort();
    const id = changed.length > 0 ? writeSnapshot(project, files, { base: head, deleted, leftOut }) : undefined;
    const ref = id && (findUnchanged(state, refs, id) ?? (await nameSnapshot(state, refs, id)));
    writeCache(latestCheckpointFile(state), { ref, leftOut } satisfies LatestCheckpoint);
    return { head, changed, skipped: leftOut, tree: id, ref };
  });
}

/** The ref of the latest checkpoint, if that saved the same. */
function findUnchanged(state: State, refs: SnapshotRef[], id: string): string | undefined {
  const latest = readCache<LatestCheckpoint>(latestCheckpointFile(state));
  const newest = refs.find(({ seat }) => seat === state.seat);
  return newest?.id === id && newest.ref === latest?.ref ? newest.ref : undefined;
}

async function nameSnapshot(state: State, refs: SnapshotRef[], id: string): Promise<string> {
  recallTime(state);
  const time = timestamp();
  const added = { ref: seatRefName(state.seat, time), id, seat: state.seat, time };
  await addSnapshotRefs(state.project, [added]);
  // The work is saved by now. Whatever cannot be pruned goes next time.
  await pruneSnapshots(state.project, [added, ...refs], snapshotRetention(state), added.ref).catch(() => {});
  return added.ref;
}

const LEFT_OUT_SHOWN = 5;

/** For `status`: the files that the seat's latest checkpoint could not save. */
export function leftOutWarnings(state: State): string[] {
  const latest = readCache<LatestCheckpoint>(latestCheckpointFile(state));
  const leftOut = latest?.leftOut ?? [];
  if (leftOut.length === 0) return [];
  const names = leftOut.slice(0, LEFT_OUT_SHOWN).map(({ path, reason }) => `${clip(oneLine(path), 120)} (${reason})`);
  const rest = leftOut.length - names.length;
  const more = rest > 0 ? `, and ${rest} more that \`agentstate checkpoint\` names` : "";
  return [`The latest checkpoint left out ${plural(leftOut.length, "uncommitted file")}: ${names.join(", ")}${more}.`];
}

const UNFINISHED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"];

/** Commits the uncommitted work with the person's own identity and hooks. Secrets and large files stay uncommitted. */
export async function commitUncommitted(state: State, subject: string): Promise<void> {
  const { project } = state;
  if (!(await currentBranch(project)) || UNFINISHED.some((name) => existsSync(join(project.gitDir, name)))) {
    throw new UserError(
      "not-on-branch",
      "The work is in a snapshot but not committed: HEAD is detached, or a merge or rebase is under way.",
      "Finish that, then run `agentstate checkpoint`.",
    );
  }
  const { tree, changed } = await snapshotOf(state, settingOrFallback(state, snapshotMaxFileMb));
  await copyIntoProject(project, tree);
  await withIndexOf(project, tree, (env) =>
    git(["commit", "-q", "-F", "-"], {
      cwd: project.root,
      env: { ...env, AGENTSTATE: process.env.AGENTSTATE },
      input: subject,
    }),
  );
  const reset = ["--literal-pathspecs", "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"];
  await gitInProject(project, reset, { input: changed.join("\0") });
}
