// Finds what the run has broken, and grades what a worker called done on the side.
import { isPassed } from "../records/verdict.ts";
import { historyOf, type Run, remember, save, stateOf, type Worker } from "./context.ts";
import { grade } from "./grade.ts";
import { standingOf } from "./standing.ts";
import { countPass } from "./verify.ts";
import { refreshCheckout } from "./work.ts";

/**
 * Checks again the verified tasks whose files have changed or, with `final`, all of them. Returns how many tasks were
 * reopened or newly verified, or nothing if it was cut short.
 */
export async function sweep(run: Run, worker: Worker, { final = false } = {}): Promise<number | undefined> {
  // Whether a task is stale is asked of the worktree, never of the person's checkout.
  if (!worker.checkout) await refreshCheckout(run, worker);
  const { graph, isGuarded, isOwed } = standingOf(await stateOf(run, worker), run.saved);
  // In this order: a task that lands in between must not be checked on code that lacks it.
  const guarded = graph.tasks.filter(isGuarded);
  await refreshCheckout(run, worker);
  const tasks = guarded.filter((task) =>
    isOwed(task) ? !run.graded.has(task.id) : graph.status(task) === "verified" && (final || graph.isStale(task)),
  );
  if (tasks.length === 0) return 0;
  const owed = new Set(tasks.filter(isOwed).map(({ id }) => id));
  for (const id of owed) run.graded.add(id);
  const evaluation = await grade(run, worker, { ids: tasks.map(({ id }) => id) });
  if (!evaluation) return undefined;
  let changed = 0;
  for (const verdict of evaluation.verdicts) {
    const task = verdict.task ? graph.get(verdict.task) : undefined;
    if (!task) continue;
    if (isPassed(verdict) && owed.has(task.id)) {
      countPass(run, task.id);
      changed++;
    }
    if (verdict.result === "ungraded" && !owed.has(task.id) && final)
      run.halt ??= {
        ending: "blocked",
        reason: `${task.id} could not be checked on the final code. Run \`agentstate evaluate --all\`.`,
      };
    if (verdict.result !== "fail") continue;
    changed++;
    const text = `${owed.has(task.id) ? "It was marked done, but fails." : "It had passed, and later work broke it."}\n${verdict.findings.join("\n")}`;
    remember(run.saved, task.id, { notes: [...historyOf(run.saved, task.id).notes, text], broken: true });
    run.emit({ type: "regressed", seat: worker.seat, task, text });
  }
  save(run);
  return changed;
}
