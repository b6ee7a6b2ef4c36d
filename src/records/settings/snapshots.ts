import { positiveSchema, type Setting } from "./setting.ts";

export const snapshotMaxFileMb: Setting<number> = {
  key: "snapshot-max-file-mb",
  about: "Uncommitted files larger than this stay out of snapshots.",
  schema: positiveSchema,
  fallback: 10,
};
