import * as project from "./project.ts";
import type { Setting } from "./setting.ts";
import * as snapshots from "./snapshots.ts";

const AREAS: object[] = [project, snapshots];

const isSetting = (value: unknown): value is Setting =>
  typeof value === "object" && value !== null && "schema" in value;

export const ALL_SETTINGS: Setting[] = AREAS.flatMap((area) => Object.values(area).filter(isSetting));
