import { positiveSchema, switchSchema } from "./schemas.ts";
import type { Setting } from "./setting.ts";

export const snapshotMaxFileMb: Setting<number> = {
  key: "snapshot-max-file-mb",
  about: "Uncommitted files larger than this stay out of snapshots.",
  schema: positiveSchema,
  fallback: 10,
};

export const snapshotMaxMb: Setting<number> = {
  key: "snapshot-max-mb",
  about: "The most that one snapshot adds to the store. The smallest files go first, and `status` names the rest.",
  schema: positiveSchema,
  fallback: 25,
};

export const snapshotsTotalMb: Setting<number> = {
  key: "snapshots-total-mb",
  about: "The most that all snapshots take together. The oldest are pruned to make room.",
  schema: positiveSchema,
  fallback: 500,
};

export const snapshotDays: Setting<number> = {
  key: "snapshot-days",
  about: "Snapshots older than this many days are pruned, apart from each seat's newest.",
  schema: positiveSchema,
  fallback: 30,
};

export const snapshotsKept: Setting<number> = {
  key: "snapshots-kept",
  about: "The most snapshots that are kept for each seat.",
  schema: positiveSchema,
  fallback: 200,
};

export const commitOnBranch: Setting<boolean> = {
  key: "commit-on-branch",
  about: "At each stop, also commit the project's uncommitted work on its branch.",
  schema: switchSchema,
  fallback: false,
  optIn: true,
};
