// How a verdict is worded wherever it is shown. What nobody has judged yet must never read as a statement of fact.
import { oneLine } from "../system/text.ts";
import { type GradedCriterion, isCheck, type VerdictDetail } from "./verdict.ts";

/** How a criterion about a change to tests or checks begins. The evaluator is asked whether the statement is true. */
export const JUSTIFIED = "This change to tests or checks is justified, and hides no failure. ";

type Result = GradedCriterion["result"];
type Criterion = Pick<GradedCriterion, "kind" | "text" | "result">;

const RESULT_WORDS: Record<Result, string> = {
  pass: "passed",
  fail: "failed",
  ungraded: "not graded",
  waiting: "question for you",
};

const OWN_RESULT_WORDS: Partial<Record<GradedCriterion["kind"], Partial<Record<Result, string>>>> = {
  tampering: { pass: "accepted", fail: "not accepted", ungraded: "open question" },
  proof: { pass: "proven", ungraded: "not proven" },
};

export const KIND_WORDS: Record<GradedCriterion["kind"], string> = {
  check: "check",
  project: "project check",
  prose: "criterion",
  tampering: "change to tests or checks",
  proof: "proof",
};

/** What a criterion about tests or checks says was changed. */
export const changeIn = (text: string): string => (text.startsWith(JUSTIFIED) ? text.slice(JUSTIFIED.length) : text);

/** A criterion's result in a word or three. A person's acceptance covers all that had not passed. */
export function describeResult({ kind, result }: Criterion, overall: VerdictDetail["result"]): string {
  if (overall === "accepted" && result !== "pass") return "accepted by a person";
  return OWN_RESULT_WORDS[kind]?.[result] ?? RESULT_WORDS[result];
}

/** What a criterion is about, on one line. It is put as a question while somebody still has to answer it. */
export function describeSubject(criterion: Criterion, overall: VerdictDetail["result"]): string {
  const { kind, result } = criterion;
  const text = oneLine(criterion.text);
  const isOpen = overall !== "accepted" && (result === "waiting" || result === "ungraded");
  if (isCheck(criterion)) return `${KIND_WORDS[kind]} \`${text}\``;
  if (kind === "tampering")
    return `${isOpen ? "Is this change to tests or checks justified?" : "A change to tests or checks."} ${changeIn(text)}`;
  return isOpen ? `Is this true? "${text}"` : text;
}

/** With no task and no request, only the checks had a say, and they show no more than that nothing got worse. */
export function describeOutcome({
  task,
  result,
  criteria,
}: Pick<VerdictDetail, "task" | "result" | "criteria">): string {
  if (result !== "pass") return { fail: "failed", ungraded: "not graded", accepted: "accepted" }[result];
  if (task) return "verified";
  return criteria.some(({ kind }) => kind === "prose") ? "passed" : "nothing regressed";
}

/** The findings of a pass hold nothing up. Those of any other result are what to do next. */
export const findingsHeading = ({ result }: Pick<VerdictDetail, "result">): string =>
  result === "pass" || result === "accepted" ? "Worth mending, though it passed" : "Next steps";
