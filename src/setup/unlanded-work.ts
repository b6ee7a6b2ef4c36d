// Finds the work that exists only in the private store, which `uninstall --purge` would delete.
import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type FileSnapshot, readSnapshot } from "../project/file-snapshots/format.ts";
import { listSnapshotRefs, newestOfEach } from "../project/file-snapshots/refs.ts";
import { listRefs, REF_PREFIX, storeGitArguments } from "../project/kept-refs.ts";
import { storeFolder } from "../project/private-store.ts";
import { type Checkout, OWN_COMMON_DIR, projectHead } from "../project/repository.ts";
import { uncommitted } from "../project/snapshot.ts";
import { changesBetween, findTree, gitInProject, treeOf } from "../project/trees.ts";
import { WAITING_BRANCHES } from "../records/run.ts";
import { ifPresent, readIfPresent } from "../system/files.ts";
import { clip, oneLine, shellQuote } from "../system/text.ts";

/** A sentence for each piece, with the way to look at it. */
export async function findUnlandedWork(project: Checkout): Promise<string[]> {
  return [...(await findRunnersWork(project)), ...(await findSnapshotWork(project))];
}

/** The runner's branches and worktrees. They hold work that has not landed, and a purge leaves them alone. */
export async function findWorkThatStays(project: Checkout): Promise<string[]> {
  const args = ["for-each-ref", "--format=%(refname:lstrip=2)", `refs/heads/${WAITING_BRANCHES}`];
  const branches = (await gitInProject(project, args)).split("\n").filter(Boolean);
  const work = branches.map((branch) => `the branch ${branch}`);
  const worktrees = join(project.commonDir, "worktrees");
  for (const name of ifPresent(() => readdirSync(worktrees)) ?? []) {
    const gitDir = join(worktrees, name);
    const dotGit = readIfPresent(join(gitDir, "gitdir"))?.trim();
    if (dotGit && existsSync(join(gitDir, OWN_COMMON_DIR)))
      work.push(`the worktree ${dirname(resolve(gitDir, dotGit))}`);
  }
  return work;
}

async function findRunnersWork(project: Checkout): Promise<string[]> {
  const git = storeGitArguments(project).map(shellQuote).join(" ");
  const work: string[] = [];
  for (const name of (await listRefs(project)).keys()) {
    const task = name.match(/^shelf\/(.+)\/to$/)?.[1];
    const shelf = `${REF_PREFIX}shelf/${task}`;
    if (task) work.push(`The shelved work of the task ${task}: ${git} diff ${shelf}/from ${shelf}/to`);
    if (name.startsWith("runs/"))
      work.push(`Files that a run set aside: agentstate restore ${REF_PREFIX}${name} --dry-run`);
  }
  const plainFiles = join(storeFolder(project), "shelf");
  for (const task of ifPresent(() => readdirSync(plainFiles)) ?? [])
    work.push(`Shelved files of the task ${task}: ${join(plainFiles, task)}`);
  return work;
}

/** Only the newest of each seat, and of the ways back, is looked at. The older ones are earlier versions. */
async function findSnapshotWork(project: Checkout): Promise<string[]> {
  const work: string[] = [];
  for (const { ref, id } of newestOfEach(await listSnapshotRefs(project))) {
    const snapshot = await readSnapshot(project, id);
    const paths = snapshot ? await findVanishedEdits(project, snapshot) : [];
    if (paths.length > 0)
      work.push(`Uncommitted work on ${clip(oneLine(paths.join(", ")), 120)}: agentstate snapshot show ${ref}`);
  }
  return work;
}

/** The snapshot's files that are not edited in this checkout now, and that no commit has changed since. */
async function findVanishedEdits(project: Checkout, { base, files }: FileSnapshot): Promise<string[]> {
  const then = base ? await findTree(project, base) : await treeOf(project, undefined);
  const now = await treeOf(project, await projectHead(project));
  const committed = await changesBetween(project, then ?? now, now);
  const edited = new Set((await uncommitted(project)).map(({ path }) => path));
  return [...files.keys()].filter((path) => !committed.has(path) && !edited.has(path));
}
