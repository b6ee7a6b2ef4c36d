// A question is a change to tests or checks that the evaluator or the person must accept. Each is one more criterion.
import { list } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { isPassed, verdictKind } from "../../records/verdict.ts";
import { JUSTIFIED } from "../../records/verdict-words.ts";
import { digest } from "../../system/digest.ts";
import { listed } from "../../system/text.ts";
import type { FileChange } from "../diff.ts";
import type { Grade } from "../evaluation.ts";
import { ungraded } from "../verdicts.ts";

export interface Question {
  /** What it is about. Two questions with one subject are the same question. */
  subject: string;
  text: string;
  /** The file that holds the test or the setting, where that is known. */
  path?: string;
  /** What the run said, such as the expected and actual values. */
  detail?: string;
}

export interface QuestionGrade extends Grade {
  question: Question;
}

const MAX_QUESTIONS = 25;

/** The change that raised the questions. */
export interface Cause {
  changes: FileChange[];
  from: string;
  to: string;
}

/** An answer holds for one change of one file. Where the file did not change, it holds for one piece of work. */
function keyOf({ subject, path }: Question, { changes, from, to }: Cause): string {
  const change = changes.find(({ before, after }) => path && (before?.path === path || after?.path === path));
  return digest([subject, ...(change ? [change.before?.blob, change.after?.blob] : [from, to])].join(" "));
}

/** Leaves out the questions that were accepted already, for the task that made the change. */
export function gradeQuestions(state: State, questions: Question[], cause: Cause): QuestionGrade[] {
  if (questions.length === 0) return [];
  const accepted = new Set(list(state, verdictKind).flatMap((verdict) => (isPassed(verdict) ? verdict.criteria : [])));
  const distinct = new Map(questions.toReversed().map((question) => [keyOf(question, cause), question]));
  const open = [...distinct].reverse().filter(([key]) => !accepted.has(key));
  const rest = open.splice(MAX_QUESTIONS);
  if (rest.length > 0) {
    const text = `${rest.length} more: ${listed(rest.map(([, question]) => question.text))}`;
    open.push([digest(rest.map(([key]) => key).join()), { subject: text, text }]);
  }
  return open.map(([key, question]) => {
    const text = `${JUSTIFIED}${question.text}.${question.detail ? ` The run said: ${question.detail}` : ""}`;
    return { ...ungraded({ kind: "tampering", text }, key), question };
  });
}
