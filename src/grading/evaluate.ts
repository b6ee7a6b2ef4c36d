import { existsSync } from "node:fs";
import { freezeRules, rulesInForce } from "../records/grading-rules.ts";
import { screened } from "../records/read.ts";
import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { redactDeep } from "../records/transaction.ts";
import { isPassed, type Verdict, type VerdictDetail, type VerdictDraft, verdictsOf } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { commitHandEdits, refuseReadOnlyHistory, write } from "../records/write.ts";
import { changesJob, takenBack } from "./changes-job.ts";
import type { Watching } from "./checkout/shell.ts";
import { Workbench } from "./checkout/workbench.ts";
import type { Evaluation } from "./evaluation.ts";
import {
  alreadyPassing,
  type Facts,
  gatherFacts,
  type LeftOut,
  leftOutOf,
  ownChecks,
  surveyWork,
  type Work,
} from "./facts.ts";
import { gradeJob } from "./grade.ts";
import { type Job, type Selection, taskJobs } from "./jobs.ts";
import { chooseEvaluator, type EvaluatorChoice } from "./judge/evaluator.ts";
import { type Halt, Judge } from "./judge/judge.ts";
import { readRules } from "./rules.ts";
import { holdTrees, putVerdicts, resultOf } from "./verdicts.ts";

export interface EvaluateOptions extends Selection, EvaluatorChoice, Watching {
  /** The most to spend on the evaluator, in dollars. */
  maxUsd?: number;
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
  if (!options.ids?.length && jobs.every(({ previous }) => previous)) {
    const changes = await changesJob(state, code, head);
    if (changes) jobs.push(changes);
  }
  if (rules.unapproved.length > 0)
    notices.push(
      `Changes to ${rules.unapproved.join(", ")} do not count until you approve them in \`agentstate review\`.`,
    );
  if (jobs.length === 0) {
    for (const { notes } of await record(state, takenBack(state, code, head))) notices.push(...notes);
    notices.push("No task that is marked done waits here, and nothing changed since the last evaluation.");
    return { result: "nothing", verdicts: [], costUsd: 0, notices };
  }

  const { signal, onProgress } = options;
  const bench = new Workbench(state, rules, head, { signal, onProgress });
  const evaluation: Evaluation = { state, rules, bench, code, head, signal, onProgress, afresh: options.all };
  const judge = new Judge(evaluation, evaluator, options.maxUsd ?? rules.evaluator.maxUsd);
  const verdicts: VerdictDetail[] = [];
  const drafts: VerdictDraft[] = [];
  try {
    for await (const draft of gradeAll(evaluation, judge, jobs, await leftOutOf(evaluation, snapshot))) {
      if (draft.criteria.length > 0) drafts.push(draft);
      else notices.push(rules.checks.length > 0 ? OUT_OF_SCOPE : NO_MEASURE);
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
  const best = verdicts.length > 0 ? "pass" : notices.includes(NO_MEASURE) ? "ungraded" : "nothing";
  return {
    result: verdicts.some(({ result }) => result === "fail") ? "fail" : isWhole ? best : "ungraded",
    verdicts,
    costUsd: judge.spentUsd,
    halted: judge.halted && redactDeep(judge.halted),
    notices,
    evidence: existsSync(bench.evidence) ? bench.evidence : undefined,
  };
}

/** Goes over all the jobs one step at a time, so that the checkout changes trees as seldom as it can. */
async function* gradeAll(
  evaluation: Evaluation,
  judge: Judge,
  jobs: Job[],
  leftOut: LeftOut,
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
    gathered.push([job, await timed(job, () => gatherFacts(evaluation, job, work, renewed, judge.evaluator.command))]);
  }
  for (const [job, facts] of gathered.filter(([, { checks }]) => resultOf(checks) === "pass"))
    facts.notes.push(...(await timed(job, () => alreadyPassing(evaluation, job, facts))));

  let testsAreInDoubt = false;
  for (const [job, facts] of gathered) {
    const draft = await timed(job, () => gradeJob(evaluation, judge, job, facts, leftOut));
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
  return drafts.map((draft) => ({ ...(newest(draft) as Verdict), ...screened(state, redactDeep(draft)) }));
}
