import { ignoredPaths } from "../project/snapshot.ts";
import type { State } from "../records/state.ts";
import { historyIsWritable } from "../store/history.ts";
import { FOLDER_NAME } from "../store/location.ts";
import { packIfNeeded } from "../store/pack.ts";
import { type Checkpoint, checkpoint } from "./checkpoint.ts";

/** The `checkpoint` command: a checkpoint, and the slower chores that a hook has no time for. */
export async function checkpointAndTidy(state: State): Promise<Checkpoint & { ignored: string[] }> {
  const [result, ignored] = await Promise.all([checkpoint(state, { atStop: true }), ignoredPaths(state.project)]);
  if (historyIsWritable(state)) await packIfNeeded(state);
  return { ...result, ignored: ignored.filter((path) => path !== `${FOLDER_NAME}/`) };
}
