import * as v from "valibot";

/** Something wrong with the evaluator's answer, as opposed to with the work. */
export class EvaluatorFault extends Error {}

const object = (properties: Record<string, object>, optional: string[] = []): object => ({
  type: "object",
  properties,
  required: Object.keys(properties).filter((name) => !optional.includes(name)),
  additionalProperties: false,
});
const [text, flag] = [{ type: "string" }, { type: "boolean" }];
const listOf = (items: object): object => ({ type: "array", items });

export const ANSWER_SCHEMA: object = object({
  criteria: listOf(
    object(
      {
        n: { type: "integer" },
        pass: flag,
        needsPerson: flag,
        reason: text,
        evidence: listOf(object({ file: text, quote: text })),
      },
      ["needsPerson"],
    ),
  ),
  findings: listOf(text),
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
