// What no worker can mend: signing, identity and missing tools. Each ends the run before sessions are spent on it.
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readRules } from "../grading/rules.ts";
import type { Checkout } from "../project/repository.ts";
import { unapprovedCheck } from "../records/foreign-checks.ts";
import type { State } from "../records/state.ts";
import { errorMessage, UserError } from "../system/errors.ts";
import { gist } from "../system/gist.ts";
import { tryGit } from "../system/git.ts";
import { run } from "../system/process.ts";
import { commitNothing, hookArguments } from "./workspace/commit.ts";
import { worktreeEnvironment } from "./workspace/supplies.ts";

/** The shell's exit code for a program that it cannot find. */
export const NOT_FOUND = 127;

export const missingTool = (program: string, user: string): UserError =>
  new UserError(
    "missing-tool",
    `${user} needs \`${program}\`, which is not installed, or not on PATH.`,
    "No worker can mend that. Install it, or change the command, then run again.",
  );

/** Makes a trial commit outside the project, to learn whether git has an identity and can sign. */
export async function refuseUnlessGitCanCommit(project: Checkout): Promise<void> {
  const objects = mkdtempSync(join(tmpdir(), "agentstate-trial-"));
  try {
    await commitNothing(project, "A trial", { GIT_OBJECT_DIRECTORY: objects });
  } catch (error) {
    throw new UserError(
      "cannot-commit",
      `git cannot commit here, so no work could land: ${gist(errorMessage(error), 600)}`,
      "Check that `git commit` works without a prompt: see user.name, user.email and commit.gpgSign in `git config`.",
    );
  } finally {
    rmSync(objects, { recursive: true, force: true });
  }
}

/** The program that a shell command starts with, if it is looked for on PATH and is not there. */
export async function findMissingProgram(command: string, env?: NodeJS.ProcessEnv): Promise<string | undefined> {
  const program = command.match(/^\s*(\w[\w.+-]*)(?:\s+(?![\s(])|\s*$)/)?.[1];
  if (!program) return undefined;
  return (await run("sh", ["-c", 'command -v "$1"', "sh", program], { env })).code === 0 ? undefined : program;
}

/** As `findMissingProgram`, for a check. A worker can add a program to a virtual environment, so there none is missing. */
export async function findMissingForCheck(
  home: Checkout,
  worktree: Checkout,
  command: string,
): Promise<string | undefined> {
  if ([".venv", "venv"].some((name) => existsSync(join(worktree.root, name)))) return undefined;
  return findMissingProgram(command, worktreeEnvironment(home, worktree));
}

const SAYS_NOT_FOUND = /(?:command|[:`]) not found/;

/**
 * Tries what every task will need: the programs of the project's checks, and its pre-commit hook. The worktree has been
 * set up and holds no work, so nothing that fails here is a worker's doing.
 */
export async function refuseMissingTools(home: Checkout, state: State, signal?: AbortSignal): Promise<void> {
  const { project: worktree } = state;
  const { checks, setUp } = readRules(state);
  // The `set-up` commands run only in an evaluation, and may install anything.
  for (const { run: command } of setUp.length > 0 ? [] : checks) {
    const program = unapprovedCheck(state, command) ? undefined : await findMissingForCheck(home, worktree, command);
    if (program) throw missingTool(program, `The check \`${command}\``);
  }
  const args = [...(await hookArguments(home, worktree)), "hook", "run", "--ignore-missing", "pre-commit"];
  const env = worktreeEnvironment(home, worktree);
  const { code, stderr, stdout } = await tryGit(args, { cwd: worktree.root, env, signal });
  const output = `${stdout}\n${stderr}`;
  if (code === 0 || signal?.aborted || (code !== NOT_FOUND && !SAYS_NOT_FOUND.test(output))) return;
  throw new UserError(
    "missing-tool",
    `The project's pre-commit hook needs a program that is not installed:\n${gist(output, 600)}`,
    "No worker can mend that. Install it, or have .agentstate/init.sh install it, then run again.",
  );
}
