// Unverified work leaves the worktree when its task is set aside, so that no other task builds on it, and comes back with it.
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { dropRefs, REF_PREFIX, storeGitArguments } from "../../project/kept-refs.ts";
import { storeFolder } from "../../project/private-store.ts";
import type { Checkout } from "../../project/repository.ts";
import { keepSnapshot } from "../../project/snapshot.ts";
import { carry, changeFiles, gitInProject, treeOf, tryGitInProject } from "../../project/trees.ts";
import type { State } from "../../records/state.ts";
import { taskGraph } from "../../records/task-graph.ts";
import type { Location } from "../../store/location.ts";
import { ifPresent, readCache, replaceFile } from "../../system/files.ts";
import { checksum } from "../../system/ids.ts";
import { shellQuote } from "../../system/text.ts";
import { abandonOperation, type Draft, resetToDraft, snapshotDraft } from "./fold.ts";
import { isWithin, readLentPaths } from "./supplies.ts";
import { REGENERATED } from "./worktree.ts";

/** Every run on this machine shares the shelf. Refs in the private store hold the trees, and a small file names them. */
interface Shelved {
  task: string;
  from: string;
  to: string;
  merged?: string[];
  message?: string;
  /** When the task was marked done, if it was. */
  done?: string;
}

/** A hand-made id may hold what a ref cannot. */
const nameOf = (task: string): string => (/^[\w-]+$/.test(task) ? task : checksum(task));
const folderOf = ({ history }: Location): string => join(history, "shelf");
const fileOf = (location: Location, task: string): string => join(folderOf(location), nameOf(task));
const refsOf = (task: string): string[] => ["from", "to"].map((end) => `shelf/${nameOf(task)}/${end}`);

/** Holds, as plain files, what no tree may or can: nested repositories, and files with secrets. */
const looseFolderOf = (project: Checkout, task: string): string => join(storeFolder(project), "shelf", nameOf(task));

/** Tells the person how to see a task's shelved work. */
export function describeShelved(project: Checkout, task: string): string {
  const refs = refsOf(task).map((name) => REF_PREFIX + name);
  const command = [...storeGitArguments(project).map(shellQuote), "diff", ...refs].join(" ");
  const loose = looseFolderOf(project, task);
  return `Its work is kept${existsSync(loose) ? `, with further files in ${loose}` : ""}: ${command}`;
}

export const readShelf = (location: Location): Map<string, Shelved> =>
  new Map(
    (ifPresent(() => readdirSync(folderOf(location))) ?? [])
      .flatMap((name) => readCache<Shelved>(join(folderOf(location), name)) ?? [])
      .map((shelved) => [shelved.task, shelved]),
  );

export async function putOnShelf(state: State, entry: Omit<Shelved, "done">): Promise<void> {
  const { task, from, to } = entry;
  await keepSnapshot(state.project, `shelf/${nameOf(task)}/from`, from);
  await keepSnapshot(state.project, `shelf/${nameOf(task)}/to`, to);
  const { stored, changed = "" } = taskGraph(state).get(task) ?? {};
  const shelved: Shelved = { ...entry, done: stored === "done" ? changed : undefined };
  replaceFile(fileOf(state, task), JSON.stringify(shelved), { durable: true, stagingFolder: state.history });
}

/** Saves the draft on the shelf. It stays in the files until `emptyWorktree`. */
export async function shelveDraft(state: State, draft: Draft): Promise<void> {
  await abandonOperation(state, draft);
  const { task, merged, message } = draft;
  const [{ tree, skipped }, from] = await Promise.all([snapshotDraft(state, draft), treeOf(state.project, draft.base)]);
  const lent = readLentPaths(state.project);
  const isEmpty = tree === from && merged.length === 0 && skipped.every(({ path }) => isWithin(lent, path));
  if (!isEmpty) await putOnShelf(state, { task, from, to: tree, merged, message });
}

/** Moves files and folders out of the worktree, to the task's place on the shelf. */
function moveToShelf(worktree: Checkout, draft: Draft, paths: string[]): void {
  const staying = [...readLentPaths(worktree), ...draft.ignored];
  for (const path of paths) {
    const file = join(worktree.root, path);
    if (isWithin(staying, path) || !ifPresent(() => lstatSync(file))) continue;
    if (!REGENERATED.test(path)) {
      const copy = join(looseFolderOf(worktree, draft.task), path);
      rmSync(copy, { recursive: true, force: true });
      mkdirSync(dirname(copy), { recursive: true });
      cpSync(file, copy, { recursive: true, verbatimSymlinks: true });
    }
    rmSync(file, { recursive: true, force: true });
  }
}

/** Takes the worktree back to the draft's base, once the shelf has the draft. What the shelf's tree lacks is moved there. */
export async function emptyWorktree(state: State, draft: Draft): Promise<void> {
  const { project } = state;
  const { tree, skipped } = await snapshotDraft(state, draft);
  moveToShelf(
    project,
    draft,
    skipped.map(({ path }) => path),
  );
  await changeFiles(project, tree, await treeOf(project, draft.base));
  draft.merged = [];
  draft.untracked = [];
  await resetToDraft(state, draft);
  await gitInProject(project, ["reset", "--quiet", "--hard", "--no-recurse-submodules"]);
  // The task's own .gitignore hid these. A submodule that has only moved is no untracked path, and stays.
  const uncovered = await gitInProject(project, ["ls-files", "-z", "--others", "--exclude-standard"]);
  moveToShelf(project, draft, uncovered.split("\0").filter(Boolean));
}

/** Puts shelved work into a worktree that is at the draft's base. Returns the files that got conflict markers. */
export async function unshelveDraft(state: State, draft: Draft): Promise<string[]> {
  const { project } = state;
  const shelved = readShelf(state).get(draft.task);
  if (!shelved) return [];
  const onto = await treeOf(project, draft.base);
  const { tree, conflicts } = await carry(project, { from: shelved.from, to: shelved.to, onto, markers: true });
  await changeFiles(project, onto, tree);
  const loose = looseFolderOf(project, draft.task);
  if (existsSync(loose)) cpSync(loose, project.root, { recursive: true, verbatimSymlinks: true });
  draft.message = shelved.message;
  for (const commit of shelved.merged ?? []) {
    // Git answers 0 for a commit that the base has by now, and 128 for one that the person has deleted.
    const { code } = await tryGitInProject(project, ["merge-base", "--is-ancestor", commit, draft.base]);
    if (code === 1) draft.merged.push(commit);
  }
  if (draft.merged.length > 0) await resetToDraft(state, draft);
  return conflicts;
}

/** Forgets the plain files of a task's shelved work, once they are back in a worktree. */
export function clearLooseFiles(project: Checkout, task: string): void {
  rmSync(looseFolderOf(project, task), { recursive: true, force: true });
}

export async function clearShelf(state: State, task: string): Promise<void> {
  if (!readShelf(state).has(task)) return;
  rmSync(fileOf(state, task));
  await dropRefs(state.project, refsOf(task));
}
