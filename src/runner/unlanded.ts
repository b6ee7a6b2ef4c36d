// Names the runner's work that is on none of the person's branches, for `uninstall --purge`.
import { gitInProject } from "../project/trees.ts";
import { lastRuns } from "../records/run.ts";
import type { Location } from "../store/location.ts";
import type { SavedRun } from "./context.ts";
import { checkoutAt } from "./workspace/git-state.ts";
import { describeShelved, readShelf } from "./workspace/shelf.ts";
import { WAITING_BRANCHES } from "./workspace/worktree.ts";

export interface UnlandedWork {
  /** Sentences about work that only the private store holds, and that is lost with it. */
  shelved: string[];
  /** Sentences about work in a branch or a worktree, which a purge leaves alone. */
  staying: string[];
}

export async function findUnlandedWork(location: Location): Promise<UnlandedWork> {
  const { project } = location;
  const shelved = [...readShelf(location).keys()].map(
    (task) => `The task ${task} has not landed. ${describeShelved(project, task)}`,
  );
  const format = "--format=%(refname:lstrip=2)";
  const branches = await gitInProject(project, ["for-each-ref", format, `refs/heads/${WAITING_BRANCHES}`]);
  const folders = lastRuns<SavedRun>(location).flatMap(({ workers }) => workers.map(({ folder }) => folder));
  const worktrees = [...new Set(folders)].filter((folder) => folder !== project.root && checkoutAt(folder)?.worktree);
  const staying = [
    ...branches
      .split("\n")
      .filter(Boolean)
      .map((branch) => `Work waits on the branch ${branch}.`),
    ...worktrees.map((folder) => `The worktree ${folder} may hold work that has not landed.`),
  ];
  return { shelved, staying };
}
