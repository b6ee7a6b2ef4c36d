import * as v from "valibot";
import { listSchema, switchSchema } from "./schemas.ts";
import type { Setting } from "./setting.ts";

export const contextReminders: Setting<boolean> = {
  key: "context-reminders",
  about: "Whether the agent is told as its context fills.",
  schema: switchSchema,
  fallback: true,
};

const PERCENTAGE = "it must be a percentage from 1 to 100";

export const contextPoints: Setting<number[]> = {
  key: "context-points",
  about: "The percentages at which it is told, once each. From 80 it is asked for a handoff.",
  schema: () =>
    listSchema(
      v.pipe(
        v.unknown(),
        v.transform((value) => Number(String(value).replace(/%$/, ""))),
        v.number(PERCENTAGE),
        v.minValue(1, PERCENTAGE),
        v.maxValue(100, PERCENTAGE),
      ),
    ),
  fallback: [50, 60, 70, 80, 90],
};

export const contextCap: Setting<number> = {
  key: "context-cap",
  about:
    "A count of tokens to treat as full, where the client would compact later or its window is unknown. 0 is none.",
  schema: () => v.pipe(v.number("it must be a count of tokens"), v.minValue(0, "it must be 0 or more")),
  fallback: 0,
};
