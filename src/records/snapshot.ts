// The person's settings, as the code that saves the project's files needs them.
import type { CaptureLimits } from "../project/file-snapshots/capture.ts";
import type { Retention } from "../project/file-snapshots/refs.ts";
import { type Snapshot, takeSnapshot } from "../project/snapshot.ts";
import { checkFiles } from "./settings/evaluate.ts";
import { settingOrFallback } from "./settings/setting.ts";
import {
  snapshotDays,
  snapshotMaxFileMb,
  snapshotMaxMb,
  snapshotsKept,
  snapshotsTotalMb,
} from "./settings/snapshots.ts";
import type { State } from "./state.ts";

const MB = 2 ** 20;

/** The working tree as a commit would hold it, with files of any size unless a limit is given. */
export const snapshotOf = (
  state: State,
  maxFileMb: number = Number.POSITIVE_INFINITY,
  alsoPrivate: string[] = [],
): Promise<Snapshot> =>
  takeSnapshot(state.project, {
    maxFileBytes: maxFileMb * MB,
    privatePaths: [...settingOrFallback(state, checkFiles), ...alsoPrivate],
  });

export function captureLimits(state: State): CaptureLimits {
  const totalBytes = settingOrFallback(state, snapshotsTotalMb) * MB;
  const maxAddedBytes = Math.min(settingOrFallback(state, snapshotMaxMb) * MB, totalBytes);
  return {
    maxFileBytes: settingOrFallback(state, snapshotMaxFileMb) * MB,
    maxAddedBytes,
    maxHeldBytes: Math.max(maxAddedBytes, totalBytes / 4),
    privatePaths: settingOrFallback(state, checkFiles),
  };
}

export const snapshotRetention = (state: State): Retention => ({
  days: settingOrFallback(state, snapshotDays),
  mostPerSeat: settingOrFallback(state, snapshotsKept),
  totalBytes: settingOrFallback(state, snapshotsTotalMb) * MB,
});
