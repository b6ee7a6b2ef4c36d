// No change escapes grading by being made before `task start`.
import { touchedPaths } from "../diff.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import type { Job } from "../jobs.ts";
import type { Observations } from "../observations.ts";
import { findPulled } from "../pulled.ts";
import { askAboutEarlierChanges, type Examined } from "./earlier.ts";
import { gradeQuestions } from "./question.ts";

interface BeforeStart {
  grades: Grade[];
  changes: Observations["beforeStart"];
}

/** Asks about what was done to the tests and checks between the last evaluation and the task's start. */
export async function askAboutChangesBeforeStart(
  evaluation: Evaluation,
  { lastGraded, base, baseCommit }: Job & { base: string },
  work: Examined,
): Promise<BeforeStart | undefined> {
  const { state } = evaluation;
  if (!lastGraded?.base || lastGraded.base === base) return undefined;
  // What others pushed in that time is theirs to answer for.
  const from = (await findPulled(state, lastGraded, baseCommit))?.tree ?? lastGraded.base;
  const { questions, cause } = await askAboutEarlierChanges(evaluation, from, base, work);
  const worded = questions.map((question) => ({ ...question, text: `Before the task started: ${question.text}` }));
  const grades = gradeQuestions(state, worded, cause);
  if (grades.length === 0) return undefined;
  return { grades, changes: { from, to: base, paths: touchedPaths(cause.changes) } };
}
