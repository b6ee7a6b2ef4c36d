// Moves changes between git trees without touching the index or a branch. `git merge-tree` would need git 2.40.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { git, gitBytes, nulSeparated, tryGit, WITHOUT_HOOKS } from "../system/git.ts";
import type { RunOptions, RunResult } from "../system/process.ts";
import type { Checkout } from "./repository.ts";
import { withIndexCopy } from "./snapshot.ts";

export const gitIn = ({ root }: Checkout, args: string[], options: RunOptions = {}): Promise<string> =>
  git([...WITHOUT_HOOKS, ...args], { cwd: root, ...options });

/** As `gitIn`, for a command that may fail or that prints bytes. */
export const tryGitIn = ({ root }: Checkout, args: string[], options: RunOptions = {}): Promise<RunResult> =>
  tryGit([...WITHOUT_HOOKS, ...args], { cwd: root, ...options });

/** Runs a git command on any number of paths, each taken literally. */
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

interface Version {
  /** 000000 where the path is absent. */
  mode: string;
  id: string;
}

type Changes = Map<string, { before: Version; after: Version }>;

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

/** The tree `onto`, with the change between `from` and `to` made in it. */
export async function carry(
  project: Checkout,
  { from, to, onto, only, markers }: Carry,
): Promise<{ tree: string; conflicts: string[] }> {
  if (from === to) return { tree: onto, conflicts: [] };
  if (from === onto && !only) return { tree: to, conflicts: [] };
  const [changes, others] = await Promise.all([changesBetween(project, from, to), changesBetween(project, from, onto)]);
  const wanted = only && new Set(only);
  const entries: string[] = [];
  const conflicts: string[] = [];
  for (const [path, { before, after }] of changes) {
    const other = others.get(path)?.after;
    if (wanted?.has(path) === false || (other?.id === after.id && other.mode === after.mode)) continue;
    const { version, clean } = other ? await mergeFile(project, other, before, after) : { version: after, clean: true };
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
      const content = isFile(version) ? await gitBytes(["cat-file", "blob", version.id], { cwd: project.root }) : "";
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

/** Makes the index hold `tree`, touching only the entries that differ. */
export async function changeIndex(project: Checkout, tree: string): Promise<void> {
  const args = ["diff-index", "--cached", "--name-only", "-z", "--ita-invisible-in-index", tree];
  await gitOnPaths(project, ["reset", "-q", tree], nulSeparated(await gitIn(project, args)));
}
