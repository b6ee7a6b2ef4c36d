// A task's check may be excused the failures that the suite already had, unless the task is about them.
import { listed } from "../../system/text.ts";
import { type Failure, failuresIn, labelOf, subtract, titleOf } from "../checks/compare.ts";
import { type CheckGrade, failed } from "../checks/grade-checks.ts";
import type { Proof } from "./proof.ts";

/** Whether the text names the test. A title of one plain word counts only in quotes. */
export function isNamedIn(text: string, { name }: Failure): boolean {
  const haystack = text.toLowerCase();
  const title = titleOf(name);
  const mentions = /^[A-Z]?[a-z]+$/.test(title) ? ['"', "'", "`"].map((quote) => quote + title + quote) : [title];
  return mentions.some((mention) => mention.length > 3 && containsWord(haystack, mention.toLowerCase()));
}

function containsWord(text: string, word: string): boolean {
  return text.split(word).some((after, index, parts) => {
    return index > 0 && !/\w$/.test(parts[index - 1] ?? "") && !/^\w/.test(after);
  });
}

export function failIfNamed(grade: CheckGrade, taskText: string): CheckGrade {
  const named = grade.kind === "check" ? grade.excused.filter((failure) => isNamedIn(taskText, failure)) : [];
  if (named.length === 0 || !grade.run) return grade;
  const reason = `The task is about a test that failed before the work and still fails: ${listed(named.map(labelOf))}.`;
  return { ...grade, ...failed(grade.run, reason), notes: [], excused: [] };
}

/**
 * With no evaluator to read the task, only a new test shows that the task is about something other than the failures
 * that are left.
 */
export function doubtUnlessNewProof(grade: CheckGrade, proof: Proof[]): CheckGrade {
  if (grade.kind !== "check" || grade.excused.length === 0) return grade;
  const oldFailures = grade.startRun ? failuresIn(grade.startRun.results) : [];
  const mended = proof.map((item) => item.mended);
  if (subtract(mended, oldFailures).length > 0) return grade;
  const names = listed(grade.excused.map(labelOf));
  return {
    ...grade,
    result: "ungraded",
    reason: `It still has failures from before the work, and the task may be about them: ${names}.`,
    finding: `Make \`${grade.text}\` pass, or add a test that fails without this work. These failed before the work and still fail: ${names}.`,
  };
}
