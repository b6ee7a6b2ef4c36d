import { clip, oneLine } from "../system/text.ts";
import type { Grade } from "./evaluation.ts";

/** The reason of a criterion that a failed check made it pointless to ask about. */
export const NOT_ASKED = "The evaluator was not asked, because the checks did not all pass.";

/** How a criterion about a change to tests or checks begins. */
export const JUSTIFIED = "This change to tests or checks is justified, and hides no failure. ";

/** The next steps: what failed or, where nothing did, what stood in the way of a grade. */
export function findingsOf(grades: Grade[]): string[] {
  const failed = grades.filter(({ result }) => result === "fail");
  const stepFor = ({ kind, text, reason, finding }: Grade): string =>
    finding ??
    `${kind === "tampering" ? "Undo or justify" : "Not met"}: ${clip(oneLine(text.replace(JUSTIFIED, "")), 200)} ${reason}`;
  const obstacles = grades.filter(({ result, reason }) => result === "ungraded" && reason !== NOT_ASKED);
  return [...new Set(failed.length > 0 ? failed.map(stepFor) : obstacles.map(({ reason }) => reason))];
}
