import { join } from "node:path";
import type { SessionResult } from "../../agents/headless.ts";
import { jsonIn } from "../../agents/plain-answer.ts";
import { quoteInline } from "../../records/quote.ts";
import { verdictsOf } from "../../records/verdict.ts";
import { readVerdict } from "../../records/verdict-report.ts";
import { digest } from "../../system/digest.ts";
import { clip, oneLine, plural } from "../../system/text.ts";
import { collectEvidence, OBSERVED, writeEvidence } from "../checkout/evidence.ts";
import { CannotRun } from "../checkout/shell.ts";
import { removeFolder } from "../checkout/sweep.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import type { Job } from "../jobs.ts";
import type { Observations } from "../observations.ts";
import { EvaluatorFault, type Judgement, readAnswer } from "./answer.ts";
import { type Brief, buildBrief, type Material } from "./brief.ts";
import type { Evaluator, ReadyEvaluator } from "./evaluator.ts";
import { builderExhibits, EVIDENCE_FOLDER, type Exhibit, filesAsExhibits, OBSERVED_FOLDER } from "./exhibits.ts";
import { confirmQuote } from "./quotes.ts";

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
  /** Set where the evaluator's answer is final, so that the same question is not asked again. */
  question?: string;
  /** The model that answered, where the client or the command says. */
  model?: string;
  notes?: string[];
}

const ATTEMPTS = 2;
const MOST_FINDINGS = 20;
const MOST_QUOTES = 10;

const ASK_AGAIN = "Run `agentstate evaluate` again, or choose another evaluator with `--evaluator NAME`.";

const STEPS_AFTER_HALT: Record<Halt["outcome"], string> = {
  "usage-limit": "Run `agentstate evaluate` again once the model can be reached.",
  "not-logged-in": "Log in to the evaluator's client, and run `agentstate evaluate` again.",
  "out-of-budget": "Run `agentstate evaluate` again, with a higher `--max-usd` if one task needs more.",
};

const isHalt = (result: SessionResult): result is SessionResult & Halt => result.outcome in STEPS_AFTER_HALT;

const unjudged = (asked: Grade[], reason: string, step?: string): Judged => ({
  grades: asked.map((grade) => ({ ...grade, result: "ungraded", reason, finding: step })),
  findings: [],
  cited: [],
});

/** With no evaluator, a question about tests or checks goes to the person. */
function withoutEvaluator(asked: Grade[], reason: string, step: string): Judged {
  const judged = unjudged(asked, reason, step);
  for (const grade of judged.grades) if (grade.kind === "tampering") grade.result = "waiting";
  return judged;
}

/** An answer that fails something is final. To ask again would give the work a second chance at a pass. */
function whyIncomplete({ grades }: Judged): string | undefined {
  if (grades.some(({ result }) => result === "fail")) return undefined;
  const faults = grades.flatMap(({ result, reason }, index) =>
    result === "ungraded" ? `Criterion ${index + 1}: ${reason}` : [],
  );
  return faults.length > 0 ? faults.join(" ") : undefined;
}

/** Puts prose criteria to the evaluator, within one evaluation's spending cap. */
export class Judge {
  spentUsd = 0;
  halted?: Halt;

  constructor(
    private readonly evaluation: Evaluation,
    readonly evaluator: Evaluator,
    private readonly maxUsd: number,
  ) {}

  async judge(job: Job, asked: Grade[], checks: Grade[], observations: Observations): Promise<Judged> {
    if (asked.length === 0) return unjudged([], "");
    const artifacts = builderExhibits(this.evaluation.state, job, asked);
    const material = { job, asked, checks, observations, artifacts };
    const question = this.identifyQuestion(material);
    const earlier = this.findEarlierAnswer(question, material);
    if (earlier) return earlier;
    const { evaluator } = this;
    if (!evaluator.ask) return withoutEvaluator(asked, evaluator.whyNot, evaluator.step);

    const { prompt, exhibits } = await buildBrief(this.evaluation, material);
    let fault = "";
    let partial: Judged | undefined;
    for (let attempt = 1; attempt <= ATTEMPTS && !this.isHalted(); attempt++) {
      this.evaluation.onProgress?.(`asking ${evaluator.name} about ${plural(asked.length, "criterion", "criteria")}`);
      const retry = fault && `\n\nAn earlier answer to this could not be used: ${quoteInline(fault, 1000)}`;
      try {
        const judged = await this.ask(evaluator, { prompt: prompt + retry, exhibits }, asked);
        const gap = whyIncomplete(judged);
        if (!gap) return { ...judged, question };
        partial = judged;
        fault = gap;
      } catch (error) {
        if (error instanceof CannotRun) return unjudged(asked, error.message);
        if (!(error instanceof EvaluatorFault)) throw error;
        fault = error.message;
      }
    }
    if (partial) return partial;
    if (this.halted) return unjudged(asked, this.halted.text, STEPS_AFTER_HALT[this.halted.outcome]);
    return unjudged(asked, `The evaluator failed twice. ${fault}`, ASK_AGAIN);
  }

  private isHalted(): boolean {
    if (this.spentUsd >= this.maxUsd)
      this.halted ??= { outcome: "out-of-budget", text: `The spending cap of $${this.maxUsd} was reached.` };
    return this.halted !== undefined;
  }

  private identifyQuestion({ asked, artifacts }: Material): string {
    const { rules, code } = this.evaluation;
    const criteria = asked.map(({ key }) => key).sort();
    const shown = artifacts.map(({ content }) => digest(content.toString("latin1")));
    const how = [this.evaluator.name, rules.prompt, rules.evaluator.canRun];
    return digest(JSON.stringify([code, criteria, shown, how]));
  }

  /** The same question gets the same answer: it is not paid for twice, and cannot be asked until it passes. */
  private findEarlierAnswer(question: string, { job, asked, observations }: Material): Judged | undefined {
    const { state, code } = this.evaluation;
    const verdict = verdictsOf(state, job.task?.id)
      .filter((candidate) => candidate.code === code)
      .map((candidate) => readVerdict(state, candidate))
      .findLast((candidate) => candidate.question === question);
    if (!verdict) return undefined;
    const grades = asked.map((grade) => ({ ...grade, ...verdict.criteria.find(({ key }) => key === grade.key) }));
    // Untested hunks are news that may overturn a pass. They are no reason to look at a failure again.
    if (observations.untested?.hunks.length && grades.every(({ result }) => result !== "fail")) return undefined;
    return {
      grades,
      findings: verdict.findings,
      cited: verdict.files,
      question,
      model: verdict.model,
      notes: [`The evaluator's answer is that of ${verdict.id}: the code and the criteria are the same.`],
    };
  }

  private async ask(evaluator: ReadyEvaluator, { prompt, exhibits }: Brief, asked: Grade[]): Promise<Judged> {
    const { bench, code, rules, signal } = this.evaluation;
    const { canRun } = rules.evaluator;
    await (canRun ? bench.prepare(code, []) : bench.show(code));
    removeFolder(join(bench.folder, EVIDENCE_FOLDER));
    for (const { path, content } of exhibits) writeEvidence(join(bench.folder, path), content);
    const result = await evaluator.ask({
      cwd: bench.folder,
      instructions: rules.prompt,
      prompt,
      signal,
      maxUsd: this.maxUsd - this.spentUsd,
      env: canRun ? bench.env : undefined,
    });
    this.spentUsd += result.costUsd;
    signal?.throwIfAborted();
    const observed = canRun ? this.keepObserved() : [];
    // Quotes are looked up in the code as it was given, whatever the evaluator did to its copy.
    await bench.show(code, { again: true });
    if (isHalt(result)) this.halted = { outcome: result.outcome, text: result.text, resetsAt: result.resetsAt };
    if (result.outcome !== "finished") throw new EvaluatorFault(clip(result.text, 600));

    const { judgements, findings } = readAnswer(result.answer ?? jsonIn(result.text), asked.length);
    const citable = [...exhibits, ...observed];
    const weighed = asked.map((grade, index) => weigh(grade, judgements[index] as Judgement, bench.folder, citable));
    const dropped = weighed.reduce((sum, { dropped }) => sum + dropped, 0);
    return {
      grades: weighed.map(({ grade }) => grade),
      findings: findings.slice(0, MOST_FINDINGS).map((finding) => clip(finding.trim(), 2000)),
      cited: weighed.flatMap(({ cited }) => cited),
      model: clip(oneLine(result.model ?? ""), 100) || undefined,
      notes:
        dropped > 0 ? [`${plural(dropped, "quote")} of the evaluator's could not be found, and did not count.`] : [],
    };
  }

  private keepObserved(): Exhibit[] {
    const { bench } = this.evaluation;
    const kept = join(bench.evidence, OBSERVED);
    collectEvidence(join(bench.folder, OBSERVED_FOLDER), kept, bench.scrub);
    return filesAsExhibits(kept, OBSERVED_FOLDER, (name) => `${name}, saved by the evaluator`);
  }
}

interface Weighed {
  grade: Grade;
  /** The project's files that its quotes were found in. */
  cited: string[];
  /** How many of its quotes were not found. */
  dropped: number;
}

/** Keeps the quotes that can be found. A pass with none left is not graded. */
function weigh(asked: Grade, judgement: Judgement, checkout: string, exhibits: Exhibit[]): Weighed {
  const found = judgement.evidence.flatMap((citation) => confirmQuote(checkout, exhibits, citation) ?? []);
  const grade: Grade = {
    ...asked,
    result: judgement.pass ? "pass" : "fail",
    reason: clip(oneLine(judgement.reason) || "The evaluator gave no reason.", 2000),
    evidence: found.slice(0, MOST_QUOTES).map(({ source, quote }) => ({ source, quote })),
  };
  if (judgement.needsPerson) {
    grade.result = "waiting";
  } else if (judgement.pass && found.length === 0) {
    const [first] = judgement.evidence;
    const why = first ? `"${clip(first.quote, 200)}" is not in ${clip(first.file, 200)}` : "it cites no evidence";
    grade.result = "ungraded";
    grade.reason = oneLine(`The evaluator passed it, but ${why}.`);
    grade.finding = ASK_AGAIN;
  }
  return { grade, cited: found.flatMap(({ file }) => file ?? []), dropped: judgement.evidence.length - found.length };
}
