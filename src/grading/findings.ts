// Turns grades into next steps. Each step begins with what to do, and makes sense without the rest of the verdict.
import { isCheck } from "../records/verdict.ts";
import { changeIn } from "../records/verdict-words.ts";
import { clip, oneLine } from "../system/text.ts";
import type { Grade } from "./evaluation.ts";

/** The reason of a criterion that a failed check made it pointless to ask about. */
export const NOT_ASKED = "The evaluator was not asked, because the checks did not all pass.";

const shorten = (text: string): string => clip(oneLine(text), 200);

function stepAfterFailure(grade: Grade): string {
  const { kind, text, reason } = grade;
  if (isCheck(grade)) return `Make \`${text}\` pass. ${reason}`;
  if (kind === "tampering")
    return `Undo this change to tests or checks, or the change of behaviour behind it: ${shorten(changeIn(text))} ${reason}`;
  return `Make this true: "${shorten(text)}" ${reason}`;
}

function stepTowardsGrade(grade: Grade): string {
  const { kind, text, reason } = grade;
  if (kind === "proof") return `Prove the work. ${reason}`;
  const what = isCheck(grade) ? `\`${text}\`` : "the work";
  return `Clear what keeps ${what} from being graded, and evaluate again. ${reason}`;
}

/** What to mend or, where nothing failed, how to get a grade. A question for the person is no step for the builder. */
export function findingsOf(grades: Grade[]): string[] {
  const failed = grades.filter(({ result }) => result === "fail");
  if (failed.length > 0) return [...new Set(failed.map((grade) => grade.finding ?? stepAfterFailure(grade)))];
  const steps = grades.flatMap((grade) => {
    if (grade.result === "pass" || grade.reason === NOT_ASKED) return [];
    return grade.finding ?? (grade.result === "ungraded" ? stepTowardsGrade(grade) : []);
  });
  return [...new Set(steps)];
}
