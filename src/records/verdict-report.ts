// A verdict's file is also its report.
import { sectionItems } from "../markdown/document.ts";
import { listField, numberField, textField } from "../markdown/fields.ts";
import type { Draft } from "../markdown/render.ts";
import { oneLine } from "../system/text.ts";
import { readDoc } from "./read.ts";
import type { State } from "./state.ts";
import { type GradedCriterion, marksIn, type Verdict, type VerdictDetail, type VerdictDraft } from "./verdict.ts";

export const RESULT_WORDS: Record<GradedCriterion["result"], string> = {
  pass: "Passed",
  fail: "Failed",
  ungraded: "Not graded",
  waiting: "Waits for a person",
};

export const KIND_WORDS: Record<GradedCriterion["kind"], string> = {
  check: "check",
  project: "project check",
  prose: "criterion",
  tampering: "change to tests or checks",
  proof: "proof",
};

const QUOTED = " — ";

/** The file is the report: each criterion is a section of its text, the reason, and the evidence. */
export function verdictDocument(verdict: VerdictDraft, sequence: number): Draft {
  const { task, result, frozen, code, commit, base, worktree, evaluator, question, content, files, seconds } = verdict;
  const criteria = verdict.criteria.map(({ key, kind, result }) => `${key}/${kind}/${result}`);
  const cost = Number(verdict.costUsd.toFixed(6));
  return {
    fields: {
      ...{ task, result, evaluator, cost, seconds, code, commit, base, worktree },
      ...{ sequence, frozen, question, criteria, content, files, evidence: verdict.evidence },
    },
    title: verdict.title,
    sections: [
      { heading: "Findings", items: verdict.findings, numbered: true },
      ...verdict.criteria.map(({ kind, text, result, reason, evidence }, index) => ({
        heading: `${index + 1}. ${RESULT_WORDS[result]}: ${KIND_WORDS[kind]}`,
        items: [
          `What: ${oneLine(text)}`,
          `Why: ${oneLine(reason)}`,
          ...evidence.map(({ source, quote }) => `Evidence: ${oneLine(source)}${QUOTED}${oneLine(quote)}`),
        ],
      })),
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
      return { ...mark, text, reason, evidence };
    }),
    findings: sectionItems(doc, "Findings"),
    notes: sectionItems(doc, "Notes"),
    evaluator: textField(doc, "evaluator"),
    evidence: listField(doc, "evidence").filter((folder) => /^[\w-]+\/[\w-]+$/.test(folder)),
    question: textField(doc, "question"),
    seconds: numberField(doc, "seconds") ?? 0,
  };
}
