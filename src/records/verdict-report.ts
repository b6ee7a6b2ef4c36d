// A verdict's file is also its report.
import { sectionItems } from "../markdown/document.ts";
import { listField, numberField, textField } from "../markdown/fields.ts";
import type { Draft, DraftSection } from "../markdown/render.ts";
import { oneLine } from "../system/text.ts";
import { readDoc } from "./read.ts";
import type { State } from "./state.ts";
import {
  FINDINGS,
  type GradedCriterion,
  marksIn,
  type Verdict,
  type VerdictDetail,
  type VerdictDraft,
} from "./verdict.ts";
import { changeIn, describeOutcome, describeResult, JUSTIFIED, KIND_WORDS } from "./verdict-words.ts";

const QUOTED = " — ";

const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

function criterionSection(criterion: GradedCriterion, index: number, overall: Verdict["result"]): DraftSection {
  const { kind, text, reason, evidence } = criterion;
  return {
    heading: `${index + 1}. ${capitalize(describeResult(criterion, overall))}: ${KIND_WORDS[kind]}`,
    items: [
      // The claim that a change is justified is left out, since it would read as the verdict's own.
      `What: ${oneLine(kind === "tampering" ? changeIn(text) : text)}`,
      `Why: ${oneLine(reason)}`,
      ...evidence.map(({ source, quote }) => `Evidence: ${oneLine(source)}${QUOTED}${oneLine(quote)}`),
    ],
  };
}

/** The file is the report: each criterion is a section of its text, the reason, and the evidence. */
export function verdictDocument(verdict: VerdictDraft, sequence: number): Draft {
  return {
    fields: {
      task: verdict.task,
      result: verdict.result,
      evaluator: verdict.evaluator,
      model: verdict.model,
      cost: Number(verdict.costUsd.toFixed(6)),
      seconds: verdict.seconds,
      code: verdict.code,
      commit: verdict.commit,
      base: verdict.base,
      worktree: verdict.worktree,
      sequence,
      frozen: verdict.frozen,
      question: verdict.question,
      proof: verdict.proof,
      criteria: verdict.criteria.map(({ key, kind, result }) => `${key}/${kind}/${result}`),
      content: verdict.content,
      files: verdict.files,
      evidence: verdict.evidence,
    },
    title: verdict.title,
    body: `${capitalize(describeOutcome(verdict))}.`,
    sections: [
      { heading: FINDINGS, items: verdict.findings, numbered: true },
      ...verdict.criteria.map((criterion, index) => criterionSection(criterion, index, verdict.result)),
      { heading: "Notes", items: verdict.notes },
    ],
  };
}

export function readVerdict(state: State, verdict: Verdict): VerdictDetail {
  const doc = readDoc(state, verdict.path);
  const graded = doc.sections.filter(({ items }) => items[0]?.startsWith("What: ") && items[1]?.startsWith("Why:"));
  return {
    ...verdict,
    criteria: marksIn(doc).map((mark, index) => {
      const [text = "", reason = "", ...cited] = graded[index]?.items.map((item) => item.replace(/^\w+: ?/, "")) ?? [];
      const evidence = cited.map((item) => {
        const [source = "", ...quote] = item.split(QUOTED);
        return { source, quote: quote.join(QUOTED) };
      });
      return { ...mark, text: mark.kind === "tampering" ? JUSTIFIED + changeIn(text) : text, reason, evidence };
    }),
    findings: sectionItems(doc, FINDINGS),
    notes: sectionItems(doc, "Notes"),
    evaluator: textField(doc, "evaluator"),
    model: textField(doc, "model"),
    evidence: listField(doc, "evidence").filter((folder) => /^[\w-]+\/[\w-]+$/.test(folder)),
    question: textField(doc, "question"),
    proof: listField(doc, "proof"),
    seconds: numberField(doc, "seconds") ?? 0,
  };
}
