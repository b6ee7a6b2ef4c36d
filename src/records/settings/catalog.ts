import * as context from "./context.ts";
import * as evaluate from "./evaluate.ts";
import * as memory from "./memory.ts";
import * as project from "./project.ts";
import * as runner from "./runner.ts";
import type { Setting } from "./setting.ts";
import * as snapshots from "./snapshots.ts";
import * as team from "./team.ts";

const AREAS: object[] = [context, memory, project, evaluate, runner, snapshots, team];

const isSetting = (value: unknown): value is Setting =>
  typeof value === "object" && value !== null && "schema" in value;

export const ALL_SETTINGS: Setting[] = AREAS.flatMap((area) => Object.values(area).filter(isSetting));
