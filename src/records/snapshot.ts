import { type Snapshot, type SnapshotOptions, takeSnapshot } from "../project/snapshot.ts";
import { checkFiles } from "./settings/evaluate.ts";
import { settingOrFallback } from "./settings/setting.ts";
import { snapshotMaxFileMb } from "./settings/snapshots.ts";
import type { State } from "./state.ts";

/** The person's size limit and private files. */
export const snapshotOptions = (
  state: State,
  maxFileMb = settingOrFallback(state, snapshotMaxFileMb),
  alsoPrivate: string[] = [],
): SnapshotOptions => ({
  maxFileBytes: maxFileMb * 2 ** 20,
  privatePaths: [...settingOrFallback(state, checkFiles), ...alsoPrivate],
});

/** The working tree as a commit would hold it, with files of any size unless a limit is given. */
export const snapshotOf = (
  state: State,
  maxFileMb: number = Number.POSITIVE_INFINITY,
  alsoPrivate?: string[],
): Promise<Snapshot> => takeSnapshot(state.project, snapshotOptions(state, maxFileMb, alsoPrivate));
