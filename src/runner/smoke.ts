// init.sh, which prepares a checkout and smoke-tests it.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { withOwnVenv } from "../grading/checkout/environment.ts";
import type { Watching } from "../grading/checkout/shell.ts";
import { readRules } from "../grading/rules.ts";
import { detectCommands } from "../project/commands.ts";
import type { Checkout } from "../project/repository.ts";
import { unapprovedCheck } from "../records/foreign-checks.ts";
import { readText } from "../records/read.ts";
import { checkMinutes } from "../records/settings/evaluate.ts";
import { readSetting } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { INIT_SCRIPT } from "../setup/project-commands.ts";
import { UserError } from "../system/errors.ts";
import { gist } from "../system/gist.ts";
import { run } from "../system/process.ts";
import { escapeRegExp } from "../system/text.ts";
import { missingTool, NOT_FOUND } from "./obstacles.ts";
import { lacksGenerated, recordGenerated, worktreeEnvironment } from "./workspace/supplies.ts";

/** Read once for a run, so that a worker cannot weaken it. Empty where it would do nothing. */
export function readInitScript(state: State): string {
  const script = (readText(state, INIT_SCRIPT) ?? "").replace(/^\ufeff/, "");
  if (!/^\s*(?!#|set -)\S/m.test(script)) return "";
  if (!unapprovedCheck(state, script)) return script.replaceAll("\r\n", "\n");
  throw new UserError(
    "unapproved",
    `${INIT_SCRIPT} was not written on this machine, and you have not approved it.`,
    "Read it and rule on it with `agentstate review`.",
  );
}

interface SmokeOptions extends Watching {
  /** The worktree may have no dependencies yet. */
  isFirst: boolean;
}

const MAKE_VENV = ["python3 -m venv .venv", "echo '*' > .venv/.gitignore"];

/** What must run before the script: a script that was written for the person's checkout may install nothing. */
function findPreparations(state: State, script: string, isFirst: boolean): string[] {
  const { root } = state.project;
  const install = readRules(state)
    .install(root)
    .filter((command) => !unapprovedCheck(state, command));
  let commands = [...install, ...detectCommands(root).build];
  if (script) commands = isFirst ? install.filter((command) => !script.includes(command)) : [];
  // A bare `pip install -e .` would point the person's own Python at the worktree.
  const all = [...commands, script];
  const needsVenv = withOwnVenv(all).length > all.length && !existsSync(join(root, ".venv"));
  return needsVenv ? [...MAKE_VENV, ...commands] : commands;
}

/** The program that the shell could not find, if a line of the commands themselves starts it. */
function findUnknownProgram(commands: string, stderr: string): string | undefined {
  const program = stderr.match(/: ([\w.+-]+): (?:command )?not found/)?.[1];
  return program && new RegExp(`(?:^|&&)\\s*${escapeRegExp(program)}(?:\\s|$)`, "m").test(commands)
    ? program
    : undefined;
}

/**
 * Installs the dependencies and runs init.sh in a worktree, and returns the gist of a failure. With no script, it builds
 * as the project's files suggest.
 */
export async function smokeTest(
  home: Checkout,
  state: State,
  script: string,
  { isFirst, signal, onProgress }: SmokeOptions,
): Promise<string | undefined> {
  const file = join(state.folder, INIT_SCRIPT);
  const preparations = findPreparations(state, script, isFirst || lacksGenerated(state.project)).join(" && ");
  const shell = /^#!.*\bbash\b/.test(script) ? "bash" : "sh";
  const steps = [
    { shell: "sh", commands: preparations, name: preparations },
    { shell, commands: script, name: `${shell} ${file}` },
  ].filter(({ commands }) => commands);
  let failure: string | undefined;
  for (const { shell, commands, name } of steps) {
    onProgress?.(`$ ${name}`);
    const { code, stdout, stderr, timedOut } = await recordGenerated(state.project, () =>
      run(shell, ["-c", commands, file], {
        cwd: state.project.root,
        env: worktreeEnvironment(home, state.project),
        timeoutMs: readSetting(state, checkMinutes) * 60_000,
        signal,
      }),
    );
    const program = code === NOT_FOUND ? findUnknownProgram(commands, stderr) : undefined;
    if (program) throw missingTool(program, `\`${name}\``);
    // Where there is a script it has the last word, since it may install in a way of its own.
    const ending = timedOut ? "It ran out of time." : `It exited with ${code}.`;
    failure = code === 0 && !timedOut ? undefined : gist(`${stdout}\n${stderr}\n${ending}`);
  }
  return failure;
}
