// Version 0.1 kept its refs in the project's repository. This moves them to the private store.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { addSnapshotRefs, parseRefName, withSnapshotLock } from "../project/file-snapshots/refs.ts";
import { importWholeTree } from "../project/file-snapshots/whole-trees.ts";
import { keepRefs, REF_PREFIX } from "../project/kept-refs.ts";
import type { Checkout } from "../project/repository.ts";
import { findTree } from "../project/trees.ts";
import { ifPresent, readCache, removeEmptyFolders, writeCache } from "../system/files.ts";
import { git, WITHOUT_HOOKS } from "../system/git.ts";
import type { Location } from "./location.ts";

/** The folders below `refs/agentstate/` that are ours. A project that serves as a remote holds others, which stay. */
const OLD_FOLDERS = ["snapshots", "before-restore", "evaluate", "shelf", "runs", "fetched-snapshots"];

const markFile = (history: string): string => join(history, "refs-moved");

/** Takes two stats, and also notices a snapshot that a hook of the old version has made since the move. */
export const mayHaveOldRefs = ({ project, history }: Location): boolean =>
  !existsSync(markFile(history)) || existsSync(join(project.commonDir, REF_PREFIX, "snapshots"));

/** Each ref is in the store before it leaves the project, so a move that is killed is finished by the next. */
export async function moveOldRefs({ project, history }: Location): Promise<void> {
  await keepInterruptedWork(project, history);
  if ((await listOldRefs(project)).size > 0) await withSnapshotLock(project, () => moveRefs(project));
  for (const folder of OLD_FOLDERS) removeEmptyFolders(join(project.commonDir, REF_PREFIX, folder));
  writeCache(markFile(history), true);
}

/** The part of a run's file, as version 0.1 saved it, that names trees. */
interface OldRun {
  work?: Record<string, { base?: { files?: string }; left?: string }>;
}

/** An interrupted run knows its work by trees that have no ref of their own, and that the project would now prune. */
async function keepInterruptedWork(project: Checkout, history: string): Promise<void> {
  const runs = join(history, "runs");
  const trees: Record<string, string> = {};
  for (const seat of ifPresent(() => readdirSync(runs)) ?? []) {
    const work = Object.values(readCache<OldRun>(join(runs, seat, "run.json"))?.work ?? {});
    for (const id of work.flatMap(({ base, left }) => (base?.files && left ? [base.files, left] : [])))
      if (await findTree(project, id)) trees[`interrupted/${id}`] = id;
  }
  await keepRefs(project, trees);
}

async function listOldRefs({ commonDir }: Checkout): Promise<Map<string, string>> {
  const patterns = OLD_FOLDERS.map((folder) => `${REF_PREFIX}${folder}`);
  const args = [`--git-dir=${commonDir}`, "for-each-ref", "--format=%(refname) %(objectname)", ...patterns];
  const listing = await git(args, { cwd: commonDir });
  return new Map([...listing.matchAll(/^(\S+) (\w+)$/gm)].map(([, ref = "", id = ""]) => [ref, id]));
}

async function moveRefs(project: Checkout): Promise<void> {
  // Another command may have moved them while this one waited for the lock.
  const old = await listOldRefs(project);
  const snapshots: { ref: string; id: string }[] = [];
  const trees: Record<string, string> = {};
  for (const [ref, id] of old) {
    try {
      if (parseRefName(ref)) snapshots.push({ ref, id: await importWholeTree(project, id, id) });
      else trees[ref.slice(REF_PREFIX.length)] = id;
    } catch (error) {
      // A tree that the project has lost part of must not block every command. Its ref stays where it is.
      if (await findTree(project, id)) throw error;
      old.delete(ref);
    }
  }
  await addSnapshotRefs(project, snapshots);
  await keepRefs(project, trees);
  const input = [...old].map(([ref, id]) => `delete ${ref} ${id}\n`).join("");
  const args = [`--git-dir=${project.commonDir}`, ...WITHOUT_HOOKS, "update-ref", "--stdin"];
  await git(args, { cwd: project.commonDir, input });
}
