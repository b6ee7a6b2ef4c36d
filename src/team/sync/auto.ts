import { renewLease } from "../../records/lease.ts";
import { readSetting } from "../../records/settings/setting.ts";
import { autoSync } from "../../records/settings/team.ts";
import { reopen, type State } from "../../records/state.ts";
import { logHookError } from "../../store/hook-log.ts";
import { errorMessage } from "../../system/errors.ts";
import { presenceIsStale } from "./presence.ts";
import { hasRemote } from "./remote.ts";
import { sync } from "./sync.ts";

const PATIENCE_MS = 30_000;

/** Never throws: it gives the reason for a failure, which `status` shows too. */
async function syncIf(state: State, isDue: () => boolean | Promise<boolean>): Promise<string | undefined> {
  try {
    if (hasRemote(state) && (await isDue())) await sync(state, { patienceMs: PATIENCE_MS, isAutomatic: true });
    return undefined;
  } catch (error) {
    logHookError(state, "sync", error);
    return errorMessage(error);
  }
}

/** For a push of the project, and between the runner's sessions. */
export const syncIfAutomatic = (state: State): Promise<string | undefined> =>
  syncIf(state, () => readSetting(state, autoSync));

/** For when a run starts, holds a task again or ends. A pushed hold that is never seen to end lapses, and another machine does the task again. */
export const publishHolds = (state: State): Promise<string | undefined> => syncIf(state, () => true);

/** For whatever works on a seat's behalf to call each minute. It syncs only a few times in each lease. */
export function keepHolds(state: State): Promise<string | undefined> {
  renewLease(state);
  return syncIf(state, async () => presenceIsStale(await reopen(state)));
}
