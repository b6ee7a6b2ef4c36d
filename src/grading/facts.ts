// All that can be known about a job without asking a model.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Snapshot } from "../project/snapshot.ts";
import { tryGitIn } from "../project/trees.ts";
import { foreignChecks } from "../records/foreign-checks.ts";
import { contentOf } from "../records/staleness.ts";
import { type Criterion, criterionKey } from "../records/task.ts";
import { nulSeparated } from "../system/git.ts";
import { checksum } from "../system/ids.ts";
import { inOrder } from "./checkout/workbench.ts";
import { passedBefore } from "./checks/baseline.ts";
import { checksFor, gradeProjectCheck, gradeTaskCheck, listed } from "./checks/grade-checks.ts";
import { whatBroke } from "./checks/regression.ts";
import { changesBetween, type FileChange, touchedPaths } from "./diff.ts";
import type { Evaluation, Grade } from "./evaluation.ts";
import type { Job } from "./jobs.ts";
import { doubtPulled } from "./pulled/doubt.ts";
import { findPulled, type Pulled } from "./pulled/find.ts";
import { findTampering } from "./tampering/find.ts";
import { ungraded } from "./verdicts.ts";

/** What a job's work changed. */
export interface Work {
  /** The tree that it is compared with: the starting code, with any commits that were pulled since. */
  start?: string;
  pulled?: Pulled;
  changes: FileChange[];
  touched: string[];
  /** A checksum of the touched files. */
  content: string;
}

export interface Facts extends Work {
  checks: Grade[];
  /** Changes to tests and checks, for the evaluator to justify. */
  tampering: Grade[];
  /** What only a person can settle. */
  doubts: Grade[];
  notes: string[];
}

/** Uncommitted work that the checkout lacks. */
export interface LeftOut {
  /** The checkout has an older version of these. */
  edited: string[];
  added: string[];
}

export async function leftOutOf({ state }: Evaluation, { tree, skipped }: Snapshot): Promise<LeftOut> {
  const cwd = state.project.root;
  const paths = skipped.map(({ path }) => path);
  const lines = async (args: string[]): Promise<string[]> =>
    nulSeparated(String((await tryGitIn(state.project, args)).stdout));
  const edited = paths.length > 0 ? await lines(["ls-tree", "-z", "--name-only", tree, "--", ...paths]) : [];
  const status = existsSync(join(cwd, ".gitmodules")) ? await lines(["status", "--porcelain=v2", "-z", "-uno"]) : [];
  const submodules = status.flatMap((line) => line.match(/^1 \S+ S.M. (?:\S+ ){5}(.+)/s)?.[1] ?? []);
  const described = (some: typeof skipped): string[] => some.map(({ path, reason }) => `${path} (${reason})`);
  return {
    edited: [
      ...described(skipped.filter(({ path }) => edited.includes(path) && !/(?:^|\/)\.env[^/]*$/.test(path))),
      ...submodules.map((path) => `${path} (a submodule with uncommitted changes)`),
    ],
    added: described(skipped.filter(({ path }) => !edited.includes(path))),
  };
}

const doubt = (text: string, reason: string): Grade => ({
  ...ungraded({ kind: "prose", text }, checksum(text), reason),
  result: "waiting",
});

export const commandsOf = (criteria: Criterion[]): string[] =>
  criteria.filter(({ kind }) => kind === "check").map(({ text }) => text);

/** A re-check leaves out the checks that a person accepted the task in spite of. */
export const ownChecks = (job: Job): string[] =>
  commandsOf(job.criteria).filter(
    (text) =>
      !job.previous ||
      job.previous.criteria.some(
        ({ key, result }) => result === "pass" && key === criterionKey({ kind: "check", text }),
      ),
  );

/** To be done before any check has run in the checkout. */
export async function surveyWork(evaluation: Evaluation, job: Job): Promise<Work> {
  const { state, bench, code } = evaluation;
  const pulled = await findPulled(evaluation, job);
  const start = pulled?.tree ?? job.base;
  const [changes] = await Promise.all([start ? changesBetween(state.project, start, code) : [], bench.show(code)]);
  const touched = job.previous?.files ?? touchedPaths(changes).sort();
  return { start, pulled, changes, touched, content: contentOf(bench.folder, touched) };
}

/** `renewed` is the jobs of this evaluation that check a verdict again. */
export async function gatherFacts(
  evaluation: Evaluation,
  job: Job,
  work: Work,
  renewed: Job[],
  evaluatorCommand?: string,
): Promise<Facts> {
  const { state, rules } = evaluation;
  const { base, previous } = job;
  const isProjects = (command: string): boolean => rules.checks.some(({ run }) => run === command);
  const own: Grade[] = [];
  const ofTask = inOrder(ownChecks(job));
  for (const check of ofTask)
    own.push(await gradeTaskCheck(evaluation, check, previous !== undefined || isProjects(check.command)));
  const origins = foreignChecks(state)
    .filter(
      ({ command, ruling }) =>
        ruling === "approved" && (commandsOf(job.criteria).includes(command) || isProjects(command)),
    )
    .map(({ command, origin }) => `\`${command}\` came by ${origin}, and was approved on this machine.`);
  const facts: Facts = { ...work, checks: own, tampering: [], doubts: [], notes: origins };

  if (previous) {
    for (const [index, check] of ofTask.entries()) {
      const grade = own[index];
      if (grade?.result !== "fail") continue;
      const cause = await whatBroke(evaluation, check, previous.commit);
      grade.finding = `Regression since ${previous.id}. ${cause} ${grade.finding}`;
      grade.reason += ` ${cause}`;
    }
    return facts;
  }
  if (!base) {
    const reason = "This clone does not have the code that the work began from. Fetch it, and evaluate again.";
    return { ...facts, doubts: [doubt("No test or check was weakened.", reason)] };
  }

  const { start = base, pulled } = work;
  // Pulled commits too decide which checks run, and can replace the evaluator.
  const changes = pulled ? await changesBetween(state.project, base, evaluation.code) : work.changes;
  const ofProject = inOrder(checksFor(evaluation, [...work.touched, ...touchedPaths(changes)])).filter(
    ({ command }) => !ownChecks(job).includes(command),
  );
  facts.tampering = await findTampering(evaluation, start, work.changes, [...ofTask, ...ofProject]);
  for (const check of ofProject)
    facts.checks.push(await gradeProjectCheck(evaluation, check, start, facts.tampering.length > 0));
  if (pulled) {
    const ofOthers = renewed.flatMap((other) => inOrder(ownChecks(other)));
    await doubtPulled(evaluation, { ...job, base }, pulled, { ofTask, ofProject, ofOthers }, facts);
  }

  const words = evaluatorCommand?.split(/[\s"'=;&|<>()]+/).map((word) => word.replace(/^\.\//, "")) ?? [];
  const ownProgram = changes.filter(({ path, before }) => before && words.includes(path)).map(({ path }) => path);
  if (ownProgram.length > 0)
    facts.doubts.push(doubt("The evaluator is the person's.", `The work changed it: ${listed(ownProgram)}.`));
  return facts;
}

export const doubtsAbout = ({ edited }: LeftOut): Grade[] =>
  edited.length > 0
    ? [
        doubt(
          "What was graded is the code as it stands.",
          `Commit these, which snapshots leave out: ${listed(edited)}.`,
        ),
      ]
    : [];

/** A check that passed before the work shows nothing about the work. */
export async function alreadyPassing(
  evaluation: Evaluation,
  { task }: Job,
  { start, checks }: Facts,
): Promise<string[]> {
  if (!start) return [];
  const notes: string[] = [];
  for (const check of inOrder(checks.filter(({ kind }) => kind === "check").map(({ text }) => text))) {
    // A whole suite is too slow to run twice for a note, and what must be done once is not run for one at all.
    const mayRun = !task?.once && !evaluation.rules.checks.some(({ run }) => run === check.command);
    if (await passedBefore(evaluation, start, check, mayRun))
      notes.push(`\`${check.command}\` already passed before the work began, so it does not show the work.`);
  }
  return notes;
}
