import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { contentOf } from "../records/staleness.ts";
import { criterionKey } from "../records/task.ts";
import { type GradedCriterion, type VerdictDraft, verdictsOf } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { OBSERVED } from "./checkout/evidence.ts";
import { listed } from "./checks/grade-checks.ts";
import type { Evaluation, Grade } from "./evaluation.ts";
import { doubtsAbout, type Facts, type LeftOut } from "./facts.ts";
import { findingsOf, NOT_ASKED } from "./findings.ts";
import type { Job } from "./jobs.ts";
import type { Judge, Judged } from "./judge/judge.ts";
import { confirmQuote } from "./judge/quotes.ts";
import { PERSON, resultOf, ungraded } from "./verdicts.ts";

/** Reaches a verdict from the facts and, only if those leave it open, the evaluator's opinion. */
export async function gradeJob(
  evaluation: Evaluation,
  judge: Judge,
  job: Job,
  facts: Facts,
  leftOut: LeftOut,
): Promise<Omit<VerdictDraft, "seconds">> {
  const { state, bench, code, head } = evaluation;
  const { previous } = job;
  const spentBefore = judge.spentUsd;
  if (previous) await bench.show(code);
  const stated = job.criteria.map((criterion) => ungraded(criterion, criterionKey(criterion), NOT_ASKED));
  const carried = (previous?.criteria ?? []).filter(
    (grade) => !facts.checks.some(({ key }) => key === grade.key) && stillHolds(evaluation, job, grade),
  );
  const open = stated.filter(({ kind, key }) => kind === "prose" && !carried.some((grade) => grade.key === key));
  const asked = [...open, ...facts.tampering];
  const settled = [...facts.checks, ...personsObjection(evaluation, job)];
  const judged: Judged =
    resultOf(settled) === "pass"
      ? await judge.judge({ ...job, base: facts.start }, asked, facts.checks, {
          changes: facts.changes,
          testPaths: [],
          crossed: [],
        })
      : { grades: asked.map((grade) => ({ ...grade, reason: NOT_ASKED })), findings: [], cited: [] };
  const grades = [...settled, ...judged.grades, ...facts.doubts, ...doubtsAbout(leftOut)];
  const outcome = resultOf(grades);
  // A failure in a checkout that lacks part of the work is not known to be the work's.
  const result = outcome === "fail" && leftOut.edited.length > 0 ? "ungraded" : outcome;

  const citesMore = judged.cited.some((path) => !facts.touched.includes(path));
  const files = citesMore ? [...new Set([...facts.touched, ...judged.cited])].sort() : facts.touched;
  if (citesMore) await bench.show(code);
  const kept = new Set([...facts.checks.flatMap(({ run }) => run?.folder ?? []), join(bench.evidence, OBSERVED)]);
  const missing =
    leftOut.added.length > 0 ? [`Left out of the checkout until committed: ${listed(leftOut.added)}.`] : [];
  return {
    ...{ task: job.task?.id, title: job.title, frozen: job.frozen },
    ...{ code, base: job.base, commit: head, worktree: state.project.worktree },
    result: result === "pass" && previous ? previous.result : result,
    criteria: [...grades, ...carried].map(({ key, kind, text, result, reason, evidence }) => ({
      ...{ key, kind, text, result, reason, evidence },
    })),
    findings: [...new Set([...findingsOf(grades), ...judged.findings, ...(result === "fail" ? missing : [])])],
    notes: [
      ...(previous ? [`A re-check of ${previous.id}.`] : []),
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
    costUsd: judge.spentUsd - spentBefore,
  };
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

/** Marking the same code done again does not get round a person who turned it down. */
function personsObjection({ state, code }: Evaluation, { task }: Job): Grade[] {
  const byPerson = verdictsOf(state, task?.id)
    .filter((verdict) => verdict.code === code)
    .map((verdict) => readVerdict(state, verdict))
    .findLast(({ evaluator }) => evaluator === PERSON);
  if (byPerson?.result !== "fail") return [];
  const [finding = ""] = byPerson.findings;
  const text = `A person turned this same code down in ${byPerson.id}.`;
  return [{ key: "person", kind: "prose", text, result: "fail", reason: finding, finding, evidence: [] }];
}
