// A check that stops at a known failure never reaches the new ones, so having none proves nothing. The results say
// where a test runner stopped. This says where the commands around it did.
import type { CheckRun } from "../checkout/workbench.ts";
import { followChecks } from "../definitions/machinery.ts";
import type { Versions } from "../definitions/versions.ts";

const ASKS_FOR_IT = /\s(?:--bail(?![= ]0)|--?fail-?fast|--exitfirst)\b|\b(?:unittest\b.* -f|(?:mocha|jest)\b.* -b)\b/;
/** These leave the other packages of a monorepo untested, unless told otherwise. */
const BY_DEFAULT =
  /\b(?:turbo|lerna run|yarn workspaces (?:run|foreach)|run-[sp]|npm-run-all) (?!.*(?:--continue|--no-bail|-c\b))/;
const RUNS_TESTS = /test|spec\b|jest|mocha|\b(?:ava|tap|tox)\b/;
const PREPARES = /^(?:#|(?:cd|set|export|echo|rm|mkdir|cp|exit|source|\.)(?: |$)|\w+=\S*$|$)/;
const MAKE_FAILED = /^g?make: \*\*\* \[(\S+):(\d+): (\S+)\] Error \d+$/m;

/** The sign, where there is one, that a failed check left part of its work undone. */
export async function earlyStop(
  { command, output, results }: Pick<CheckRun, "command" | "output" | "results">,
  versions: Versions,
): Promise<string | undefined> {
  const { commands } = await followChecks([command], versions);
  const all = commands.join("\n");
  const sign = all.match(ASKS_FOR_IT) ?? all.match(BY_DEFAULT);
  if (sign) return sign[0].trim();
  for (const text of commands) {
    const steps = text
      .split(/^set -\w*e/m.test(text) ? /&&|(?<!\\)\n/ : "&&")
      .map((step) => step.trim())
      .filter((step) => !PREPARES.test(step));
    // Where tests ran, and only the last step has any, the steps before it passed.
    const reachedLast = results.counts && steps.findIndex((step) => RUNS_TESTS.test(step)) === steps.length - 1;
    if (steps.length > 1 && !reachedLast) return `${steps.at(-2)} && ${steps.at(-1)}`;
  }
  return makeStopped(commands, output, versions);
}

/** Make names the line that failed. It stopped early if the recipe goes on, or was not the last goal's. */
async function makeStopped(commands: string[], output: string, versions: Versions): Promise<string | undefined> {
  const [line, file = "", number, target = ""] = output.match(MAKE_FAILED) ?? [];
  const call = commands.find((text) => /\bg?make\b/.test(text))?.trim();
  if (!line || !call) return undefined;
  const rest = (await versions.after(file))?.split("\n").slice(Number(number) - 1) ?? [];
  const goesOn = rest[rest.findIndex((text) => !text.endsWith("\\")) + 1]?.startsWith("\t");
  return goesOn || !(call.endsWith(` ${target}`) || / (?:-k|--keep-going)\b/.test(call)) ? line : undefined;
}
