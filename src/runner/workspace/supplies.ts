// What a worktree needs besides the committed files: the clients' files, `check-files`, submodules and an environment.
import { copyFileSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { checkoutEnvironment, lendFiles } from "../../grading/checkout/environment.ts";
import { readRules } from "../../grading/rules.ts";
import type { Checkout } from "../../project/repository.ts";
import { ignoredPaths } from "../../project/snapshot.ts";
import { gitInProject, tryGitInProject } from "../../project/trees.ts";
import { readText } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { setUpWorktrees } from "../../setup/installation.ts";
import { INIT_SCRIPT } from "../../setup/project-commands.ts";
import type { Location } from "../../store/location.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent, readCache, replaceFile } from "../../system/files.ts";
import { gist } from "../../system/gist.ts";
import { listSubmodules } from "./submodules.ts";
import { copyVenvs } from "./venv.ts";

/** The paths in a worktree that are no worker's work, and that the runner can provide again. */
interface Supplies {
  /** The ignored paths that set up the clients. */
  clients?: string[];
  /** What was copied from the person's checkout. */
  lent: string[];
  /** The ignored paths that init.sh made. */
  generated: string[];
}

const suppliesFile = ({ gitDir }: Checkout): string => join(gitDir, "agentstate-supplies.json");

const readSupplies = (worktree: Checkout): Supplies =>
  readCache<Supplies>(suppliesFile(worktree)) ?? { lent: [], generated: [] };

const saveSupplies = (worktree: Checkout, supplies: Supplies): void =>
  replaceFile(suppliesFile(worktree), JSON.stringify(supplies));

const withoutSlash = (path: string): string => path.replace(/\/$/, "");

export const isWithin = (paths: string[], path: string): boolean =>
  paths.some((folder) => `${withoutSlash(path)}/`.startsWith(`${withoutSlash(folder)}/`));

export const listIgnored = async (worktree: Checkout): Promise<string[]> =>
  (await ignoredPaths(worktree)).map(withoutSlash);

/** The person's own files, which must never be committed or shelved, whether or not git ignores them. */
export const readLentPaths = (worktree: Checkout): string[] => readSupplies(worktree).lent;

export const readSuppliedPaths = (worktree: Checkout): string[] => Object.values(readSupplies(worktree)).flat();

async function recordIgnored<T>(worktree: Checkout, kind: keyof Supplies, action: () => Promise<T>): Promise<T> {
  const before = await listIgnored(worktree);
  const result = await action();
  const after = await listIgnored(worktree);
  const supplies = readSupplies(worktree);
  const known = supplies[kind] ?? [];
  supplies[kind] = after.filter((path) => known.includes(path) || !before.includes(path));
  saveSupplies(worktree, supplies);
  return result;
}

/** Runs set-up commands, and notes the ignored paths that they make. */
export const recordGenerated = <T>(worktree: Checkout, action: () => Promise<T>): Promise<T> =>
  recordIgnored(worktree, "generated", action);

/** Whether something that init.sh made has been deleted, as `git clean -x` does. */
export const lacksGenerated = (worktree: Checkout): boolean =>
  readSupplies(worktree).generated.some((path) => !existsSync(join(worktree.root, path)));

/** The person's version of a client's file may also hold their own hooks and denials, which bind a worker too. */
function copyOver(home: Checkout, worktree: Checkout, path: string): void {
  const [original, copy] = [join(home.root, path), join(worktree.root, path)];
  if (!existsSync(original)) return;
  if (statSync(copy).isFile()) copyFileSync(original, copy);
  else for (const name of readdirSync(copy)) copyOver(home, worktree, join(path, name));
}

/** Whether the person's checkout has the same file, or every file of the same folder. */
export function hasOriginal(home: Checkout, worktree: Checkout, path: string): boolean {
  const [original, copy] = [join(home.root, path), join(worktree.root, path)];
  const [theirs, ours] = [original, copy].map((file) => ifPresent(() => lstatSync(file)));
  if (theirs?.isDirectory() && ours?.isDirectory())
    return readdirSync(copy).every((name) => hasOriginal(home, worktree, join(path, name)));
  if (!theirs?.isFile() || !ours?.isFile() || theirs.size !== ours.size) return false;
  return readFileSync(original).equals(readFileSync(copy));
}

/** Removes what an earlier run copied from the person's checkout, so that `supplyFiles` copies it as it now is. */
export async function dropLentFiles(worktree: Checkout): Promise<void> {
  for (const path of readLentPaths(worktree)) {
    const isTracked = await gitInProject(worktree, ["--literal-pathspecs", "ls-files", "--", path]);
    if (!isTracked) rmSync(join(worktree.root, withoutSlash(path)), { recursive: true, force: true });
  }
}

/** Provides the clients' files and `check-files`, or whichever of them a worker has deleted. */
export async function supplyFiles(home: Location, state: State): Promise<void> {
  const { project: worktree } = state;
  const { clients } = readSupplies(worktree);
  if (!clients?.every((path) => existsSync(join(worktree.root, path)))) {
    await recordIgnored(worktree, "clients", () => setUpWorktrees(home));
    for (const path of readSupplies(worktree).clients ?? []) copyOver(home.project, worktree, path);
  }
  const rules = readRules(state);
  const missing = rules.checkFiles.filter(
    (path) => existsSync(join(home.project.root, path)) && !existsSync(join(worktree.root, path)),
  );
  lendFiles(home.project.root, worktree.root, missing);
  const scriptInstalls = /\b(?:pip3?|uv|poetry|pdm) (?:install|sync)|-m venv/.test(readText(state, INIT_SCRIPT) ?? "");
  const canInstall = scriptInstalls || rules.install(worktree.root).length > 0;
  const borrowed = canInstall ? [] : copyVenvs(home.project, worktree);
  if (missing.length + borrowed.length === 0) return;
  const supplies = readSupplies(worktree);
  saveSupplies(worktree, { ...supplies, lent: [...new Set([...supplies.lent, ...missing, ...borrowed])] });
}

/**
 * Checks out the submodules that the person has, from their clones, so that nothing is fetched from elsewhere. With
 * `only`, it takes just those among these paths.
 */
export async function supplySubmodules(home: Checkout, worktree: Checkout, only?: string[]): Promise<void> {
  for (const { name, path, original } of await listSubmodules(home, worktree)) {
    if (!original || only?.includes(path) === false) continue;
    const fromClone = ["-c", "protocol.file.allow=always", "-c", `submodule.${name}.url=${original.root}`];
    const update = ["submodule", "--quiet", "update", "--init", "--checkout", "--", path];
    const { code, stderr } = await tryGitInProject(worktree, [...fromClone, ...update]);
    if (code !== 0)
      throw new UserError(
        "no-submodule",
        `The submodule ${path} cannot be checked out in ${worktree.root}: ${gist(stderr, 400)}`,
        "Run `git submodule update --recursive` in your checkout, then run again.",
      );
    await supplySubmodules(original, { ...worktree, root: join(worktree.root, path) });
  }
}

/** Points search paths, and Python's editable installs, at the worktree where they pointed at the person's checkout. */
export function worktreeEnvironment(home: Checkout, worktree: Checkout): NodeJS.ProcessEnv {
  const { CI, AGENTSTATE, ...moved } = checkoutEnvironment([home.root], worktree.root, worktree.gitDir);
  // A tool that is installed only in the person's checkout, such as their client, is still found.
  const searched = [moved.PATH, process.env.PATH].flatMap((path) => path?.split(delimiter) ?? []);
  return { ...moved, PATH: [...new Set(searched)].join(delimiter) };
}
