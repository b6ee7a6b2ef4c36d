// Reaches a verdict from the facts and, only if those leave it open, the evaluator's opinion.
import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { contentOf } from "../records/staleness.ts";
import { criterionKey, isImplied } from "../records/task.ts";
import { type GradedCriterion, type VerdictDraft, verdictsOf } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { listed } from "../system/text.ts";
import { OBSERVED } from "./checkout/evidence.ts";
import { keyOfProof } from "./crossing/claims.ts";
import { describeProof } from "./crossing/proof.ts";
import type { Evaluation, Grade } from "./evaluation.ts";
import type { Facts } from "./facts.ts";
import { findingsOf, NOT_ASKED } from "./findings.ts";
import type { Job } from "./jobs.ts";
import type { Judge, Judged } from "./judge/judge.ts";
import { confirmQuote } from "./judge/quotes.ts";
import { doubtsAbout, type LeftOut } from "./left-out.ts";
import { PERSON, resultOf, ungraded } from "./verdicts.ts";

export interface Graders {
  judge: Judge;
  /** With none, a task's title is settled by proof. */
  hasEvaluator: boolean;
}

export async function gradeJob(
  evaluation: Evaluation,
  { judge, hasEvaluator }: Graders,
  job: Job,
  facts: Facts,
  leftOut: LeftOut,
): Promise<Omit<VerdictDraft, "seconds">> {
  const { state, bench, code, head } = evaluation;
  const { previous } = job;
  const spentBefore = judge.spentUsd;
  if (previous) await bench.show(code);
  const carried = (previous?.criteria ?? []).filter(
    (grade) => !facts.checks.some(({ key }) => key === grade.key) && stillHolds(evaluation, job, grade),
  );
  const prose = job.criteria
    .filter(({ kind }) => kind === "prose")
    .map((criterion) => ungraded(criterion, criterionKey(criterion), NOT_ASKED))
    .filter(({ key }) => !carried.some((grade) => grade.key === key));
  const byProof = hasEvaluator || previous ? [] : prose.filter(({ text }) => isImplied(text));
  const asked = [...prose.filter((grade) => !byProof.includes(grade)), ...facts.questions, ...facts.earlierQuestions];

  const settled = [...facts.checks, ...findObjection(evaluation, job, hasEvaluator)];
  const isWorthAsking = resultOf(settled) === "pass";
  const judged: Judged = isWorthAsking
    ? await judge.judge({ ...job, base: facts.start }, asked, facts.checks, facts.observations)
    : { grades: asked.map((grade) => ({ ...grade, reason: NOT_ASKED })), findings: [], cited: [] };
  const grades = [
    ...settled,
    ...(isWorthAsking ? byProof.map((grade) => gradeByProof(grade, job, facts)) : []),
    ...judged.grades.map((grade) => leaveEarlierChangeToPerson(grade, facts)),
    ...facts.doubts,
    ...doubtsAbout(leftOut),
  ];
  const outcome = resultOf(grades);
  // A failure in a checkout that lacks part of the work is not known to be the work's.
  const result = outcome === "fail" && leftOut.edited.length > 0 ? "ungraded" : outcome;
  // A verdict stands only while it covers each criterion of its task, graded or not.
  const unreached = isWorthAsking
    ? []
    : byProof.map((grade) => ({ ...grade, kind: "proof" as const, reason: NOT_SOUGHT }));

  const citesMore = judged.cited.some((path) => !facts.touched.includes(path));
  const files = citesMore ? [...new Set([...facts.touched, ...judged.cited])].sort() : facts.touched;
  if (citesMore) await bench.show(code);
  const kept = new Set([...facts.checks.flatMap(({ run }) => run?.folder ?? []), join(bench.evidence, OBSERVED)]);
  const missing =
    leftOut.added.length > 0 ? [`Left out of the checkout until committed: ${listed(leftOut.added)}.`] : [];
  return {
    task: job.task?.id,
    title: job.title,
    frozen: job.frozen,
    code,
    base: job.base,
    commit: head,
    worktree: state.project.worktree,
    result: result === "pass" && previous ? previous.result : result,
    criteria: [...grades, ...unreached, ...carried].map(toCriterion),
    findings: [...new Set([...findingsOf(grades), ...judged.findings, ...(result === "fail" ? missing : [])])],
    notes: [
      ...(previous ? [`A re-check of ${previous.id}.`] : []),
      ...(facts.proof.length > 0 && byProof.length === 0 ? [describeProof(facts.proof)] : []),
      ...grades.flatMap(({ notes = [] }) => notes),
      ...facts.notes,
      ...(judged.notes ?? []),
      ...(result === "fail" ? [] : missing),
    ],
    files,
    content: citesMore ? contentOf(bench.folder, files) : facts.content,
    evaluator: asked.length === 0 && previous ? previous.evaluator : judge.evaluator.name,
    evidence: [...kept].filter(existsSync).map((folder) => `${basename(bench.evidence)}/${basename(folder)}`),
    model: asked.length === 0 ? previous?.model : judged.model,
    question: judged.question,
    proof: [...new Set(facts.proof.map(keyOfProof))],
    costUsd: judge.spentUsd - spentBefore,
  };
}

const NOT_SOUGHT = "No proof counts until the checks pass.";

function toCriterion({ key, kind, text, result, reason, evidence }: GradedCriterion): GradedCriterion {
  return { key, kind, text, result, reason, evidence };
}

function gradeByProof(grade: Grade, { task }: Job, { proof, isProofOfOthers, checks, changes }: Facts): Grade {
  if (proof.length > 0) return { ...grade, kind: "proof", result: "pass", reason: describeProof(proof) };
  const unproven = (reason: string, step: string): Grade => {
    const finding = `${step}, or run \`agentstate evaluate --evaluator claude\`.`;
    return { ...grade, kind: "proof", result: "ungraded", reason, finding };
  };
  if (isProofOfOthers)
    return unproven(
      "What fails without the changes since this task began is other tasks' work.",
      `Reopen the task with \`agentstate task reopen ${task?.id}\`, add a test that fails without its own work, and mark it done`,
    );
  if (checks.length === 0)
    return unproven(
      "There is no evaluator, and no check that could show the work.",
      `Add a check that fails without this work, with \`agentstate task edit ${task?.id} --check COMMAND\``,
    );
  if (checks.some(({ check }) => check.isOnce))
    return unproven(
      "The check of a `--once` task never runs on the starting code, so it cannot show the work.",
      `Accept it yourself with \`agentstate review accept ${task?.id}\``,
    );
  if (changes.length === 0)
    return unproven("No file changed since the task started.", "Do the work, with a test that fails without it");
  return unproven(
    "No test or check fails without this work.",
    "Add a test that fails without this work and passes with it, in a file or module of tests",
  );
}

/** What was changed before the task started may not be the builder's doing, so it cannot send the task back. */
function leaveEarlierChangeToPerson(grade: Grade, { earlierQuestions }: Facts): Grade {
  const isEarlier = earlierQuestions.some(({ key }) => key === grade.key);
  return isEarlier && grade.result === "fail" ? { ...grade, result: "waiting" } : grade;
}

/** On a re-check, an opinion stands while the project's files still hold what it quoted. A person's always stands. */
function stillHolds({ bench }: Evaluation, { previous, rejudges }: Job, grade: GradedCriterion): boolean {
  if (grade.kind === "project") return false;
  if (grade.kind !== "prose" || previous?.result === "accepted") return true;
  const inFiles = grade.evidence.filter(({ source }) => previous?.files.includes(source));
  return (
    !rejudges &&
    inFiles.every(({ source, quote }) =>
      confirmQuote(bench.folder, [], { file: source, quote: quote.replace(/…$/, "") }),
    )
  );
}

/** Marking the same code done again gets round neither a person who turned it down nor, by doing without it, an evaluator. */
function findObjection({ state, code }: Evaluation, { task }: Job, hasEvaluator: boolean): Grade[] {
  const wasJudged = ({ kind, result }: GradedCriterion): boolean =>
    (kind === "prose" || kind === "tampering") && (result === "pass" || result === "fail");
  const last = verdictsOf(state, task?.id)
    .filter((verdict) => verdict.code === code)
    .map((verdict) => readVerdict(state, verdict))
    .findLast(
      ({ evaluator, criteria, question }) =>
        evaluator === PERSON || (!hasEvaluator && question !== undefined && criteria.some(wasJudged)),
    );
  if (last?.result !== "fail") return [];
  const [finding = ""] = last.findings;
  const text = `${last.evaluator === PERSON ? "A person" : "The evaluator"} turned this same code down in ${last.id}.`;
  return [{ key: "person", kind: "prose", text, result: "fail", reason: finding, finding, evidence: [] }];
}
