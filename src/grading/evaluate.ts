import { existsSync } from "node:fs";
import { freezeRules, rulesInForce } from "../records/grading-rules.ts";
import { screened } from "../records/read.ts";
import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { isPassed, type Verdict, type VerdictDetail, type VerdictDraft, verdictsOf } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { commitHandEdits, refuseReadOnlyHistory, write } from "../records/write.ts";
import { redactDeep } from "../system/redact.ts";
import { changesJob, takenBack } from "./changes-job.ts";
import type { Watching } from "./checkout/shell.ts";
import { Workbench } from "./checkout/workbench.ts";
import { shareOutProof } from "./crossing/claims.ts";
import type { Evaluation } from "./evaluation.ts";
import { type Facts, gatherFacts, ownChecks, surveyWork, type Work } from "./facts.ts";
import { type Graders, gradeJob } from "./grade.ts";
import { findUnmendedFailures, type Job, type Selection, taskJobs } from "./jobs.ts";
import { chooseEvaluator, type EvaluatorChoice } from "./judge/evaluator.ts";
import { type Halt, Judge } from "./judge/judge.ts";
import { findLeftOut, type LeftOut } from "./left-out.ts";
import { redactVerdict } from "./redact-verdict.ts";
import { type Rules, readRules } from "./rules.ts";
import { addUntestedHunks } from "./thorough.ts";
import { holdTrees, putVerdicts, resultOf } from "./verdicts.ts";

export interface EvaluateOptions extends Selection, EvaluatorChoice, Watching {
  /** The most to spend on the evaluator, in dollars. */
  maxUsd?: number;
  /** With this many minutes to spend on it, also finds the hunks of the work that no check notices. */
  thoroughMinutes?: number;
}

export interface EvaluateResult {
  /** The worst of the verdicts, or "nothing" where there was nothing to grade. */
  result: "pass" | "fail" | "ungraded" | "nothing";
  verdicts: VerdictDetail[];
  costUsd: number;
  halted?: Halt;
  /** What the person should know that is in no verdict. */
  notices: string[];
  /** The folder with the checks' full output and what they left. */
  evidence?: string;
}

const OUT_OF_SCOPE = "The code changed, but only outside the paths that the checks are for.";
const NO_MEASURE =
  "The code changed, but there is no task, check or recorded request to grade it against. Set a check: agentstate config checks 'COMMAND'";

/** Grades the work in the state's checkout, commits the verdicts, and reopens what failed. */
export async function evaluate(state: State, options: EvaluateOptions = {}): Promise<EvaluateResult> {
  refuseReadOnlyHistory(state, "evaluate");
  const rules = readRules(state);
  const snapping = snapshotOf(state);
  const [snapshot, { jobs, notices }] = await Promise.all([
    snapping,
    commitHandEdits(state).then(() => taskJobs(state, snapping, options)),
  ]);
  const { tree: code, head } = snapshot;
  const evaluator = chooseEvaluator(state, rules, options);
  const repeated: VerdictDetail[] = [];
  if (!options.ids?.length && jobs.every(({ previous }) => previous)) {
    repeated.push(...findUnmendedFailures(state, code));
    for (const { id, task } of repeated)
      notices.push(`The code is as it was when ${id} failed it. Mend it, and run \`agentstate task done ${task}\`.`);
    const changes = await changesJob(state, code, head);
    if (changes) jobs.push(changes);
  }
  if (rules.unapproved.length > 0)
    notices.push(
      `Changes to ${rules.unapproved.join(", ")} do not count until you approve them in \`agentstate review\`.`,
    );
  if (jobs.length === 0) {
    if (repeated.length > 0) return { result: "fail", verdicts: repeated, costUsd: 0, notices };
    for (const { notes } of await record(state, takenBack(state, code, head))) notices.push(...notes);
    notices.push("No task that is marked done waits here, and nothing changed since the last evaluation.");
    return { result: "nothing", verdicts: [], costUsd: 0, notices };
  }

  const { signal, onProgress } = options;
  const bench = new Workbench(state, rules, head, { signal, onProgress });
  const evaluation: Evaluation = { state, rules, bench, code, head, signal, onProgress, afresh: options.all };
  const judge = new Judge(evaluation, evaluator, options.maxUsd ?? rules.evaluator.maxUsd);
  const verdicts = [...repeated];
  const drafts: VerdictDraft[] = [];
  let hadNothingToGradeAgainst = false;
  try {
    const leftOut = await findLeftOut(state.project, snapshot);
    const graders = { judge, hasEvaluator: expectsEvaluator(state, rules, options) };
    for await (const draft of gradeAll(evaluation, graders, jobs, leftOut, options.thoroughMinutes)) {
      const isOutOfScope = rules.checks.length > 0 && rules.checks.every(({ paths }) => paths.length > 0);
      if (draft.criteria.length > 0) drafts.push(draft);
      else notices.push(...draft.notes, isOutOfScope ? OUT_OF_SCOPE : NO_MEASURE);
      hadNothingToGradeAgainst ||= draft.criteria.length === 0 && !isOutOfScope;
      // What was paid for is saved at once.
      if (draft.costUsd > 0) verdicts.push(...(await record(state, drafts.splice(0))));
    }
  } catch (error) {
    if (!signal?.aborted) throw error;
    notices.push("The evaluation was interrupted.");
  } finally {
    const [recorded] = await Promise.all([record(state, drafts), bench.close()]);
    verdicts.push(...recorded);
  }
  notices.push(...bench.warnings);
  const isWhole = !signal?.aborted && verdicts.every(isPassed);
  const best = verdicts.length > 0 ? "pass" : hadNothingToGradeAgainst ? "ungraded" : "nothing";
  return {
    result: verdicts.some(({ result }) => result === "fail") ? "fail" : isWhole ? best : "ungraded",
    verdicts,
    costUsd: judge.spentUsd,
    halted: judge.halted && redactDeep(judge.halted),
    notices,
    evidence: existsSync(bench.evidence) ? bench.evidence : undefined,
  };
}

/**
 * Whether the work is to be read by an evaluator. One that is set but cannot be reached still counts, and so does one
 * that an agent asks to do without: neither may turn a judgement into mere proof.
 */
function expectsEvaluator(state: State, rules: Rules, choice: EvaluatorChoice): boolean {
  const isNone = (name: string | undefined): boolean => name?.toLowerCase() === "none";
  const counted = state.byAgent && isNone(choice.evaluator) ? {} : choice;
  const named = counted.evaluatorCommand ?? counted.evaluator ?? rules.evaluator.command ?? rules.evaluator.name;
  return named ? !isNone(named) : chooseEvaluator(state, rules, {}).ask !== undefined;
}

/** Goes over all the jobs one step at a time, so that the checkout changes trees as seldom as it can. */
async function* gradeAll(
  evaluation: Evaluation,
  graders: Graders,
  jobs: Job[],
  leftOut: LeftOut,
  thoroughMinutes: number | undefined,
): AsyncGenerator<VerdictDraft> {
  const elapsed = new Map<Job, number>();
  const timed = async <T>(job: Job, step: () => Promise<T>): Promise<T> => {
    evaluation.signal?.throwIfAborted();
    const start = performance.now();
    const result = await step();
    elapsed.set(job, (elapsed.get(job) ?? 0) + performance.now() - start);
    return result;
  };
  const gathered: [Job, Facts][] = [];
  const surveyed: [Job, Work][] = [];
  const renewed = jobs.filter(({ previous }) => previous);
  for (const job of [...jobs.filter(({ previous }) => !previous), ...renewed])
    surveyed.push([job, await timed(job, () => surveyWork(evaluation, job))]);
  for (const [job, work] of surveyed) {
    evaluation.onProgress?.(job.task ? `${job.task.id}: ${job.title}` : job.title);
    const setting = { renewed, hasEvaluator: graders.hasEvaluator, evaluatorCommand: graders.judge.evaluator.command };
    gathered.push([job, await timed(job, () => gatherFacts(evaluation, job, work, setting))]);
  }
  shareOutProof(evaluation, gathered);
  if (thoroughMinutes) {
    const deadline = Date.now() + thoroughMinutes * 60_000;
    for (const [job, facts] of gathered.filter(([, { checks }]) => resultOf(checks) === "pass"))
      await timed(job, () => addUntestedHunks(evaluation, job, facts, deadline));
  }

  let testsAreInDoubt = false;
  for (const [job, facts] of gathered) {
    const draft = await timed(job, () => gradeJob(evaluation, graders, job, facts, leftOut));
    const isRenewal = job.previous && isPassed(draft) && ownChecks(job).length > 0;
    // Checks that pass on weakened tests renew nothing: the task stays stale.
    if (isRenewal && testsAreInDoubt) continue;
    if (!job.previous)
      testsAreInDoubt ||= draft.criteria.some(({ kind, result }) => kind === "tampering" && result !== "pass");
    yield { ...draft, seconds: Math.round((elapsed.get(job) ?? 0) / 100) / 10 };
  }
}

/** Commits the verdicts that say something new, and gives each draft the id that it is recorded under. */
async function record(state: State, drafts: VerdictDraft[]): Promise<VerdictDetail[]> {
  const newest = (draft: VerdictDraft): Verdict | undefined => verdictsOf(state, draft.task).at(-1);
  const isNews = (draft: VerdictDraft): boolean => {
    const last = newest(draft);
    const stands = last?.frozen === draft.frozen && (draft.task !== undefined || last.worktree === draft.worktree);
    if (!last || !stands) return true;
    // A pass that has not aged needs no successor.
    if (!draft.base && isPassed(draft) && isPassed(last) && last.content === draft.content) return false;
    // A re-check that could not be made takes nothing away.
    if (!draft.base && draft.result === "ungraded" && isPassed(last)) return false;
    const marks = (verdict: Pick<VerdictDetail, "criteria">): string =>
      String(verdict.criteria.map(({ key, result }) => key + result).sort());
    const isSame =
      last.code === draft.code && last.result === draft.result && marks(readVerdict(state, last)) === marks(draft);
    return (
      !isSame ||
      draft.costUsd > 0 ||
      (draft.question !== undefined && draft.question !== readVerdict(state, last).question)
    );
  };
  const news = drafts.filter(isNews);
  if (news.length > 0) {
    const writing = write(state, "evaluate", (tx) => {
      const [first] = news as [VerdictDraft];
      tx.subject = `Evaluate ${news.length > 1 ? `${news.length} tasks` : `${first.task ?? "the changes"}: ${first.result}`}`;
      freezeRules(tx, rulesInForce(tx));
      putVerdicts(tx, news);
    });
    await Promise.all([writing, holdTrees(state, news)]);
  }
  return drafts.map((draft) => ({ ...(newest(draft) as Verdict), ...screened(state, redactVerdict(draft)) }));
}
