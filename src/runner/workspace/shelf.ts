// Unverified work leaves the files when its task is set aside, so that no other task builds on it, and comes back with it.
import { resolveRevision } from "../../project/repository.ts";
import { keepSnapshot } from "../../project/snapshot.ts";
import { snapshotOf } from "../../records/snapshot.ts";
import type { State } from "../../records/state.ts";
import { checksum } from "../../system/ids.ts";
import type { Baseline } from "./baseline.ts";
import { carry, changeFiles, gitIn } from "./trees.ts";

/** A hand-made id may hold what a ref cannot. */
const shelfName = (task: string): string => `shelf/${/^[\w-]+$/.test(task) ? task : checksum(task)}`;

const refsOf = (task: string): [string, string] => [
  `refs/agentstate/${shelfName(task)}/from`,
  `refs/agentstate/${shelfName(task)}/to`,
];

export const showShelfCommand = (task: string): string => `git diff ${refsOf(task).join(" ")}`;

/** Returns whether there was any work. */
export async function shelve(state: State, base: Baseline, task: string): Promise<boolean> {
  const { tree } = await snapshotOf(state);
  if (tree === base.files) return false;
  await keepSnapshot(state.project, `${shelfName(task)}/from`, base.files);
  await keepSnapshot(state.project, `${shelfName(task)}/to`, tree);
  await changeFiles(state.project, tree, base.files);
  return true;
}

/** Puts shelved work back, and returns the files that have changed too much since to take it. */
export async function unshelve({ project }: State, base: Baseline, task: string): Promise<string[]> {
  const [from, to] = refsOf(task);
  if (!(await resolveRevision(project.root, to))) return [];
  const { tree, conflicts } = await carry(project, { from, to, onto: base.files });
  await changeFiles(project, base.files, tree);
  return conflicts;
}

export async function clearShelf({ project }: State, task: string): Promise<void> {
  const input = refsOf(task)
    .map((ref) => `delete ${ref}\n`)
    .join("");
  await gitIn(project, ["update-ref", "--stdin"], { input });
}
