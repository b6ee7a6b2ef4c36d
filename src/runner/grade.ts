import { type EvaluateResult, evaluate } from "../grading/evaluate.ts";
import type { Selection } from "../grading/jobs.ts";
import { budgetLeft, settle, takeShare, waitForBudget } from "./budget.ts";
import { restedClient, waitOutLimit } from "./clients.ts";
import { isStopping, notice, type Run, save, setPhase, stateOf, type Worker } from "./context.ts";
import { budgetSpent, restUntil } from "./decide.ts";

/** Evaluates tasks in a seat's checkout, within the run's budget. Gives nothing where the run must end first. */
export async function grade(run: Run, worker: Worker, selection: Selection): Promise<EvaluateResult | undefined> {
  const { evaluator, evaluatorCommand } = run.setup.options;
  const { signal } = worker.abort;
  // With `evaluator-model` the name is longer, and no other client could stand in.
  const isSharedLimit = !evaluator && run.setup.evaluator === run.clients[0]?.adapter.id;
  let [limits, needsAll] = [0, false];
  for (;;) {
    setPhase(run, worker, "evaluating");
    // While the first client rests, the one that took over grades as well.
    const rested = restedClient(run);
    const standIn = isSharedLimit ? (rested?.adapter.id ?? run.setup.evaluator) : undefined;
    const state = { ...(await stateOf(run, worker)), byAgent: run.setup.byAgent };
    const maxUsd = takeShare(run, worker, { all: needsAll });
    const hadAll = maxUsd >= budgetLeft(run);
    const evaluation = await evaluate(state, {
      ...selection,
      trustsStart: true,
      evaluator: evaluator ?? standIn,
      evaluatorCommand,
      maxUsd,
      signal,
      onProgress: (text) => run.emit({ type: "progress", seat: worker.seat, text }),
    });
    settle(run.saved, worker.seat, evaluation.costUsd);
    save(run);
    for (const text of evaluation.notices) notice(run, text);
    const { halted } = evaluation;
    if (signal.aborted) return undefined;
    if (!halted) return evaluation;
    if (halted.outcome === "out-of-budget" && !hadAll && !isStopping(run, worker)) {
      needsAll = true;
      await waitForBudget(run, worker);
      continue;
    }
    if (halted.outcome !== "usage-limit") {
      run.halt ??=
        halted.outcome === "out-of-budget"
          ? budgetSpent(run.saved.limits)
          : { ending: "failed", reason: `The evaluator is not logged in: ${halted.text}` };
      return undefined;
    }
    const until = restUntil(halted.resetsAt, limits++, Date.now());
    if (rested && isSharedLimit) rested.restsUntil = until;
    const hasOther = rested && rested.restsUntil === until && restedClient(run);
    if (!hasOther && !(await waitOutLimit(run, worker, until))) return undefined;
  }
}
