import * as v from "valibot";
import { positiveSchema, switchSchema } from "./schemas.ts";
import type { Setting } from "./setting.ts";

export const outputKeepDays: Setting<number> = {
  key: "output-keep-days",
  about: "How long the output that `exec` stores is kept.",
  schema: positiveSchema,
  fallback: 7,
};

export const outputKeepMb: Setting<number> = {
  key: "output-keep-mb",
  about: "The room for stored output. The oldest goes first, and the newest is always kept whole.",
  schema: positiveSchema,
  fallback: 200,
};

export const digestOutputOverKb: Setting<number> = {
  key: "digest-output-over-kb",
  about:
    "Where the client allows it, a command's output past this size (4 or more) is stored, and the agent gets a digest. 0 is off.",
  schema: () =>
    v.pipe(
      v.number("it must be a number"),
      v.check((size) => size === 0 || size >= 4, "it must be 0, or 4 or more"),
    ),
  fallback: 0,
};

export const recallUnasked: Setting<boolean> = {
  key: "recall",
  about: "Whether a prompt or an edit brings up the notes and decisions that match it strongly.",
  schema: switchSchema,
  fallback: true,
};

export const reflectAfterRun: Setting<boolean> = {
  key: "reflect-after-run",
  about: "Whether `run` ends with `reflect`, which calls a model.",
  schema: switchSchema,
  fallback: false,
  optIn: true,
};
