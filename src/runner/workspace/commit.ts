// Makes a task's commit in the worktree, as the person's git would: with their identity, signature and hooks.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Checkout } from "../../project/repository.ts";
import { copyIntoProject, gitInProject, treeOf } from "../../project/trees.ts";
import type { State } from "../../records/state.ts";
import { gist } from "../../system/gist.ts";
import { askGit, tryGit } from "../../system/git.ts";
import { printable } from "../../system/text.ts";
import { type Draft, resetToDraft, snapshotDraft } from "./fold.ts";
import { worktreeEnvironment } from "./supplies.ts";

const STAND_IN = { name: "agentstate", email: "agentstate@localhost" };

/**
 * The environment that gives a commit the person's identity. Where git knows none it is a stand-in, unless
 * `user.useConfigOnly` forbids one; git then refuses to commit.
 */
export async function commitIdentity({ root: cwd }: Checkout): Promise<NodeJS.ProcessEnv> {
  // No other program inherits these, because git also sets them for its hooks.
  const env = { GIT_AUTHOR_NAME: process.env.GIT_AUTHOR_NAME, GIT_AUTHOR_EMAIL: process.env.GIT_AUTHOR_EMAIL };
  const identity: NodeJS.ProcessEnv = { ...env };
  for (const role of ["AUTHOR", "COMMITTER"]) {
    if ((await tryGit(["var", `GIT_${role}_IDENT`], { cwd, env })).code === 0) continue;
    if ((await askGit(["config", "--bool", "user.useConfigOnly"], { cwd })) === "true") continue;
    identity[`GIT_${role}_NAME`] = STAND_IN.name;
    identity[`GIT_${role}_EMAIL`] = STAND_IN.email;
  }
  return identity;
}

/** Makes a commit that is on no branch, signed if the person's commits are. No hook runs. */
export async function commitTree(
  project: Checkout,
  { tree, parents, message }: { tree: string; parents: string[]; message: string },
  env: NodeJS.ProcessEnv = {},
): Promise<string> {
  const signs = (await askGit(["config", "--bool", "commit.gpgSign"], { cwd: project.root })) === "true";
  const options = [...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent])];
  return gitInProject(project, ["commit-tree", ...options, tree], {
    env: { ...(await commitIdentity(project)), ...env },
    input: `${message.trimEnd()}\n`,
    timeoutMs: 60_000,
  });
}

export async function commitNothing(project: Checkout, message: string, env: NodeJS.ProcessEnv = {}): Promise<string> {
  const tree = await gitInProject(project, ["mktree"], { input: "", env });
  return commitTree(project, { tree, parents: [], message }, env);
}

/** Arguments that make git find the project's hooks, also where they lie in an ignored folder of the person's. */
export async function hookArguments(home: Checkout, worktree: Checkout): Promise<string[]> {
  const folder = await askGit(["config", "--path", "core.hooksPath"], { cwd: worktree.root });
  const isMissing = folder !== "" && !isAbsolute(folder) && !existsSync(join(worktree.root, folder));
  return isMissing ? ["-c", `core.hooksPath=${join(home.root, folder)}`] : [];
}

interface CommitRequest {
  /** The person's checkout. */
  home: Checkout;
  message: string;
  signal: AbortSignal;
}

/** Commits the draft on its base, if it changes anything. Returns what git said if it, or a hook, refused. */
export async function commitDraft(
  state: State,
  draft: Draft,
  { home, message, signal }: CommitRequest,
): Promise<string | undefined> {
  const { project } = state;
  const { tree } = await snapshotDraft(state, draft);
  const isMerge = draft.merged.length > 0;
  if (!isMerge && tree === (await treeOf(project, draft.base))) return undefined;
  await copyIntoProject(project, tree);
  await gitInProject(project, ["read-tree", "--reset", tree]);
  const mergeFiles = { MERGE_HEAD: `${draft.merged.join("\n")}\n`, MERGE_MODE: "no-ff" };
  if (isMerge) {
    for (const [name, text] of Object.entries(mergeFiles)) writeFileSync(join(project.gitDir, name), text);
    await gitInProject(project, ["update-ref", "HEAD", draft.base]);
  }
  const args = [...(await hookArguments(home, project)), "commit", "--quiet", "--cleanup=whitespace", "--file=-"];
  const { code, stdout, stderr } = await tryGit(args, {
    cwd: project.root,
    env: {
      ...worktreeEnvironment(home, project),
      ...(await commitIdentity(home)),
      // agentstate's own hook links the commit to its task.
      AGENTSTATE: process.env.AGENTSTATE,
      AGENTSTATE_SEAT: state.seat,
    },
    input: printable(message),
    signal,
  });
  if (code === 0) return undefined;
  for (const name of [...Object.keys(mergeFiles), "index.lock"]) rmSync(join(project.gitDir, name), { force: true });
  await resetToDraft(state, draft);
  return gist(`${stdout}\n${stderr}`) || `git commit exited with ${code}`;
}
