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
import { MAY_HAVE_HAPPENED } from "./decide.ts";
import { lastRunOf } from "./prepare.ts";
import { closeSessions } from "./session.ts";
import { upgradeRun } from "./upgrade.ts";
import { RENEW_MS } from "./watch.ts";
import { mayHaveHappened, releaseTask, tidy } from "./work.ts";
import { reopenWorktree } from "./workspace/worktree.ts";

export const withRunLock = <T>(
  location: Location,
  seat: string,
  action: () => Promise<T>,
  patienceMs: number,
): Promise<T> => withLock(join(runFolder(location, seat), "lock"), action, patienceMs);

/** The caller holds the run's lock. */
export async function recover(home: Location, saved: SavedRun): Promise<void> {
  // After a power cut there is no watchdog, and the days until the next run are not charged for.
  const latest = saved.alive + 2 * RENEW_MS;
  const wasLongAgo = latest < Date.now() && !saved.jobs.some(({ pid, started }) => isAlive(pid, started));
  const died = wasLongAgo ? latest : Date.now();
  await Promise.all(saved.jobs.map(endJob));
  saved.jobs = [];
  for (const status of saved.workers) {
    if (status.phase === "working" && saved.shares[status.seat]) settleSession(saved, status.seat, undefined, died);
    status.phase = "stopped";
  }
  await upgradeRun(home, saved);
  for (const [seat, work] of Object.entries(saved.work)) {
    const worktree = await reopenWorktree(seat, work.folder);
    const state = await seatState(home, seat, worktree);
    await closeSessions(state, saved.id);
    if (worktree) {
      await tidy(state, saved, work);
      continue;
    }
    if (mayHaveHappened(state, work)) await releaseTask(state, saved, work.task, MAY_HAVE_HAPPENED);
    delete saved.work[seat];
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
