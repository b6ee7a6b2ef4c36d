// init.sh, which prepares a checkout and smoke-tests it.
import { join } from "node:path";
import { detectCommands } from "../project/commands.ts";
import { unapprovedCheck } from "../records/foreign-checks.ts";
import { readText } from "../records/read.ts";
import { checkMinutes } from "../records/settings/evaluate.ts";
import { readSetting } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { INIT_SCRIPT } from "../setup/project-commands.ts";
import { UserError } from "../system/errors.ts";
import { gist } from "../system/gist.ts";
import { run } from "../system/process.ts";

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

/** Returns the gist of a failure. With no script, it installs and builds as the project's files suggest. */
export async function smokeTest(
  state: State,
  script: string,
  { signal, onProgress }: { signal?: AbortSignal; onProgress(text: string): void },
): Promise<string | undefined> {
  const { install, build } = detectCommands(state.project.root);
  const commands = script || [...install, ...build].join(" && ");
  if (!commands) return undefined;
  const file = join(state.folder, INIT_SCRIPT);
  const shell = /^#!.*\bbash\b/.test(script) ? "bash" : "sh";
  onProgress(`$ ${script ? `${shell} ${file}` : commands}`);
  const { code, stdout, stderr, timedOut } = await run(shell, ["-c", commands, file], {
    cwd: state.project.root,
    timeoutMs: readSetting(state, checkMinutes) * 60_000,
    signal,
  });
  if (code === 0 && !timedOut) return undefined;
  return gist(`${stdout}\n${stderr}\n${timedOut ? "It ran out of time." : `It exited with ${code}.`}`);
}
