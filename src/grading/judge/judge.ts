import { join } from "node:path";
import type { SessionResult } from "../../agents/headless.ts";
import { jsonIn } from "../../agents/plain-answer.ts";
import { quoteInline } from "../../records/quote.ts";
import { verdictsOf } from "../../records/verdict.ts";
import { readVerdict } from "../../records/verdict-report.ts";
import { digest } from "../../system/digest.ts";
import { clip, plural } from "../../system/text.ts";
import { collectEvidence, OBSERVED, writeEvidence } from "../checkout/evidence.ts";
import { CannotRun } from "../checkout/shell.ts";
import { removeFolder } from "../checkout/sweep.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import type { Job } from "../jobs.ts";
import type { Observations } from "../observations.ts";
import { EvaluatorFault, type Judgement, readAnswer } from "./answer.ts";
import * as brief from "./brief.ts";
import type { Evaluator } from "./evaluator.ts";
import { patchBetween } from "./patch.ts";
import { confirmQuote, type Exhibit } from "./quotes.ts";

/** Why no more is asked of the evaluator in this evaluation. */
export interface Halt {
  outcome: "usage-limit" | "not-logged-in" | "out-of-budget";
  text: string;
  resetsAt?: number;
}

export interface Judged {
  grades: Grade[];
  findings: string[];
  /** The project's files that the evidence names. */
  cited: string[];
  /** Set where the evaluator answered. */
  question?: string;
  notes?: string[];
}

const ATTEMPTS = 2;

const isHalt = (result: SessionResult): result is SessionResult & Halt =>
  ["usage-limit", "not-logged-in", "out-of-budget"].includes(result.outcome);

const unjudged = (asked: Grade[], reason: string): Judged => ({
  grades: asked.map((grade) => ({ ...grade, result: "ungraded", reason })),
  findings: [],
  cited: [],
});

/** Puts prose criteria to the evaluator, within one evaluation's spending cap. */
export class Judge {
  spentUsd = 0;
  halted?: Halt;

  constructor(
    private readonly evaluation: Evaluation,
    readonly evaluator: Evaluator,
    private readonly maxUsd: number,
  ) {}

  async judge(job: Job, asked: Grade[], checks: Grade[], _observations: Observations): Promise<Judged> {
    const { state, rules, code, bench } = this.evaluation;
    if (asked.length === 0) return unjudged([], "");
    const artifacts = brief.builderExhibits(state, job, asked);
    const shown = artifacts.map(({ content }) => digest(content.toString("latin1")));
    const criteria = asked.map(({ key }) => key).sort();
    const how = [this.evaluator.name, rules.prompt, rules.evaluator.canRun];
    const question = digest(JSON.stringify([code, criteria, shown, how]));
    const earlier = this.answerTo(question, job, asked);
    if (earlier) return earlier;
    if (!this.evaluator.ask) {
      const { grades, ...rest } = unjudged(asked, this.evaluator.whyNot);
      const waiting = (grade: Grade): Grade => (grade.kind === "tampering" ? { ...grade, result: "waiting" } : grade);
      return { ...rest, grades: grades.map(waiting) };
    }

    const patch = job.base ? bench.scrub(await patchBetween(state.project, job.base, code)) : "";
    const exhibits = [brief.patchExhibit(patch), ...brief.checkExhibits(checks), ...artifacts];
    const prompt = brief.promptFor({ job, asked, checks, exhibits, patch, canRun: rules.evaluator.canRun });
    let fault = "";
    for (let attempt = 1; attempt <= ATTEMPTS && !this.isHalted(); attempt++) {
      this.evaluation.onProgress?.(
        `asking ${this.evaluator.name} about ${plural(asked.length, "criterion", "criteria")}`,
      );
      try {
        const retry = fault && `\n\nAn earlier answer to this was void: ${quoteInline(fault, 600)}`;
        return { ...(await this.ask(prompt + retry, asked, exhibits)), question };
      } catch (error) {
        if (error instanceof CannotRun) return unjudged(asked, error.message);
        if (!(error instanceof EvaluatorFault)) throw error;
        fault = error.message;
      }
    }
    return unjudged(asked, this.halted?.text ?? `The evaluator failed twice. ${fault}`);
  }

  private isHalted(): boolean {
    if (this.spentUsd >= this.maxUsd)
      this.halted ??= { outcome: "out-of-budget", text: `The spending cap of $${this.maxUsd} was reached.` };
    return this.halted !== undefined;
  }

  /** The same question gets the same answer: it is not paid for twice, and cannot be asked until it passes. */
  private answerTo(question: string, { task }: Job, asked: Grade[]): Judged | undefined {
    const { state, code } = this.evaluation;
    const verdict = verdictsOf(state, task?.id)
      .filter((candidate) => candidate.code === code)
      .map((candidate) => readVerdict(state, candidate))
      .find((candidate) => candidate.question === question);
    if (!verdict) return undefined;
    return {
      grades: asked.map((grade) => ({ ...grade, ...verdict.criteria.find(({ key }) => key === grade.key) })),
      findings: verdict.findings,
      cited: verdict.files,
      question,
      notes: [`The evaluator's answer is that of ${verdict.id}: the code and the criteria are the same.`],
    };
  }

  private async ask(prompt: string, asked: Grade[], exhibits: Exhibit[]): Promise<Judged> {
    const { bench, code, rules, signal } = this.evaluation;
    const { canRun } = rules.evaluator;
    await (canRun ? bench.prepare(code, []) : bench.show(code));
    removeFolder(join(bench.folder, brief.EVIDENCE_FOLDER));
    for (const { path, content } of exhibits) writeEvidence(join(bench.folder, path), content);
    const result = await this.evaluator.ask?.({
      ...{ cwd: bench.folder, instructions: rules.prompt, prompt, signal },
      maxUsd: this.maxUsd - this.spentUsd,
      env: canRun ? bench.env : undefined,
    });
    if (!result) throw new EvaluatorFault("There is none.");
    this.spentUsd += result.costUsd;
    signal?.throwIfAborted();
    const observed = canRun ? this.keepObserved() : [];
    // Quotes are looked up in the code as it was given, whatever the evaluator did to its copy.
    await bench.show(code, { again: true });
    if (isHalt(result)) this.halted = { outcome: result.outcome, text: result.text, resetsAt: result.resetsAt };
    if (result.outcome !== "finished") throw new EvaluatorFault(clip(result.text, 600));

    const { judgements, findings } = readAnswer(result.answer ?? jsonIn(result.text), asked.length);
    const cited: string[] = [];
    const grades = asked.map((grade, index): Grade => {
      const { pass, needsPerson, reason, evidence } = judgements[index] as Judgement;
      const confirmed = evidence.map((citation) => confirmQuote(bench.folder, [...exhibits, ...observed], citation));
      const invented = evidence[confirmed.indexOf(undefined)];
      if (pass && !needsPerson && (invented || evidence.length === 0)) {
        const why = invented ? `"${clip(invented.quote, 200)}" is not in ${invented.file}` : "it cites no evidence";
        throw new EvaluatorFault(`It passed criterion ${index + 1}, but ${why}.`);
      }
      cited.push(...confirmed.flatMap((citation) => citation?.file ?? []));
      return {
        ...grade,
        result: needsPerson ? "waiting" : pass ? "pass" : "fail",
        reason: clip(reason.trim() || "The evaluator gave no reason.", 2000),
        evidence: confirmed
          .flatMap((found) => (found ? { source: found.source, quote: found.quote } : []))
          .slice(0, 10),
      };
    });
    return { grades, findings: findings.slice(0, 20).map((finding) => clip(finding, 2000)), cited };
  }

  private keepObserved(): Exhibit[] {
    const { bench } = this.evaluation;
    const kept = join(bench.evidence, OBSERVED);
    collectEvidence(join(bench.folder, brief.OBSERVED_FOLDER), kept, bench.scrub);
    return brief.filesAsExhibits(kept, brief.OBSERVED_FOLDER, (name) => `${name}, saved by the evaluator`);
  }
}
