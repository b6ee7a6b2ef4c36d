// The run's money. Each session and evaluation is promised a share beforehand, so that seats cannot spend it twice.
import { sleep } from "../system/time.ts";
import { POLL_MS } from "./clients.ts";
import { isStopping, type Run, type SavedRun, type Worker } from "./context.ts";
import { LEAST_USD } from "./decide.ts";

/** What a session is taken to cost until one of the run's has reported. */
const ASSUMED_USD_AN_HOUR = 10;

export const budgetLeft = ({ saved }: Run): number => Math.max(0, saved.limits.budgetUsd - saved.costUsd);

const promised = ({ saved }: Run): number => Object.values(saved.shares).reduce((sum, { usd }) => sum + usd, 0);

/** Waits while all that is left is promised to other seats. */
export async function waitForBudget(run: Run, worker: Worker): Promise<void> {
  while (promised(run) > 0 && budgetLeft(run) - promised(run) < LEAST_USD && !isStopping(run, worker))
    await sleep(POLL_MS);
}

/** Promises a seat its part of what is free or, with `all`, the whole of it. */
export function takeShare(run: Run, { seat }: Worker, { all = false } = {}): number {
  const { shares, workers } = run.saved;
  const claimants = workers.filter((other) => other.phase !== "stopped" && !shares[other.seat]).length;
  const usd = Math.max(0, budgetLeft(run) - promised(run)) / (all ? 1 : Math.max(1, claimants));
  shares[seat] = { usd, since: Date.now() };
  return usd;
}

export function settle(saved: SavedRun, seat: string, costUsd: number): void {
  saved.costUsd += costUsd;
  delete saved.shares[seat];
}

/** A session that reports no cost, as one that was killed, is charged for its time, at the rate of those that did report. */
export function settleSession(saved: SavedRun, seat: string, reported: number | undefined, ended = Date.now()): void {
  const { usd = 0, since = ended } = saved.shares[seat] ?? {};
  const hours = Math.max(0, ended - since) / 3_600_000;
  const { priced } = saved;
  if (reported === undefined) saved.unpriced++;
  else if (reported > 0) saved.priced = { usd: priced.usd + reported, hours: priced.hours + hours };
  const rate = priced.hours > 0 ? priced.usd / priced.hours : ASSUMED_USD_AN_HOUR;
  settle(saved, seat, reported ?? Math.min(usd, hours * rate));
}
