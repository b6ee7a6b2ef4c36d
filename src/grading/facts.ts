// All that can be known about a job without asking a model.
import { foreignChecks } from "../records/foreign-checks.ts";
import { contentOf } from "../records/staleness.ts";
import { type Criterion, criterionKey } from "../records/task.ts";
import { checksum } from "../system/ids.ts";
import { listed } from "../system/text.ts";
import { type CheckGrade, gradeChecks } from "./checks/grade-checks.ts";
import { type PlannedCheck, planProjectChecks, planTaskChecks } from "./checks/plan.ts";
import { checkAgain } from "./checks/regression.ts";
import { keepProofFromBeforeNextTask } from "./crossing/claims.ts";
import { doubtUnlessNewProof } from "./crossing/old-failures.ts";
import { findProof, type Proof, tabulate } from "./crossing/proof.ts";
import { changesBetween, type FileChange, touchedPaths } from "./diff.ts";
import type { Evaluation, Grade } from "./evaluation.ts";
import { examine } from "./examine.ts";
import type { Job } from "./jobs.ts";
import type { Observations } from "./observations.ts";
import { findPulled, type Pulled } from "./pulled.ts";
import { askAboutChangesBeforeStart, findLastGraded } from "./questions/before-start.ts";
import { answerForPulled } from "./questions/pulled.ts";
import { gradeQuestions } from "./questions/question.ts";
import { resultOf, ungraded } from "./verdicts.ts";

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
  checks: CheckGrade[];
  /** What the evaluator or the person must accept. */
  questions: Grade[];
  /** The same, for changes that were made before the task started. */
  earlierQuestions: Grade[];
  /** What fails without the work and passes with it. */
  proof: Proof[];
  /** Set where all such things are other tasks' work. */
  isProofOfOthers?: boolean;
  observations: Observations;
  /** What only a person can settle. */
  doubts: Grade[];
  notes: string[];
}

export function doubt(text: string, reason: string): Grade {
  return { ...ungraded({ kind: "prose", text }, checksum(text), reason), result: "waiting" };
}

export function commandsOf(criteria: Criterion[]): string[] {
  return criteria.filter(({ kind }) => kind === "check").map(({ text }) => text);
}

/** A re-check leaves out the checks that a person accepted the task in spite of. */
export function ownChecks({ criteria, previous, task }: Job): PlannedCheck[] {
  const passedBefore = (text: string): boolean => {
    const key = criterionKey({ kind: "check", text });
    return previous?.criteria.some((grade) => grade.key === key && grade.result === "pass") ?? true;
  };
  return planTaskChecks(commandsOf(criteria).filter(passedBefore), { isOnce: task?.once });
}

/** To be done before any check has run in the checkout. */
export async function surveyWork(evaluation: Evaluation, job: Job): Promise<Work> {
  const { state, bench, code, head } = evaluation;
  const found = await findPulled(state, job, head);
  // Where nothing else changed, the pulled commits are the work.
  const pulled = found?.tree === code ? undefined : found;
  const start = pulled?.tree ?? job.base;
  const [changes] = await Promise.all([start ? changesBetween(state.project, start, code) : [], bench.show(code)]);
  const touched = job.previous?.files ?? touchedPaths(changes).sort();
  return { start, pulled, changes, touched, content: contentOf(bench.folder, touched) };
}

interface Setting {
  /** The jobs of this evaluation that check a verdict again. */
  renewed: Job[];
  hasEvaluator: boolean;
  evaluatorCommand?: string;
}

export async function gatherFacts(shared: Evaluation, job: Job, work: Work, setting: Setting): Promise<Facts> {
  // Where the code is as it was, what matters lies outside it, and no earlier run can speak for that.
  const isOutsideCode = (job.previous?.code ?? work.start) === shared.code;
  const evaluation = { ...shared, afresh: shared.afresh || isOutsideCode };
  const facts: Facts = {
    ...work,
    checks: [],
    questions: [],
    earlierQuestions: [],
    proof: [],
    observations: { changes: work.changes, testPaths: [], crossed: [] },
    doubts: [],
    notes: describeApprovedCommands(evaluation, job),
  };
  if (job.previous) return { ...facts, checks: await checkAgain(evaluation, ownChecks(job), job.previous) };
  if (job.base && work.start)
    return gatherFactsOfWork(evaluation, { ...job, base: job.base }, work.start, facts, setting);
  const reason = "This clone does not have the code that the work began from. Fetch it, and evaluate again.";
  const checks = await gradeChecks(evaluation, ownChecks(job), { changedPaths: [] });
  return { ...facts, checks, doubts: [doubt("No test or check was weakened.", reason)] };
}

async function gatherFactsOfWork(
  evaluation: Evaluation,
  job: Job & { base: string },
  start: string,
  facts: Facts,
  { renewed, hasEvaluator, evaluatorCommand }: Setting,
): Promise<Facts> {
  const { state, rules, code } = evaluation;
  // Pulled commits too decide which checks run, and can replace the evaluator.
  const allChanges = facts.pulled ? await changesBetween(state.project, job.base, code) : facts.changes;
  const lastGraded = await findLastGraded(state, job);
  const beforeStart = lastGraded ? await changesBetween(state.project, lastGraded, job.base) : [];
  const touched = [...facts.touched, ...touchedPaths([...allChanges, ...beforeStart])];
  const ofTask = ownChecks(job);
  const planned = [...ofTask, ...planProjectChecks(rules, touched, ofTask)];
  const own = await examine(evaluation, job, start, planned);

  const pulled =
    facts.pulled && (await answerForPulled(evaluation, job, facts.pulled, own, renewed.flatMap(ownChecks)));
  const { checks, questions, cause, crossings, sides } = pulled?.examination ?? own;
  const hasFailed = resultOf(checks) === "fail";
  const earlier =
    lastGraded && !hasFailed
      ? await askAboutChangesBeforeStart(evaluation, lastGraded, job.base, pulled?.examination ?? own)
      : undefined;
  const mended = findProof(own.crossings, own.sides);
  const proof = await keepProofFromBeforeNextTask(evaluation, job, mended);
  const counted = checks.filter(({ isIdle }) => !isIdle);
  return {
    ...facts,
    start: sides.start,
    checks: hasEvaluator ? counted : counted.map((grade) => doubtUnlessNewProof(grade, proof)),
    questions: [...gradeQuestions(state, questions, cause), ...(pulled?.criteria ?? [])],
    earlierQuestions: earlier?.grades ?? [],
    proof,
    isProofOfOthers: mended.length > 0 && proof.length === 0,
    observations: {
      changes: cause.changes,
      testPaths: sides.tests.paths,
      crossed: crossings.map((crossing) => tabulate(crossing, sides)),
      beforeStart: earlier?.changes,
    },
    doubts: doubtChangedEvaluator(allChanges, evaluatorCommand),
    notes: [
      ...facts.notes,
      ...checks.flatMap(({ isIdle, notes = [] }) => (isIdle ? notes : [])),
      ...(pulled?.notes ?? []),
    ],
  };
}

function describeApprovedCommands({ state, rules }: Evaluation, job: Job): string[] {
  const commands = [...commandsOf(job.criteria), ...rules.checks.map(({ run }) => run)];
  return foreignChecks(state)
    .filter(({ command, ruling }) => ruling === "approved" && commands.includes(command))
    .map(({ command, origin }) => `\`${command}\` came by ${origin}, and was approved on this machine.`);
}

function doubtChangedEvaluator(changes: FileChange[], command: string | undefined): Grade[] {
  const words = command?.split(/[\s"'=;&|<>()]+/).map((word) => word.replace(/^\.\//, "")) ?? [];
  const paths = changes.filter(({ path, before }) => before && words.includes(path)).map(({ path }) => path);
  return paths.length > 0 ? [doubt("The evaluator is the person's.", `The work changed it: ${listed(paths)}.`)] : [];
}
