// The report of `evaluate`: plain enough for a terminal, and valid markdown for a pull request.
import type { EvaluateResult } from "../grading/evaluate.ts";
import type { GradedCriterion, VerdictDetail } from "../records/verdict.ts";
import { describeOutcome, describeResult, describeSubject, findingsHeading } from "../records/verdict-words.ts";
import { clip, indent, oneLine } from "../system/text.ts";
import { styled } from "./output.ts";

const COLOURS = { pass: "green", accepted: "green", fail: "red", ungraded: "yellow", waiting: "yellow" } as const;

const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;

function headline(verdict: VerdictDetail): string {
  const name = [verdict.task, verdict.title].filter(Boolean).join(" ");
  return `## ${styled("bold", name)}: ${styled(COLOURS[verdict.result], describeOutcome(verdict))}`;
}

function criterionText(criterion: GradedCriterion, { result: overall, findings }: VerdictDetail): string {
  const colour = COLOURS[overall === "accepted" ? overall : criterion.result];
  const result = styled(colour, describeResult(criterion, overall));
  const [reason = ""] = criterion.reason.split("\n");
  const isInSteps = criterion.result !== "pass" && findings.some((finding) => finding.includes(reason));
  const details = [
    ...(reason && !isInSteps ? [reason] : []),
    ...criterion.evidence.map(({ source, quote }) => styled("dim", `${source}: "${clip(quote, 160)}"`)),
  ];
  const subject = clip(describeSubject(criterion, overall), 500);
  return [`- ${result}: ${subject}`, ...details.map((detail) => `  - ${detail}`)].join("\n");
}

/** What the person can do about a verdict that has not settled the work. */
function stepForPerson({ task, result, criteria, findings }: VerdictDetail): string | undefined {
  const accept = task ? `agentstate review accept ${task}` : "agentstate review accept";
  if (result === "fail" && !task) return `If you want the changes as they are, run \`${accept}\`.`;
  if (result !== "ungraded") return undefined;
  const isAlternative = findings.length > 0;
  if (criteria.some(({ result }) => result === "waiting"))
    return `${isAlternative ? "Or answer" : "Answer"} the questions yourself: run \`agentstate review\`.`;
  return `${isAlternative ? "Or accept" : "Accept"} the work on your own judgement: run \`${accept}\`.`;
}

/** A step's later lines are a check's output, which is set as code. */
function stepText(step: string, index: number): string {
  const [first, ...output] = step.split("\n");
  const line = `${index + 1}. ${first}`;
  return output.length > 0 ? `${line}\n\n${indent(output.join("\n"), "       ")}\n` : line;
}

function section(heading: string, lines: string[]): string {
  return lines.length > 0 ? `${styled("bold", heading)}\n\n${lines.join("\n").trimEnd()}` : "";
}

function footer({ id, code, evaluator, model, seconds, costUsd }: VerdictDetail): string {
  const facts = [
    `code ${code?.slice(0, 10)}`,
    `evaluator ${oneLine(evaluator ?? "none")}`,
    ...(model ? [`model ${model}`] : []),
    `${seconds} s`,
    dollars(costUsd),
  ];
  return styled("dim", `${id}: ${facts.join(", ")}`);
}

function verdictText(verdict: VerdictDetail): string {
  const steps = [...verdict.findings, stepForPerson(verdict)].filter((step) => step !== undefined);
  const notes = verdict.notes.map((note) => `- ${note}`);
  return [
    headline(verdict),
    verdict.criteria.map((criterion) => criterionText(criterion, verdict)).join("\n"),
    section(findingsHeading(verdict), steps.map(stepText)),
    section("Notes", notes),
    footer(verdict),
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
