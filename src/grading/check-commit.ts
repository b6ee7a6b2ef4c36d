import { resolveRevision } from "../project/repository.ts";
import { gradedCriteria } from "../records/frozen.ts";
import { find } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { usageError } from "../system/errors.ts";
import type { Watching } from "./checkout/shell.ts";
import { Workbench } from "./checkout/workbench.ts";
import { gradeChecks } from "./checks/grade-checks.ts";
import { planProjectChecks, planTaskChecks } from "./checks/plan.ts";
import { changesBetween, touchedPaths } from "./diff.ts";
import { commandsOf } from "./facts.ts";
import { findingsOf } from "./findings.ts";
import { readRules } from "./rules.ts";
import { resultOf } from "./verdicts.ts";

/** Runs the checks of `tasks` on a commit, such as a merge about to land, and the project's against those on `base`. */
export async function checkCommit(
  state: State,
  commit: string,
  base: string,
  { tasks = [], ...watching }: Watching & { tasks?: string[] } = {},
): Promise<{ result: "pass" | "fail" | "ungraded"; findings: string[] }> {
  const [head, code, baseTree] = await Promise.all(
    [`${commit}^{commit}`, `${commit}^{tree}`, `${base}^{tree}`].map((name) =>
      resolveRevision(state.project.root, name),
    ),
  );
  if (!code || !baseTree) throw usageError(`${code ? base : commit} is not a commit of this project.`, "Give one.");
  const rules = readRules(state);
  const bench = new Workbench(state, rules, head, watching);
  try {
    const evaluation = { ...watching, state, rules, bench, code, head };
    const ofTasks = tasks.flatMap((id) => {
      const task = find(state, taskKind, id);
      return planTaskChecks(commandsOf(gradedCriteria(state, task)), { isOnce: task.once });
    });
    const changedPaths = touchedPaths(await changesBetween(state.project, baseTree, code));
    const checks = [...ofTasks, ...planProjectChecks(rules, changedPaths, ofTasks)];
    const graded = await gradeChecks(evaluation, checks, { start: baseTree, changedPaths, retriesAll: true });
    const grades = graded.filter(({ isIdle }) => !isIdle);
    return { result: resultOf(grades), findings: findingsOf(grades) };
  } finally {
    await bench.close();
  }
}
