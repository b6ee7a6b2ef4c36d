// A run that stops at a known failure never reaches the new ones, so having none proves nothing.
import { followChecks } from "../tampering/machinery.ts";
import type { Versions } from "../tampering/versions.ts";
import { summarise } from "./failures.ts";

/** pytest's limit and its errors in collection, Jest's bail, and Cargo unless it goes on to count its failed targets. */
const SAYS_SO =
  /stopping after \d+ failure|Interrupted: \d+ errors? during collection|^Test Suites:.* \d+ of \d+ total|^error: test failed, to rerun(?![\s\S]*^error: \d+ targets? failed)/m;
const ASKS_FOR_IT = /\s(?:--bail(?![= ]0)|--?fail-?fast|--exitfirst)\b|\b(?:unittest\b.* -f|(?:mocha|jest)\b.* -b)\b/;
const RUNS_TESTS = /test|spec\b|jest|mocha|\b(?:ava|tap|tox)\b/;
const PREPARES = /^(?:#|(?:cd|set|export|echo|rm|mkdir|cp|exit|source|\.)(?: |$)|\w+=\S*$|$)/;
const MAKE_FAILED = /^g?make: \*\*\* \[(\S+):(\d+): (\S+)\] Error \d+$/m;

/** The sign, where there is one, that a failed check left part of its work undone. */
export async function earlyStop(command: string, output: string, versions: Versions): Promise<string | undefined> {
  const { commands } = await followChecks([command], versions);
  const sign = output.match(SAYS_SO)?.[0] ?? commands.join("\n").match(ASKS_FOR_IT)?.[0];
  if (sign) return sign.trim();
  const ranTests =
    summarise({ passed: false, timedOut: false, output }).passes !== undefined || /^\s*--- FAIL/m.test(output);
  for (const text of commands) {
    const steps = text
      .split(/^set -\w*e/m.test(text) ? /&&|(?<!\\)\n/ : "&&")
      .map((step) => step.trim())
      .filter((step) => !PREPARES.test(step));
    // Where tests ran, and only the last step has any, the steps before it passed.
    const reachedLast = ranTests && steps.findIndex((step) => RUNS_TESTS.test(step)) === steps.length - 1;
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
