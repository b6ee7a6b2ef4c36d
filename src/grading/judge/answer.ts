import * as v from "valibot";
import { FLAG, listOf, objectOf, TEXT } from "../../agents/answer-schema.ts";

/** Something wrong with the evaluator's answer, as opposed to with the work. */
export class EvaluatorFault extends Error {}

export const ANSWER_SCHEMA: object = objectOf({
  criteria: listOf(
    objectOf(
      {
        n: { type: "integer" },
        pass: FLAG,
        needsPerson: FLAG,
        reason: TEXT,
        evidence: listOf(objectOf({ file: TEXT, quote: TEXT })),
      },
      ["needsPerson"],
    ),
  ),
  findings: listOf(TEXT),
});

export const ANSWER_FORM: string = `Answer with one JSON object and nothing else, with an entry for every criterion:
{"criteria": [{"n": 1, "pass": true, "reason": "…", "evidence": [{"file": "path", "quote": "exact text"}]}], "findings": ["…"]}`;

export interface Judgement {
  pass: boolean;
  needsPerson?: boolean | null;
  reason: string;
  evidence: { file: string; quote: string }[];
}

/** One judgement for each of the `count` criteria, in order. */
export function readAnswer(answer: unknown, count: number): { judgements: Judgement[]; findings: string[] } {
  if (answer === undefined) throw new EvaluatorFault("It gave no answer in JSON.");
  const entry = v.object({
    n: v.number(),
    pass: v.boolean(),
    needsPerson: v.nullish(v.boolean()),
    reason: v.nullish(v.string(), ""),
    evidence: v.nullish(v.array(v.object({ file: v.nullish(v.string(), ""), quote: v.string() })), []),
  });
  const parsed = v.safeParse(
    v.object({ criteria: v.array(entry), findings: v.nullish(v.array(v.string()), []) }),
    answer,
  );
  if (!parsed.success) {
    const [issue] = parsed.issues;
    throw new EvaluatorFault(`Its answer is malformed at \`${v.getDotPath(issue) ?? "the top"}\`: ${issue.message}.`);
  }
  const judgements = Array.from({ length: count }, (_, index) => {
    const [judgement, second] = parsed.output.criteria.filter(({ n }) => n === index + 1);
    if (!judgement) throw new EvaluatorFault(`Its answer leaves out criterion ${index + 1}.`);
    if (second) throw new EvaluatorFault(`Its answer has criterion ${index + 1} twice.`);
    return judgement;
  });
  return { judgements, findings: parsed.output.findings.filter((finding) => finding.trim()) };
}
