import { checkFiles } from "../../records/settings/evaluate.ts";
import { criterionKey } from "../../records/task.ts";
import { gist } from "../../system/gist.ts";
import { shellQuote } from "../../system/text.ts";
import { localSettings } from "../checkout/environment.ts";
import { CannotRun } from "../checkout/shell.ts";
import type { Check, CheckRun } from "../checkout/workbench.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import { versionsOf } from "../tampering/versions.ts";
import { baselineRun, rememberRun } from "./baseline.ts";
import { earlyStop } from "./early-stop.ts";
import { beyond, inBoth, type RunSummary, summarise } from "./failures.ts";
import { picomatch } from "./picomatch.lib.ts";

type Outcome = Pick<Grade, "result" | "reason" | "finding" | "notes" | "run">;

const NAMES_SHOWN = 10;

export function listed(names: string[]): string {
  const distinct = [...new Set(names)];
  const more = distinct.length > NAMES_SHOWN ? ` and ${distinct.length - NAMES_SHOWN} more` : "";
  return distinct.slice(0, NAMES_SHOWN).join("; ") + more;
}

async function grade(kind: "check" | "project", command: string, decide: () => Promise<Outcome>): Promise<Grade> {
  const key = `${kind === "project" ? "p" : ""}${criterionKey({ kind: "check", text: command })}`;
  const outcome = await decide().catch((error): Outcome => {
    if (error instanceof CannotRun) return { result: "ungraded", reason: error.message };
    throw error;
  });
  return { key, kind, text: command, evidence: [], ...outcome };
}

const passed = (run: CheckRun): Outcome => ({ result: "pass", reason: "It exited 0.", run });

const failed = (run: CheckRun, reason = `It ${run.ending}.`, known: string[] = []): Outcome => {
  const step = known.length > 0 ? `Mend what the work broke in \`${run.command}\`.` : `Make \`${run.command}\` pass.`;
  return { result: "fail", reason, finding: `${step} ${reason}\n${gist(run.output, 1000, known)}`.trim(), run };
};

const flaked = (run: CheckRun, names: string[] = []): Outcome => ({
  result: "pass",
  reason: "What failed at first passed when it was run again.",
  notes: [`Flaky: \`${run.command}\` failed once and not again${names.length > 0 ? `: ${listed(names)}` : "."}`],
  run,
});

async function runNow(evaluation: Evaluation, check: Check, attempt?: string): Promise<CheckRun> {
  const run = await evaluation.bench.run(evaluation.code, check, attempt ? { why: "once more", attempt } : {});
  // This code is where the next work starts.
  if (run.passed) rememberRun(evaluation, evaluation.code, check.command, summarise(run));
  return run;
}

/** Until the person has said which files the checks get, a failure may be for the lack of one. */
async function lackOfFiles({ state, rules }: Evaluation): Promise<string | undefined> {
  const files = rules.checkFiles === checkFiles.fallback ? await localSettings(state.project) : [];
  if (files.length === 0) return undefined;
  const command = `agentstate config check-files ${shellQuote(JSON.stringify(files))}`;
  return `It ran without ${files.join(", ")}. Give the checks a copy with \`${command}\`, or set '[]' if they need none.`;
}

/** A task's own check must exit 0. `mayFlake` gives it the second try that the project's checks have. */
export const gradeTaskCheck = (evaluation: Evaluation, check: Check, mayFlake: boolean): Promise<Grade> =>
  grade("check", check.command, async () => {
    const run = await runNow(evaluation, check);
    if (run.passed) return passed(run);
    const again = mayFlake ? await runNow(evaluation, check, "second") : run;
    return again.passed ? flaked(again, summarise(run).failures) : failed(again);
  });

/** The project's checks that concern the paths. */
export function checksFor({ rules }: Evaluation, touched: string[]): string[] {
  const concerns = (globs: string[]): boolean => {
    const plain = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, ""));
    const matches = picomatch([...plain, ...plain.map((glob) => `${glob}/**`)], { dot: true });
    return touched.some((path) => matches(path));
  };
  return [...new Set(rules.checks.filter(({ paths }) => paths.length === 0 || concerns(paths)).map(({ run }) => run))];
}

/** Only failures that the starting code did not have count. `testsChanged` explains a smaller number of tests. */
export const gradeProjectCheck = (
  evaluation: Evaluation,
  check: Check,
  base: string,
  testsChanged: boolean,
): Promise<Grade> =>
  grade("project", check.command, async () => {
    const run = await runNow(evaluation, check);
    if (run.passed) return passed(run);
    const first = summarise(run);
    const before = await baselineRun(evaluation, base, check, first.failures);
    const wasClean = before.failures?.length === 0 && !before.flaked;
    const lack = await lackOfFiles(evaluation);
    const incomparable = (last: CheckRun, why: string): Outcome => ({
      result: "ungraded",
      reason:
        `\`${check.command}\` ${last.ending}, and fails on the starting code too. ${why}\n${gist(last.output, 600)}`.trim(),
      run: last,
    });
    if (lack && !wasClean) return incomparable(run, lack);
    /** Undefined where the run broke in a way that names nothing. */
    const newIn = ({ passed, failures }: RunSummary): string[] | undefined => {
      const lostItsTests = !passed && failures?.length === 0 && (before.passed || !wasClean);
      return failures && before.failures && !lostItsTests ? beyond(failures, before.failures) : undefined;
    };

    const firstNew = newIn(first);
    const last = firstNew?.length === 0 ? run : await runNow(evaluation, check, "second");
    if (last.passed) return flaked(last, firstNew);
    const second = summarise(last);
    const lastNew = newIn(second);
    const hints = lack ? [`\`${check.command}\` failed. ${lack}`] : [];
    if (!lastNew)
      return wasClean
        ? { ...failed(last), notes: hints }
        : incomparable(last, "The output does not name the failures to compare.");
    const repeated = firstNew ? inBoth(lastNew, firstNew) : lastNew;
    const flakes = [...(firstNew ?? []), ...lastNew];
    // What failed only now has had no second try. But a suite that was clean must pass once.
    if (wasClean && lastNew.length > 0 && repeated.length === 0) {
      const third = await runNow(evaluation, check, "third");
      if (third.passed) return flaked(third, flakes);
    }
    const counted = wasClean ? lastNew : repeated;
    const known = beyond(second.failures ?? [], lastNew);
    const notes = known.length > 0 ? [`\`${check.command}\` had these failures before the work: ${listed(known)}`] : [];
    if (counted.length > 0)
      return {
        ...failed(last, `New failures: ${listed(counted)}.`, beyond(known, counted)),
        notes: [...notes, ...hints],
      };
    if (!testsChanged && (second.passes ?? 0) + lastNew.length < (before.passes ?? 0))
      return incomparable(last, "Fewer tests pass than did there, and none says why.");
    const { state, code } = evaluation;
    const stop = !wasClean && (await earlyStop(check.command, last.output, versionsOf(state.project, code, code, [])));
    if (stop)
      return incomparable(
        last,
        `It seems to stop at that failure (\`${stop}\`), which would hide new ones. Mend it, or set checks that each run to their end.`,
      );
    const lasting = inBoth(known, first.failures ?? []);
    if (lasting.length > 0) rememberRun(evaluation, code, check.command, { ...second, failures: lasting });
    if (last !== run) notes.push(...(flaked(last, flakes).notes ?? []));
    return { result: "pass", reason: "It has no new failure.", notes, run: last };
  });
