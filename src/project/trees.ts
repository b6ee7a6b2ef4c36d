// Git commands that read both the project's objects and the private store's, and moves of changes between trees.
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { errorCode } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { git, gitBytes, tryGit, WITHOUT_HOOKS } from "../system/git.ts";
import { randomToken } from "../system/ids.ts";
import type { RunOptions, RunResult } from "../system/process.ts";
import { alsoReading, createPrivateStore, treeRepository } from "./private-store.ts";
import type { Checkout } from "./repository.ts";

/**
 * Makes git write its objects to the private store. Git calls this a quarantine, and refuses to move a ref during
 * one, so no branch of the project can come to depend on an object that the project lacks.
 */
export function privateEnvironment(project: Checkout): NodeJS.ProcessEnv {
  const objects = join(treeRepository(project), "objects");
  try {
    createPrivateStore(project);
  } catch (error) {
    // In a sandbox the whole git directory is read-only. Git can still read, and it reports any write itself.
    if (!["EROFS", "EACCES", "EPERM"].includes(String(errorCode(error)))) throw error;
  }
  if (!existsSync(objects)) return { GIT_QUARANTINE_PATH: objects };
  // Git has no use for the store as an alternate of itself, but Git LFS then looks there for content.
  return { ...alsoReading(treeRepository(project)), GIT_OBJECT_DIRECTORY: objects, GIT_QUARANTINE_PATH: objects };
}

const inPrivate = (project: Checkout, options: RunOptions): RunOptions => ({
  cwd: project.root,
  ...options,
  env: { ...privateEnvironment(project), ...options.env },
});

/**
 * Runs git in the checkout, without hooks. It reads the project's refs, and the objects of both the project and the
 * private store. New objects go to the store. It cannot move a ref: use `keepRefs`, or `gitInProject`.
 */
export const gitIn = (project: Checkout, args: string[], options: RunOptions = {}): Promise<string> =>
  git([...WITHOUT_HOOKS, ...args], inPrivate(project, options));

/** As `gitIn`, for a command that may fail or that prints bytes. */
export const tryGitIn = (project: Checkout, args: string[], options: RunOptions = {}): Promise<RunResult> =>
  tryGit([...WITHOUT_HOOKS, ...args], inPrivate(project, options));

/**
 * Runs git on the project's repository alone, without hooks. It is for what the project is meant to keep: commits,
 * branches, worktrees and their indexes. It sees a saved tree only after `copyIntoProject`.
 */
export const gitInProject = ({ root }: Checkout, args: string[], options: RunOptions = {}): Promise<string> =>
  git([...WITHOUT_HOOKS, ...args], { cwd: root, ...options });

/** As `gitInProject`, for a command that may fail or that prints bytes. */
export const tryGitInProject = ({ root }: Checkout, args: string[], options: RunOptions = {}): Promise<RunResult> =>
  tryGit([...WITHOUT_HOOKS, ...args], { cwd: root, ...options });

/** Gives the project the objects of a saved tree or commit, so that a real commit, branch or index can refer to it. */
export async function copyIntoProject(project: Checkout, treeOrCommit: string): Promise<void> {
  const head = await tryGitIn(project, ["rev-parse", "HEAD", "HEAD^{tree}"]);
  const alreadyThere = head.code === 0 ? head.stdout.toString().trim().split("\n") : [];
  const input = [treeOrCommit, ...alreadyThere.map((id) => `^${id}`), ""].join("\n");
  const pack = await gitBytes(["pack-objects", "--quiet", "--revs", "--stdout"], inPrivate(project, { input }));
  await gitInProject(project, ["unpack-objects", "-q"], { input: pack });
}

/** The tree that a commit or a tree's id names, or undefined unless the project and the store still have all of it. */
export async function findTree(project: Checkout, name: string): Promise<string | undefined> {
  const found = await tryGitIn(project, ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{tree}`]);
  if (found.code !== 0) return undefined;
  const tree = found.stdout.toString().trim();
  // A saved tree borrows the committed files, and those go if the project's history is rewritten and pruned.
  const args = [
    "rev-list",
    "--objects",
    "--quiet",
    "--missing=allow-promisor",
    "--ignore-missing",
    tree,
    "^HEAD^{tree}",
  ];
  return (await tryGitIn(project, args)).code === 0 ? tree : undefined;
}

/** Runs git commands against a throwaway copy of the index. */
export async function withIndexCopy<T>(
  { gitDir }: Checkout,
  action: (env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> {
  const index = join(gitDir, "index");
  const copy = join(gitDir, `agentstate-index-${Date.now()}-${randomToken(8)}`);
  // A hook that was killed leaves its copy behind.
  for (const name of readdirSync(gitDir)) {
    const made = Number(name.match(/^agentstate-index-(\d+)-/)?.[1]);
    if (made < Date.now() - 86_400_000) rmSync(join(gitDir, name), { force: true });
  }
  try {
    const stats = ifPresent(() => statSync(index));
    if (stats) {
      copyFileSync(index, copy);
      // Git rehashes the files that are as new as the index, and a fresh time would hide their edits.
      utimesSync(copy, stats.atime, stats.mtime);
    }
    return await action({ GIT_INDEX_FILE: copy });
  } finally {
    rmSync(copy, { force: true });
  }
}

/** Runs `gitIn` on any number of paths, each taken literally. */
export async function gitOnPaths(
  project: Checkout,
  args: string[],
  paths: string[],
  env?: NodeJS.ProcessEnv,
): Promise<void> {
  if (paths.length === 0) return;
  const command = ["--literal-pathspecs", ...args, "--pathspec-from-file=-", "--pathspec-file-nul"];
  await gitIn(project, command, { env, input: paths.join("\0") });
}

/** A commit's tree, or the empty tree before the first commit. */
export const treeOf = (project: Checkout, commit: string | undefined): Promise<string> =>
  commit ? gitIn(project, ["rev-parse", `${commit}^{tree}`]) : gitIn(project, ["mktree"], { input: "" });

export interface Version {
  /** 000000 where the path is absent. */
  mode: string;
  id: string;
}

export const ABSENT_MODE = "000000";
export const SUBMODULE_MODE = "160000";

export const isSameVersion = (a: Version | undefined, b: Version | undefined): boolean =>
  a?.id === b?.id && a?.mode === b?.mode;

/** Reads the output of `git ls-tree -r -z`. */
export function parseTreeListing(output: string): Map<string, Version> {
  const entries = [...output.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)];
  return new Map(entries.map(([, mode = "", id = "", path = ""]) => [path, { mode, id }]));
}

/** Every file of a tree, by its path. */
export const listTree = async (project: Checkout, tree: string): Promise<Map<string, Version>> =>
  parseTreeListing(await gitIn(project, ["ls-tree", "-r", "-z", "--full-tree", tree]));

export type Changes = Map<string, { before: Version; after: Version }>;

/** Reads the output of `git diff-tree -r -z --no-renames`. */
export const changesIn = (output: string): Changes =>
  new Map(
    [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g)].map(
      ([, oldMode = "", mode = "", oldId = "", id = "", path = ""]) => [
        path,
        { before: { mode: oldMode, id: oldId }, after: { mode, id } },
      ],
    ),
  );

export const changesBetween = async (project: Checkout, from: string, to: string): Promise<Changes> =>
  changesIn(from === to ? "" : await gitIn(project, ["diff-tree", "-r", "-z", "--no-renames", from, to]));

export interface Carry {
  from: string;
  to: string;
  onto: string;
  /** Limits the change to these paths. */
  only?: string[];
  /** Writes conflicts into the files. Otherwise a file in conflict stays as `onto` has it. */
  markers?: boolean;
}

/** The tree `onto`, with the change between `from` and `to` made in it. `git merge-tree` would need git 2.40. */
export async function carry(
  project: Checkout,
  { from, to, onto, only, markers }: Carry,
): Promise<{ tree: string; conflicts: string[] }> {
  if (from === to) return { tree: onto, conflicts: [] };
  if (from === onto && !only) return { tree: to, conflicts: [] };
  // Only the changed part of `from` is read, since the project may have pruned the rest of a tree that was kept.
  const [changes, present] = await Promise.all([changesBetween(project, from, to), listTree(project, onto)]);
  const wanted = only && new Set(only);
  const entries: string[] = [];
  const conflicts: string[] = [];
  for (const [path, { before, after }] of changes) {
    const other = present.get(path) ?? { mode: ABSENT_MODE, id: "0".repeat(after.id.length) };
    if (wanted?.has(path) === false || isSameVersion(other, after)) continue;
    const { version, clean } = isSameVersion(other, before)
      ? { version: after, clean: true }
      : await mergeFile(project, other, before, after);
    if (!clean) conflicts.push(path);
    if (clean || markers) entries.push(`${version.mode} ${version.id}\t${path}\0`);
  }
  if (entries.length === 0) return { tree: onto, conflicts };
  const tree = await withIndexOf(project, onto, async (env) => {
    await gitIn(project, ["update-index", "--replace", "-z", "--index-info"], { env, input: entries.join("") });
    return gitIn(project, ["write-tree"], { env });
  });
  return { tree, conflicts };
}

/** Runs git commands with an index that holds `tree`. */
export const withIndexOf = <T>(
  project: Checkout,
  tree: string,
  action: (env: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> =>
  withIndexCopy(project, async (env) => {
    await gitIn(project, ["read-tree", "--reset", tree], { env });
    return action(env);
  });

const isFile = ({ mode }: Version): boolean => mode.startsWith("100");

/** What has no lines to merge (a removal, a link, a binary file) is a conflict, and `theirs` stands for it. */
async function mergeFile(
  project: Checkout,
  ours: Version,
  base: Version,
  theirs: Version,
): Promise<{ version: Version; clean: boolean }> {
  if (!isFile(ours) || !isFile(theirs)) return { version: theirs, clean: false };
  const cwd = mkdtempSync(join(tmpdir(), "agentstate-merge-"));
  try {
    for (const [name, version] of Object.entries({ landed: ours, base, yours: theirs })) {
      const content = isFile(version) ? await gitBytes(["cat-file", "blob", version.id], inPrivate(project, {})) : "";
      writeFileSync(join(cwd, name), content);
    }
    // The exit code counts the conflicts, up to 127.
    const { code, stdout } = await tryGit(["merge-file", "-p", "landed", "base", "yours"], { cwd });
    if (code > 127) return { version: theirs, clean: false };
    const id = await gitIn(project, ["hash-object", "-w", "--stdin"], { input: stdout });
    return { version: { id, mode: theirs.mode === base.mode ? ours.mode : theirs.mode }, clean: code === 0 };
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}

/** Takes the files from one tree to another, touching only those that differ. */
export async function changeFiles(project: Checkout, from: string, to: string): Promise<string[]> {
  const paths = [...(await changesBetween(project, from, to)).keys()];
  if (paths.length > 0)
    await withIndexOf(project, from, (env) => gitOnPaths(project, ["restore", `--source=${to}`], paths, env));
  return paths;
}
