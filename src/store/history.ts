import { accessSync, constants, existsSync } from "node:fs";
import { join } from "node:path";
import { looseHead } from "../project/repository.ts";
import { UserError } from "../system/errors.ts";
import { git, gitBytes, tryGit, WITHOUT_HOOKS } from "../system/git.ts";
import type { RunOptions } from "../system/process.ts";
import type { Location } from "./location.ts";

/** Both paths are explicit: with its gitfile missing, git would find the project's repository instead. */
export const historyArgs = ({ history, folder }: Location, args: string[]): string[] => [
  `--git-dir=${history}`,
  `--work-tree=${folder}`,
  ...WITHOUT_HOOKS,
  ...args,
];

/** Runs git on the state's history. */
export const historyGit = (location: Location, args: string[], options?: RunOptions): Promise<string> =>
  git(historyArgs(location, args), { cwd: location.folder, ...options });

export const historyGitSucceeds = async (location: Location, args: string[], options?: RunOptions): Promise<boolean> =>
  (await tryGit(historyArgs(location, args), { cwd: location.folder, stdio: "ignore", ...options })).code === 0;

export const isAncestor = async (location: Location, ancestor: string, commit: string): Promise<boolean> =>
  ancestor === commit || historyGitSucceeds(location, ["merge-base", "--is-ancestor", ancestor, commit]);

export const historyHead = async (location: Location): Promise<string> =>
  looseHead(location.history, location.history) ?? historyGit(location, ["rev-parse", "--verify", "HEAD"]);

/** The content of each object (an id, or `commit:path`), or undefined where there is none. One process reads all. */
export async function readObjects(location: Location, names: string[]): Promise<(Buffer | undefined)[]> {
  if (names.length === 0) return [];
  const input = names.map((name) => `${name}\n`).join("");
  const output = await gitBytes(historyArgs(location, ["cat-file", "--batch"]), { cwd: location.folder, input });
  let offset = 0;
  return names.map(() => {
    const start = output.indexOf(10, offset) + 1;
    const [, size] = output.toString("latin1", offset, start).match(/^[0-9a-f]{40} \w+ (\d+)\n$/) ?? [];
    offset = size === undefined ? start : start + Number(size) + 1;
    return size === undefined ? undefined : output.subarray(start, offset - 1);
  });
}

/** False inside a client's sandbox that mounts the git directory read-only. */
export function historyIsWritable({ history }: Location): boolean {
  try {
    accessSync(history, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export const isMerging = ({ history }: Location): boolean =>
  ["MERGE_HEAD", "rebase-merge", "rebase-apply"].some((name) => existsSync(join(history, name)));

export function refuseDuringMerge(location: Location): void {
  if (!isMerging(location)) return;
  throw new UserError(
    "state-merging",
    "A git merge or rebase is under way in .agentstate/.",
    "Finish it there, or abort it (`git -C .agentstate merge --abort`), then try again.",
  );
}
