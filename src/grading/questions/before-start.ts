// No change escapes grading by being made before `task start`.
import type { State } from "../../records/state.ts";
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

/** The code as it was last graded, with what others have pushed since. Undefined where the task started from that. */
export async function findLastGraded(state: State, { lastGraded, base, baseCommit }: Job): Promise<string | undefined> {
  if (!lastGraded?.base || lastGraded.base === base) return undefined;
  return (await findPulled(state, lastGraded, baseCommit))?.tree ?? lastGraded.base;
}

/** Asks about what was done to the tests and checks between the last evaluation and the task's start. */
export async function askAboutChangesBeforeStart(
  evaluation: Evaluation,
  from: string,
  base: string,
  work: Examined,
): Promise<BeforeStart | undefined> {
  const { state } = evaluation;
  const { questions, cause } = await askAboutEarlierChanges(evaluation, from, base, work);
  const worded = questions.map((question) => ({ ...question, text: `Before the task started: ${question.text}` }));
  const grades = gradeQuestions(state, worded, cause);
  if (grades.length === 0) return undefined;
  return { grades, changes: { from, to: base, paths: touchedPaths(cause.changes) } };
}
