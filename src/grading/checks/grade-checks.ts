// Grades the work with its own tests: each check must pass, or have only failures that the starting code had.
import { gitIn } from "../../project/trees.ts";
import { checkFiles } from "../../records/settings/evaluate.ts";
import { criterionKey } from "../../records/task.ts";
import { nulSeparated } from "../../system/git.ts";
import { listed, shellQuote } from "../../system/text.ts";
import { localSettings } from "../checkout/environment.ts";
import { CannotRun, InstallFailed } from "../checkout/shell.ts";
import type { CheckRun } from "../checkout/workbench.ts";
import { isTestFile } from "../crossing/test-files.ts";
import { versionsOf } from "../definitions/versions.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import { describeFailures } from "../results/summary.ts";
import {
  countRan,
  type Failure,
  failuresIn,
  findNewFailures,
  intersect,
  labelOf,
  ranSameTests,
  subtract,
} from "./compare.ts";
import { earlyStop } from "./early-stop.ts";
import { findKnownFailures, type KnownFailures, ON_START } from "./known-failures.ts";
import type { PlannedCheck } from "./plan.ts";
import { runCheck, saveRun } from "./runs.ts";

export interface CheckGrade extends Grade {
  check: PlannedCheck;
  /** The failures that the starting code had too. */
  excused: Failure[];
  /** The run of the starting code, where one was needed. */
  startRun?: CheckRun;
  /** Set for a check of a project that has no tests yet. It is no criterion, and only its note counts. */
  isIdle?: boolean;
}

type Outcome = Pick<CheckGrade, "result" | "reason"> &
  Partial<Pick<CheckGrade, "finding" | "notes" | "run" | "excused" | "startRun" | "isIdle">>;

/** What the work is compared with. With no `start`, every check must simply pass. */
export interface Comparison {
  start?: string;
  changedPaths: string[];
  /** Gives a task's own check the second try that the project's checks have. */
  retriesAll?: boolean;
}

const MAX_TRIES = 3;

export async function gradeChecks(
  evaluation: Evaluation,
  checks: PlannedCheck[],
  comparison: Comparison,
): Promise<CheckGrade[]> {
  // Every check has its first run before the checkout turns to another tree.
  const firstRuns = new Map<PlannedCheck, CheckRun | CannotRun>();
  for (const check of checks)
    firstRuns.set(check, await runCheck(evaluation, evaluation.code, check).catch(asCannotRun));

  const grades: CheckGrade[] = [];
  for (const [check, first] of firstRuns) {
    const outcome = await gradeCheck(evaluation, check, first, comparison, firstRuns).catch(asCannotRun);
    const key = criterionKey({ kind: "check", text: check.command });
    grades.push({
      key: check.kind === "project" ? `p${key}` : key,
      kind: check.kind,
      text: check.command,
      evidence: [],
      check,
      excused: [],
      ...(outcome instanceof CannotRun ? { result: "ungraded", reason: outcome.message } : outcome),
    });
  }
  return grades;
}

function asCannotRun(error: unknown): CannotRun {
  if (error instanceof CannotRun) return error;
  throw error;
}

async function gradeCheck(
  evaluation: Evaluation,
  check: PlannedCheck,
  first: CheckRun | CannotRun,
  comparison: Comparison,
  firstRuns: Map<PlannedCheck, CheckRun | CannotRun>,
): Promise<Outcome> {
  const { start } = comparison;
  if (first instanceof InstallFailed && start) return gradeFailedInstall(evaluation, first, start);
  if (first instanceof CannotRun) throw first;
  if (first.results.ranNothing) return gradeEmptyRun(evaluation, check, first, start);
  if (first.passed) return passed(first);
  const isSuite = isProjectsSuite(evaluation, first, firstRuns);
  if (isSuite && start && !check.isOnce)
    return gradeAgainstStart(evaluation, check, first, start, comparison.changedPaths);
  return gradeStrictly(evaluation, check, first, isSuite || comparison.retriesAll === true);
}

/** A task's check is the project's suite if it is one of the project's checks, or runs the same tests as one. */
function isProjectsSuite(
  { rules }: Evaluation,
  run: CheckRun,
  firstRuns: Map<PlannedCheck, CheckRun | CannotRun>,
): boolean {
  const isProjects = (command: string): boolean => rules.checks.some((check) => check.run === command);
  if (isProjects(run.command)) return true;
  return [...firstRuns.values()].some(
    (other) => !(other instanceof CannotRun) && isProjects(other.command) && ranSameTests(run.results, other.results),
  );
}

function passed(run: CheckRun, notes: string[] = []): Outcome {
  const count = countRan(run.results);
  const reason = count ? `It passed, with ${count} ${count === 1 ? "test" : "tests"}.` : "It exited 0.";
  return { result: "pass", reason, notes, run };
}

export function failed(run: CheckRun, reason: string, excused: Failure[] = []): Outcome {
  const step = excused.length > 0 ? `Mend what the work broke in \`${run.command}\`.` : `Make \`${run.command}\` pass.`;
  const summary = describeFailures(run.results, run.output, { excused });
  return { result: "fail", reason, finding: `${step} ${reason}\n${summary}`.trim(), run };
}

const names = (failures: Failure[]): string => listed(failures.map(labelOf));

function flakeNote(command: string, failures: Failure[]): string {
  return `Flaky: \`${command}\` failed once and not again${failures.length > 0 ? `: ${names(failures)}` : "."}`;
}

/** The work is at fault only if the starting code can be installed now, and not from what was kept. */
async function gradeFailedInstall(
  { bench, rules, code }: Evaluation,
  failure: InstallFailed,
  start: string,
): Promise<Outcome> {
  if (start === code) throw failure;
  await bench.prepare(start, rules.checkFiles);
  if (await bench.reinstallIfKept(start)) await bench.prepare(start, rules.checkFiles);
  const reason = "The work's dependencies cannot be installed, though those of the starting code can.";
  return { result: "fail", reason, finding: `Mend the install, which worked before this work. ${failure.message}` };
}

async function gradeEmptyRun(
  evaluation: Evaluation,
  { kind, ...check }: PlannedCheck,
  run: CheckRun,
  start: string | undefined,
): Promise<Outcome> {
  const reason = `It ran nothing: ${run.results.ranNothing}`;
  if (kind === "check" || !start) return failed(run, reason);
  const startRun = await runCheck(evaluation, start, check, { why: ON_START });
  if (!startRun.results.ranNothing) return failed(run, `${reason} It did run on the starting code.`);
  const paths = await gitIn(evaluation.state.project, ["ls-tree", "-r", "-z", "--name-only", evaluation.code]);
  if (nulSeparated(paths).some(isTestFile)) {
    const finding = `Correct \`${check.command}\` in the setting \`checks\`. ${reason}`;
    return { result: "ungraded", reason, finding, run };
  }
  const notes = [`\`${check.command}\` does not count, because the project has no tests yet.`];
  return { result: "ungraded", reason, notes, run, isIdle: true };
}

async function gradeStrictly(
  evaluation: Evaluation,
  check: PlannedCheck,
  first: CheckRun,
  mayFlake: boolean,
): Promise<Outcome> {
  const isReinstalling = await evaluation.bench.reinstallIfKept(evaluation.code);
  if (!mayFlake && !isReinstalling) return failed(first, `It ${first.ending}.`);
  const second = await runCheck(evaluation, evaluation.code, check, { attempt: 2 });
  if (!second.passed || second.results.ranNothing) return failed(second, `It ${second.ending}.`);
  return passed(second, [flakeNote(check.command, failuresIn(first.results))]);
}

async function gradeAgainstStart(
  evaluation: Evaluation,
  check: PlannedCheck,
  first: CheckRun,
  start: string,
  changedPaths: string[],
): Promise<Outcome> {
  const known = await findKnownFailures(evaluation, start, check, failuresIn(first.results), changedPaths);
  const startRun = known.run;
  const newFailuresIn = (run: CheckRun): Failure[] =>
    findNewFailures(startRun.results, known.failures, run.results, changedPaths);

  let run = first;
  const flakes: Failure[] = [];
  for (let attempt = 2; attempt <= MAX_TRIES && !run.passed; attempt++) {
    const earlier = newFailuresIn(run);
    if (earlier.length === 0 && known.failures.length > 0 && !run.results.whyIncomplete) break;
    const isReinstalling = await evaluation.bench.reinstallIfKept(evaluation.code);
    // Where neither side names a new failure, another try could only repeat that.
    if (earlier.length === 0 && !startRun.passed && !isReinstalling) break;
    run = await runCheck(evaluation, evaluation.code, check, { attempt });
    const repeated = intersect(newFailuresIn(run), earlier);
    flakes.push(...subtract(earlier, repeated));
    if (repeated.length > 0 || newFailuresIn(run).length === 0) break;
  }
  const notes = run === first ? [] : [flakeNote(check.command, flakes)];
  if (run.passed) return { ...passed(run, notes), startRun };

  const outcome = await gradeFailedRun(evaluation, run, known, newFailuresIn(run));
  // This code is where the next work starts.
  if (outcome.result === "pass") saveRun(evaluation, evaluation.code, check, run);
  return { ...outcome, notes: [...(outcome.notes ?? []), ...(outcome.result === "pass" ? notes : [])], startRun };
}

async function gradeFailedRun(
  evaluation: Evaluation,
  run: CheckRun,
  known: KnownFailures,
  newFailures: Failure[],
): Promise<Outcome> {
  const { command, results } = run;
  const excused = subtract(failuresIn(results), newFailures);
  const notes = excused.length > 0 ? [`\`${command}\` had these failures before the work: ${names(excused)}`] : [];
  const reason = newFailures.length > 0 ? `New failures: ${names(newFailures)}.` : `It ${run.ending}.`;
  const before = known.run;
  if (before.passed || before.results.ranNothing) return failed(run, reason);

  const lack = await describeMissingFiles(evaluation);
  if (lack) return incomparable(run, lack);
  // A failure is surely new only if the starting code's run got as far as that test.
  const passedBefore = before.results.tests.filter(({ status }) => status === "passed");
  const isSurelyNew = !before.results.whyIncomplete || intersect(newFailures, passedBefore).length > 0;
  if (newFailures.length > 0 && isSurelyNew) return { ...failed(run, reason, excused), notes };
  if (results.whyIncomplete && !before.results.whyIncomplete)
    return { ...failed(run, `It no longer runs to its end. ${results.whyIncomplete}`, excused), notes };
  const gap = results.whyIncomplete ?? before.results.whyIncomplete;
  if (gap) return incomparable(run, `${gap} New failures could hide behind the old ones.`);

  if (countRan(results) === 0) return incomparable(run, "No test ran.");

  const { state, code } = evaluation;
  const stop = await earlyStop(run, versionsOf(state.project, code, code, []));
  if (stop) return incomparable(run, `It seems to stop at that failure (\`${stop}\`), which would hide new ones.`);
  return { result: "pass", reason: "It has no new failure.", notes, run, excused };
}

function incomparable(run: CheckRun, why: string): Outcome {
  const reason = `It ${run.ending}, and fails on the starting code too. ${why}`;
  const summary = describeFailures(run.results, run.output, { limit: 600 });
  const finding = `Mend the old failure in \`${run.command}\`, or set checks that run to their end and name what fails. ${reason}\n${summary}`;
  return { result: "ungraded", reason, finding: finding.trim(), run };
}

/** Until the person has said which files the checks get, a failure may be for the lack of one. */
async function describeMissingFiles({ state, rules }: Evaluation): Promise<string | undefined> {
  const files = rules.checkFiles === checkFiles.fallback ? await localSettings(state.project) : [];
  if (files.length === 0) return undefined;
  const command = `agentstate config check-files ${shellQuote(JSON.stringify(files))}`;
  return `It ran without ${files.join(", ")}. Give the checks a copy with \`${command}\`, or set '[]' if they need none.`;
}
