import { type Snapshot, takeSnapshot } from "../project/snapshot.ts";
import { checkFiles } from "./settings/evaluate.ts";
import { settingOrFallback } from "./settings/setting.ts";
import { snapshotMaxFileMb } from "./settings/snapshots.ts";
import type { State } from "./state.ts";

/** The working tree, within the person's size limit and without their private files. */
export const snapshotOf = (
  state: State,
  maxFileMb = settingOrFallback(state, snapshotMaxFileMb),
  alsoPrivate: string[] = [],
): Promise<Snapshot> =>
  takeSnapshot(state.project, {
    maxFileBytes: maxFileMb * 2 ** 20,
    privatePaths: [...settingOrFallback(state, checkFiles), ...alsoPrivate],
  });
