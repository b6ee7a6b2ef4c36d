// Takes over a run that version 0.1 saved. Without `--seats` it worked in the person's checkout, and left its work there.
import type { Location } from "../store/location.ts";
import { remember, type SavedRun, saveRun, seatState, type Work } from "./context.ts";
import { MAY_HAVE_HAPPENED } from "./decide.ts";
import { closeSessions } from "./session.ts";
import { mayHaveHappened, releaseTask } from "./work.ts";
import { checkoutAt } from "./workspace/git-state.ts";

interface OldWork extends Pick<Work, "task" | "folder" | "undecided" | "message"> {
  isolated: boolean;
  base: { head?: string; ignored: string[] };
}

/**
 * Lets the task begin again in a worktree, and returns what the person must be told. They could edit their checkout
 * while the worker did, so no file there is known to be the worker's, and none is taken or changed.
 */
async function leaveInCheckout(home: Location, saved: SavedRun, seat: string, old: OldWork): Promise<string> {
  const state = await seatState(home, seat, checkoutAt(old.folder) ?? home.project);
  await closeSessions(state, saved.id);
  // The recorded start holds the person's uncommitted files, which the worktree lacks.
  remember(saved, old.task, { hasWrongStart: true });
  if (mayHaveHappened(state, old)) await releaseTask(state, saved, old.task, MAY_HAVE_HAPPENED);
  return `An earlier version may have left work on ${old.task} in ${state.project.root}, where it cannot be told from yours. It stays there, and workers see only what is committed. See \`git status\`, and commit or remove it.`;
}

/** Converts the saved run in place. The caller holds the run's lock, and has ended its processes. */
export async function upgradeRun(home: Location, saved: SavedRun): Promise<void> {
  for (const [seat, work] of Object.entries(saved.work)) {
    if (typeof work.base === "string") continue;
    const old = work as unknown as OldWork;
    const { task, folder, undecided, message, base } = old;
    if (old.isolated && base.head) {
      saved.work[seat] = { task, folder, undecided, message, base: base.head, merged: [], ignored: base.ignored };
      continue;
    }
    saved.untold = [...(saved.untold ?? []), await leaveInCheckout(home, saved, seat, old)];
    delete saved.work[seat];
    saveRun(home, saved, true);
  }
  const { leftOut = [] } = saved as { leftOut?: { text: string }[] };
  saved.untold = [...(saved.untold ?? []), ...leftOut.map(({ text }) => text)];
  Object.assign(saved, { leftOut: undefined });
}
