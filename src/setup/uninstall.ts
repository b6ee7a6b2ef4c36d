import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isSlotInUse, removeSlots } from "../grading/checkout/slot.ts";
import { storeFolder } from "../project/private-store.ts";
import { liveRuns } from "../records/run.ts";
import { tmuxSeats } from "../records/tmux-seat.ts";
import { withWriteLock } from "../store/access.ts";
import { EXCLUDE_LINE } from "../store/folder.ts";
import type { Location } from "../store/location.ts";
import { mayHaveOldRefs, moveOldRefs } from "../store/old-refs.ts";
import { UserError } from "../system/errors.ts";
import { indent } from "../system/text.ts";
import { settleFiles } from "./installation.ts";
import { removeLauncher } from "./launcher.ts";
import { applyEdits } from "./placing/apply.ts";
import { planFiles, receiptKey } from "./placing/plan.ts";
import { type Report, reportEdits } from "./report.ts";
import { findUnlandedWork, findWorkThatStays } from "./unlanded-work.ts";

interface UninstallOptions {
  /** Also delete the state, its history and the snapshots. */
  purge?: boolean;
  /** Purge even the work that exists nowhere else. */
  force?: boolean;
  dryRun?: boolean;
}

async function purge(location: Location): Promise<void> {
  const { project, history, folder } = location;
  rmSync(storeFolder(project), { recursive: true, force: true });
  // The history goes first: while it exists, any command would restore the folder.
  await withWriteLock(location, async () => rmSync(history, { recursive: true, force: true }));
  rmSync(folder, { recursive: true, force: true });
  const exclude = receiptKey(location, join(project.commonDir, "info", "exclude"));
  applyEdits(planFiles(location, [], { [exclude]: { format: "text", parts: [{ at: [], value: EXCLUDE_LINE }] } }));
}

/** Runs and tmux seats are driven through the hooks, and an evaluation would fail work whose checkout had gone. */
function refuseWhileInUse(location: Location): void {
  const stop = "End it with `agentstate stop`, then try again.";
  if (liveRuns(location).length > 0) throw new UserError("run-active", "A run is under way.", stop);
  const [open] = tmuxSeats(location);
  if (open) throw new UserError("run-active", `The seat ${open.seat} is open in tmux.`, stop);
  if (isSlotInUse(location))
    throw new UserError("evaluation-active", "An evaluation is under way.", "Try again when it has ended.");
}

/** Names the work that a purge deletes for good. Unless the purge is forced or only a dry run, any such work stops it. */
async function checkUnlandedWork(location: Location, { force, dryRun }: UninstallOptions): Promise<string[]> {
  if (mayHaveOldRefs(location)) await moveOldRefs(location);
  const work = await findUnlandedWork(location.project);
  if (work.length === 0 || force || dryRun) return work;
  throw new UserError(
    "unlanded-work",
    `A purge would delete work that is in no commit and no working file:\n${indent(work.join("\n"))}`,
    "Nothing was changed. Take what you want to keep, then add --force.",
  );
}

export async function uninstall(location: Location, options: UninstallOptions): Promise<Report> {
  const { purge: purges, dryRun } = options;
  refuseWhileInUse(location);
  const unlanded = purges ? await checkUnlandedWork(location, options) : [];
  const { changes, warnings } = reportEdits(location, await settleFiles(location, undefined, { dryRun }));
  if (existsSync(join(location.history, "hook"))) changes.push("Removed the hooks' launcher");
  if (!dryRun) {
    removeLauncher(location);
    removeSlots(location);
  }
  // The receipts lie in the history, and are needed for as long as a file has not been restored.
  if (purges && warnings.length > 0) warnings.push("The state was kept, since not every file could be restored.");
  else if (purges) {
    if (!dryRun) await purge(location);
    changes.push("Deleted .agentstate/, its history and the snapshots");
    changes.push(...unlanded.map((work) => `Deleted with them: ${work}`));
    for (const work of await findWorkThatStays(location.project)) changes.push(`Left a run's unlanded work in ${work}`);
  }
  return { changes, warnings };
}
