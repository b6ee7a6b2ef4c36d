// Where agentstate's line goes so that git runs it beside the person's own hooks.
import { lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hookCommand, type Placement } from "../../agents/install.ts";
import type { Location } from "../../store/location.ts";
import { ifPresent, readIfPresent } from "../../system/files.ts";
import { askGit, git } from "../../system/git.ts";
import { isInside } from "../placing/plan.ts";
import { isWrapper } from "../placing/wrapper.ts";
import { placeBesideLfs } from "./lfs.ts";

/** The features that need a hook of their own. Commits are always linked to their sessions and tasks. */
export interface GitHookNeeds {
  /** A new worktree must be given some client's files. */
  setsUpWorktrees: boolean;
  syncsOnPush: boolean;
}

const eventsFor = ({ setsUpWorktrees, syncsOnPush }: GitHookNeeds): string[] => [
  ...["post-commit", "post-merge", "post-rewrite", "post-applypatch"],
  ...(setsUpWorktrees ? ["post-checkout"] : []),
  ...(syncsOnPush ? ["pre-push"] : []),
];

/** Safe under `set -eu`, silent, and inert once agentstate is gone. */
export const gitHookLine = (event: string, args = '"$@"'): string =>
  `(${hookCommand("git", `${event} ${args}`)}) </dev/null >/dev/null 2>&1 || :`;

interface GitHookPlan {
  /** With absolute paths. */
  files: Placement[];
  warnings: string[];
}

/** From 2.54, git runs hooks from its config as well, whoever manages the hooks folder. */
async function hasConfigHooks(): Promise<boolean> {
  const [major = 0, minor = 0] = (await git(["--version"])).match(/\d+/g)?.map(Number) ?? [];
  return major > 2 || (major === 2 && minor >= 54);
}

/** Git adds the hook's arguments to the end of the command. */
const inConfig = ({ project }: Location, event: string): Placement => ({
  path: join(project.commonDir, "config"),
  format: "text",
  lines: `[hook "agentstate-${event}"]\n\tevent = ${event}\n\tcommand = ${JSON.stringify(`agentstate_hook() { ${gitHookLine(event)}; }; agentstate_hook`)}`,
});

/** Lefthook rewrites its scripts, and keeps a file for each person's own commands. A string is why that cannot be used. */
function inLefthook(root: string, event: string): Placement | string {
  const names = readdirSync(root);
  const dot = names.some((name) => name.startsWith(".lefthook.")) ? "." : "";
  const path = join(root, names.find((name) => /^\.?lefthook-local\./.test(name)) ?? `${dot}lefthook-local.yml`);
  const lines = `${event}:\n  commands:\n    agentstate:\n      run: ${JSON.stringify(gitHookLine(event, "{1}"))}`;
  const text = (readIfPresent(path) ?? "").replaceAll("\r", "");
  // An earlier version's command is about to be replaced.
  const others = text.replace(/^[\w-]+:\n {2}commands:\n {4}agentstate:\n {6}run: .*$(?!\n )/gm, "");
  if (/\.ya?ml$/.test(path) && (!others.includes(`${event}:`) || text.includes(lines)))
    return { path, format: "text", lines };
  return `${basename(path)} has no room for a ${event} command`;
}

function inFolder({ project }: Location, root: string, folder: string, event: string): Placement | string {
  const lines = `${gitHookLine(event)} # agentstate`;
  // husky regenerates its own folder, and runs the scripts above it with `sh`.
  if (basename(folder) === "_" && basename(dirname(folder)) === ".husky")
    return { path: join(dirname(folder), event), format: "script", lines };
  let path = join(folder, event);
  if (readIfPresent(path)?.includes("call_lefthook")) return inLefthook(root, event);
  if (readIfPresent(path)?.includes("pre-commit.com")) path += ".legacy";
  const [stats, text] = [ifPresent(() => lstatSync(path)), readIfPresent(path) ?? ""];
  if (isWrapper(text)) return { path, format: "wrapper", lines };
  const besideLfs = stats?.isSymbolicLink() ? undefined : placeBesideLfs(root, path, gitHookLine(event));
  if (besideLfs) return besideLfs;
  const isRunnable = process.platform === "win32" || Boolean(stats && stats.mode & 0o100);
  const isShell = /^#!.*\b(ba|da|k|z)?sh\b/.test(text) || !/^#!|\0/.test(text);
  if (!stats || (stats.isFile() && isRunnable && isShell)) return { path, format: "script", lines };
  return isInside(project.commonDir, path) ? { path, format: "wrapper", lines } : `${path} is not a plain shell script`;
}

const cannotHook = (reason: string): string =>
  `Commits will not all be linked to sessions and tasks: ${reason}. With git 2.54 or later they are: upgrade, then run \`agentstate init\`.`;

export async function planGitHooks(location: Location, roots: string[], needs: GitHookNeeds): Promise<GitHookPlan> {
  const events = eventsFor(needs);
  const { root, commonDir } = location.project;
  const [isModern, setting] = await Promise.all([
    hasConfigHooks(),
    askGit(["config", "--show-scope", "--type=path", "core.hooksPath"], { cwd: root }),
  ]);
  if (isModern) return { files: events.map((event) => inConfig(location, event)), warnings: [] };
  const [, scope, hooksPath = join(commonDir, "hooks")] = setting.match(/^(\w+)\t(.+)/) ?? [];
  const isOwn = [commonDir, ...roots].some((folder) => isInside(folder, resolve(root, hooksPath)));
  if (!isOwn && (scope !== "local" || hooksPath === "/dev/null"))
    return { files: [], warnings: [cannotHook(`core.hooksPath is ${hooksPath}, which is not this project's own`)] };
  const results = roots.flatMap((each) =>
    events.map((event) => inFolder(location, each, resolve(each, hooksPath), event)),
  );
  return {
    files: results.filter((result) => typeof result !== "string"),
    warnings: [...new Set(results.filter((result) => typeof result === "string"))].map(cannotHook),
  };
}
