// The run's pulse: it hears the operator, watches the clock, keeps the holds alive and reports how things stand.

import { stateAt } from "../records/state.ts";
import { errorMessage } from "../system/errors.ts";
import { keepHolds } from "../team/sync/auto.ts";
import { POLL_MS } from "./clients.ts";
import { notice, type Run, save } from "./context.ts";
import { OUT_OF_TIME } from "./decide.ts";
import { stopRequest } from "./operator.ts";

/** How long a worker gets for its handoff. */
const GRACE_MS = 5 * 60_000;
export const RENEW_MS = 30_000;

export function abortAll(run: Run): void {
  for (const { abort } of run.workers) abort.abort();
}

/** Returns the way to end it. */
export function watchRun(run: Run): () => void {
  const { until } = run.saved.limits;
  const wrapUpAt = until - Math.min(GRACE_MS, (until - Date.now()) / 10);
  let renewed = Date.now();
  const beat = (): void => {
    const now = Date.now();
    const renews = now - renewed > RENEW_MS;
    if (renews) {
      renewed = now;
      save(run);
    }
    if (now >= wrapUpAt) run.halt ??= OUT_OF_TIME;
    for (const worker of run.workers) {
      const request = stopRequest(run.home, worker.seat);
      if (!worker.stopAsked && (request || now >= wrapUpAt)) {
        worker.stopAsked = now;
        worker.status.stopping = true;
        save(run);
      }
      const isOverdue = worker.status.phase === "working" && now - (worker.stopAsked ?? now) > GRACE_MS;
      if (request === "now" || now >= until || isOverdue) worker.abort.abort();
      if (renews && worker.status.task) void keepHolds(stateAt(run.home, { seat: worker.seat }));
    }
    run.emit({ type: "tick", run: run.saved });
  };
  const timer = setInterval(() => {
    try {
      beat();
    } catch (error) {
      notice(run, errorMessage(error));
    }
  }, POLL_MS);
  return () => clearInterval(timer);
}
