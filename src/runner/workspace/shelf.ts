// Unverified work leaves the files when its task is set aside, so that no other task builds on it, and comes back with it.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { dropRefs, REF_PREFIX, storeGitArguments } from "../../project/kept-refs.ts";
import type { Checkout } from "../../project/repository.ts";
import { keepSnapshot } from "../../project/snapshot.ts";
import { carry, changeFiles } from "../../project/trees.ts";
import { snapshotOf } from "../../records/snapshot.ts";
import type { State } from "../../records/state.ts";
import { taskGraph } from "../../records/task-graph.ts";
import type { Location } from "../../store/location.ts";
import { ifPresent, readCache, replaceFile } from "../../system/files.ts";
import { checksum } from "../../system/ids.ts";
import { shellQuote } from "../../system/text.ts";
import type { Baseline } from "./baseline.ts";

/** Every run on this machine shares the shelf. Refs hold the trees, and a small file says what they are. */
interface Shelved {
  task: string;
  from: string;
  to: string;
  /** When the task was marked done, if it was. */
  done?: string;
}

/** A hand-made id may hold what a ref cannot. */
const nameOf = (task: string): string => (/^[\w-]+$/.test(task) ? task : checksum(task));
const folderOf = ({ history }: Location): string => join(history, "shelf");
const fileOf = (location: Location, task: string): string => join(folderOf(location), nameOf(task));
const refsOf = (task: string): string[] => ["from", "to"].map((end) => `shelf/${nameOf(task)}/${end}`);

export const showShelfCommand = (project: Checkout, task: string): string =>
  [...storeGitArguments(project).map(shellQuote), "diff", ...refsOf(task).map((name) => REF_PREFIX + name)].join(" ");

export const readShelf = (location: Location): Map<string, Shelved> =>
  new Map(
    (ifPresent(() => readdirSync(folderOf(location))) ?? [])
      .flatMap((name) => readCache<Shelved>(join(folderOf(location), name)) ?? [])
      .map((shelved) => [shelved.task, shelved]),
  );

export async function shelve(state: State, base: Baseline, task: string): Promise<void> {
  const { tree } = await snapshotOf(state, undefined, [...base.ignored, ...base.untouchable]);
  if (tree === base.files) return;
  await keepSnapshot(state.project, `shelf/${nameOf(task)}/from`, base.files);
  await keepSnapshot(state.project, `shelf/${nameOf(task)}/to`, tree);
  const { stored, changed = "" } = taskGraph(state).get(task) ?? {};
  const shelved: Shelved = { task, from: base.files, to: tree, done: stored === "done" ? changed : undefined };
  replaceFile(fileOf(state, task), JSON.stringify(shelved), { durable: true, stagingFolder: state.history });
  await changeFiles(state.project, tree, base.files);
}

/** Puts shelved work back, and returns the files that have changed too much since to take it. */
export async function unshelve(state: State, base: Baseline, task: string): Promise<string[]> {
  const shelved = readShelf(state).get(task);
  if (!shelved) return [];
  const { tree, conflicts } = await carry(state.project, { ...shelved, onto: base.files });
  await changeFiles(state.project, base.files, tree);
  return conflicts;
}

export async function clearShelf(state: State, task: string): Promise<void> {
  if (!readShelf(state).has(task)) return;
  rmSync(fileOf(state, task));
  await dropRefs(state.project, refsOf(task));
}
