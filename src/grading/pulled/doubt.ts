// A builder can pass a commit off as pulled, so what such commits did to the tests is excused only where the work
// passes without them.
import { carry } from "../../project/trees.ts";
import { digest } from "../../system/digest.ts";
import { plural } from "../../system/text.ts";
import type { Check } from "../checkout/workbench.ts";
import { gradeProjectCheck, gradeTaskCheck, listed } from "../checks/grade-checks.ts";
import { changesBetween } from "../diff.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import type { Facts } from "../facts.ts";
import { JUSTIFIED } from "../findings.ts";
import type { Job } from "../jobs.ts";
import { findTampering } from "../tampering/find.ts";
import { resultOf, ungraded } from "../verdicts.ts";
import type { Pulled } from "./find.ts";

export interface Checks {
  ofTask: Check[];
  ofProject: Check[];
  /** Those of the verified tasks that the same evaluation renews. */
  ofOthers: Check[];
}

/** Adds to `facts`, which were gathered against the code with the pulled commits, what those commits could hide. */
export async function doubtPulled(
  evaluation: Evaluation,
  job: Job & { base: string },
  pulled: Pulled,
  checks: Checks,
  facts: Facts,
): Promise<void> {
  const { base } = job;
  const changes = await changesBetween(evaluation.state.project, base, pulled.tree);
  const all = [...checks.ofTask, ...checks.ofProject];
  const weakened = await findTampering({ ...evaluation, code: pulled.tree }, base, changes, all);
  const workChangedTests = facts.tampering.length > 0;
  const broken: Grade[] = [];
  for (const check of checks.ofProject) {
    const grade = facts.checks.find(({ kind, text }) => kind === "project" && text === check.command);
    if (grade?.result !== "pass" || grade.run?.passed) continue;
    const strict = await gradeProjectCheck(evaluation, check, base, workChangedTests || weakened.length > 0);
    if (strict.result !== "pass") broken.push(strict);
  }

  const commits = plural(pulled.count, "pulled commit");
  const what = listed([
    ...weakened.map(({ text }) => text.slice(JUSTIFIED.length, -1)),
    ...broken.map(({ text, result }) => `\`${text}\` ${result === "fail" ? "has more failures" : "shows less"}`),
  ]);
  if (!what) {
    facts.notes.push(`Not counted as this work: ${commits}.`);
  } else if (
    resultOf(facts.checks) === "pass" &&
    (await passesAlone(evaluation, job, pulled, checks, workChangedTests))
  ) {
    facts.notes.push(`Not counted as this work, which passes without them: ${commits}. In them, ${what}.`);
    // No run shows that of a prose criterion.
    const text = `The other criteria are met by the work in the diff, and not by the commits that were pulled in meanwhile. In those, ${what}.`;
    if (job.criteria.some(({ kind }) => kind === "prose"))
      facts.tampering.push(ungraded({ kind: "prose", text }, digest(text)));
  } else {
    facts.notes.push(`The work is not seen to pass without ${commits}, and so answers for this in them: ${what}.`);
    facts.start = base;
    facts.tampering.push(...weakened);
    facts.checks = facts.checks.map((grade) => broken.find(({ key }) => key === grade.key) ?? grade);
  }
}

async function passesAlone(
  evaluation: Evaluation,
  { base, task }: Job & { base: string },
  pulled: Pulled,
  { ofTask, ofProject, ofOthers }: Checks,
  testsChanged: boolean,
): Promise<boolean> {
  const { state, code } = evaluation;
  const { tree, conflicts } = await carry(state.project, { from: pulled.tree, to: code, onto: base });
  if (conflicts.length > 0 || (task?.once && ofTask.length > 0)) return false;
  evaluation.onProgress?.("without the pulled commits");
  const alone = { ...evaluation, code: tree };
  for (const check of [...ofTask, ...ofOthers])
    if ((await gradeTaskCheck(alone, check, true)).result !== "pass") return false;
  for (const check of ofProject)
    if ((await gradeProjectCheck(alone, check, base, testsChanged)).result !== "pass") return false;
  return true;
}
