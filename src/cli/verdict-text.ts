import type { EvaluateResult } from "../grading/evaluate.ts";
import { type GradedCriterion, isCheck, type VerdictDetail } from "../records/verdict.ts";
import { KIND_WORDS } from "../records/verdict-report.ts";
import { clip, indent, oneLine } from "../system/text.ts";
import { styled } from "./output.ts";

const MARKS = {
  pass: ["green", "passed"],
  fail: ["red", "failed"],
  ungraded: ["yellow", "not graded"],
  waiting: ["yellow", "waits for you"],
} as const;

function criterionText(criterion: GradedCriterion, { result: overall }: VerdictDetail): string {
  const { kind, text, result, reason, evidence } = criterion;
  const [colour, word] = overall === "accepted" && result !== "pass" ? (["green", "accepted"] as const) : MARKS[result];
  const what = isCheck(criterion) ? `${KIND_WORDS[kind]} \`${oneLine(text)}\`` : clip(oneLine(text), 400);
  const details = [
    reason.split("\n")[0],
    ...evidence.map(({ source, quote }) => styled("dim", `${source}: "${clip(quote, 160)}"`)),
  ];
  return [`- ${styled(colour, word)}: ${what}`, ...details.map((detail) => `  - ${detail}`)].join("\n");
}

function headline({ task, title, result }: VerdictDetail): string {
  const word = { pass: task ? "verified" : "passed", fail: "failed", ungraded: "not graded", accepted: "accepted" }[
    result
  ];
  const colour = result === "accepted" ? "green" : MARKS[result][0];
  return `## ${styled("bold", [task, title].filter(Boolean).join(" "))}: ${styled(colour, word)}`;
}

const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;

/** Plain enough for a terminal, and valid markdown for a pull request. */
function verdictText(verdict: VerdictDetail): string {
  const { id, task, criteria, findings, notes, code, evaluator, seconds, costUsd, result } = verdict;
  const command = ["agentstate review", ...(result === "ungraded" && verdict.waits ? [] : ["accept", task])]
    .filter(Boolean)
    .join(" ");
  const byPerson = `${findings.length > 0 ? "Or judge" : "Judge"} it yourself with \`${command}\`.`;
  const steps = [...findings, ...(result === "ungraded" || (result === "fail" && !task) ? [byPerson] : [])];
  const stepText = (step: string, index: number): string => {
    const [first, ...output] = step.split("\n");
    return `${index + 1}. ${first}${output.length > 0 ? `\n\n${indent(output.join("\n"), "       ")}\n` : ""}`;
  };
  return [
    headline(verdict),
    criteria.map((criterion) => criterionText(criterion, verdict)).join("\n"),
    steps.length > 0 && `${styled("bold", "Next steps")}\n\n${steps.map(stepText).join("\n").trimEnd()}`,
    notes.length > 0 && `${styled("bold", "Notes")}\n\n${notes.map((note) => `- ${note}`).join("\n")}`,
    styled("dim", `${id}: code ${code?.slice(0, 10)}, evaluator ${evaluator}, ${seconds} s, ${dollars(costUsd)}`),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function evaluationText({ result, verdicts, notices, costUsd, evidence }: EvaluateResult): string {
  const count = (...results: string[]): number => verdicts.filter((verdict) => results.includes(verdict.result)).length;
  const tally = `${count("pass", "accepted")} passed, ${count("fail")} failed, ${count("ungraded")} not graded, for ${dollars(costUsd)}.`;
  return [
    result === "nothing" && "Nothing to evaluate.",
    ...verdicts.map(verdictText),
    ...notices,
    verdicts.length > 1 && tally,
    result !== "pass" && evidence && `The checks' full output is in ${evidence}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
