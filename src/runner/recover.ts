// Cleans up after a run that was killed. Its watchdog does so at once; failing that, the next run does.
import { join } from "node:path";
import { runFolder } from "../records/run.ts";
import type { State } from "../records/state.ts";
import type { Location } from "../store/location.ts";
import { withLock } from "../store/lock.ts";
import { endJob } from "../system/process.ts";
import { isAlive } from "../system/process-table.ts";
import { settleSession } from "./budget.ts";
import { type SavedRun, saveRun, seatState } from "./context.ts";
import { lastRunOf } from "./prepare.ts";
import { closeSessions } from "./session.ts";
import { RENEW_MS } from "./watch.ts";
import { tidy } from "./work.ts";
import { workUntil } from "./workspace/baseline.ts";
import { checkoutAt } from "./workspace/worktree.ts";

export const withRunLock = <T>(
  location: Location,
  seat: string,
  action: () => Promise<T>,
  patienceMs: number,
): Promise<T> => withLock(join(runFolder(location, seat), "lock"), action, patienceMs);

/** The caller holds the run's lock. */
export async function recover(home: Location, saved: SavedRun): Promise<void> {
  // After a power cut there is no watchdog, and the person may have worked on for days.
  const latest = saved.alive + 2 * RENEW_MS;
  const wasLongAgo = latest < Date.now() && !saved.jobs.some(({ pid, started }) => isAlive(pid, started));
  const died = wasLongAgo ? latest : Date.now();
  await Promise.all(saved.jobs.map(endJob));
  saved.jobs = [];
  for (const status of saved.workers) {
    if (status.phase === "working" && saved.shares[status.seat]) settleSession(saved, status.seat, undefined, died);
    status.phase = "stopped";
  }
  for (const [seat, work] of Object.entries(saved.work)) {
    const checkout = checkoutAt(work.folder);
    if (!checkout) delete saved.work[seat];
    if (!checkout || work.left) continue;
    const state = await seatState(home, seat, checkout);
    await closeSessions(state, saved.id);
    work.left = wasLongAgo && !work.isolated ? await workUntil(state, work.base, died) : (await tidy(state, work)).tree;
  }
  saveRun(home, saved, true);
}

/** What the watchdog runs. Where the lock is taken, a new run is already doing the same. */
export const cleanUpAfterRun = (state: State): Promise<void> =>
  withRunLock(
    state,
    state.seat,
    async () => {
      const saved = lastRunOf(state);
      if (saved && !saved.ending) await recover(state, saved);
    },
    1000,
  );
