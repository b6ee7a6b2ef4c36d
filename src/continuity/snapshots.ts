import { existsSync } from "node:fs";
import { join } from "node:path";
import { currentBranch, projectHead } from "../project/repository.ts";
import { type Snapshot, snapshotChanges, uncommitted } from "../project/snapshot.ts";
import { copyIntoProject, withIndexCopy } from "../project/trees.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import { snapshotDays, snapshotsKept } from "../records/settings/snapshots.ts";
import { snapshotOptions } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { warmUp } from "../records/warm-up.ts";
import { recallTime } from "../store/clock.ts";
import { UserError } from "../system/errors.ts";
import { git, WITHOUT_HOOKS } from "../system/git.ts";
import { timeOrder, timestamp } from "../system/time.ts";

/** It has no `ref` where there was nothing to keep. */
export interface KeptSnapshot extends Omit<Snapshot, "tree"> {
  tree?: string;
  ref?: string;
}

const ROOT = "refs/agentstate/snapshots";

/** Sorts by time, and can stand in a ref's name. */
const stamp = (time: number): string => new Date(Math.max(0, time)).toISOString().replace(/[-:.]/g, "");

/** Keeps the uncommitted work under `refs/agentstate/snapshots/<seat>/<time>`, and prunes the old refs there. */
export async function saveSnapshot(state: State): Promise<KeptSnapshot> {
  const cwd = state.project.root;
  // A write follows.
  void warmUp();
  const changes = await uncommitted(state.project);
  if (changes.length === 0) return { head: await projectHead(state.project), changed: [], skipped: [] };
  const [snapshot, listing] = await Promise.all([
    snapshotChanges(state.project, changes, snapshotOptions(state)),
    git(["for-each-ref", "--format=%(refname) %(objectname)", ROOT], { cwd }),
  ]);
  const kept = listing.split("\n").flatMap((line) => {
    const [ref = "", folder = "", time = "", tree] = line.match(/^(\S+)\/(\w+)(?= (\w+))/) ?? [];
    return tree ? { ref, folder, time, tree } : [];
  });
  const compareTimes = timeOrder(stamp);
  kept.sort((a, b) => compareTimes(b.time, a.time));
  const folder = `${ROOT}/${state.seat.replaceAll(".", "%")}`;
  const newest = kept.find((other) => other.folder === folder);
  const commands: string[] = [];
  const counts = new Map<string, number>();
  let ref = snapshot.changed.length > 0 ? newest?.ref : undefined;
  if (snapshot.changed.length > 0 && newest?.tree !== snapshot.tree) {
    recallTime(state);
    ref = `${folder}/${stamp(Date.parse(timestamp()))}`;
    await copyIntoProject(state.project, snapshot.tree);
    commands.push(`update ${ref} ${snapshot.tree}\n`);
    counts.set(folder, 1);
  }
  const oldest = stamp(Date.now() - settingOrFallback(state, snapshotDays) * 86_400_000);
  const most = settingOrFallback(state, snapshotsKept);
  const doomed = kept.filter((other) => {
    const newer = counts.get(other.folder) ?? 0;
    counts.set(other.folder, newer + 1);
    return newer > 0 && (newer >= most || other.time < oldest);
  });
  const update = (lines: string[]): Promise<string> =>
    git([...WITHOUT_HOOKS, "update-ref", "--stdin"], { cwd, input: lines.join("") });
  if (commands.length > 0) await update(commands);
  // Another seat may be pruning the same refs. What is left over goes next time.
  if (doomed.length > 0) await update(doomed.map((other) => `delete ${other.ref}\n`)).catch(() => {});
  return { ...snapshot, ref };
}

const UNFINISHED = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply"];

/** Commits what a snapshot holds, with the person's own identity and hooks. What it left out stays uncommitted. */
export async function commitSnapshot(state: State, { ref, changed }: KeptSnapshot, subject: string): Promise<void> {
  const { project } = state;
  if (!(await currentBranch(project)) || UNFINISHED.some((name) => existsSync(join(project.gitDir, name)))) {
    throw new UserError(
      "not-on-branch",
      "The work is in a snapshot but not committed: HEAD is detached, or a merge or rebase is under way.",
      "Finish that, then run `agentstate checkpoint`.",
    );
  }
  const cwd = project.root;
  await withIndexCopy(project, async (env) => {
    await git([...WITHOUT_HOOKS, "read-tree", "--reset", String(ref)], { cwd, env });
    await git(["commit", "-q", "-F", "-"], {
      cwd,
      env: { ...env, AGENTSTATE: process.env.AGENTSTATE },
      input: subject,
    });
  });
  const reset = ["--literal-pathspecs", "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"];
  await git([...WITHOUT_HOOKS, ...reset], { cwd, input: changed.join("\0") });
}
