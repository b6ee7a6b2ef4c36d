import * as v from "valibot";
import { listSchema, positiveSchema } from "./schemas.ts";
import type { Setting } from "./setting.ts";

const command = (): v.GenericSchema<unknown, string> => v.pipe(v.string("it must be a command"), v.trim());

export const workerCommand: Setting<string> = {
  key: "worker-command",
  about:
    "A shell command that `run` uses as its worker. The prompt is on its stdin; {{prompt}} is a file that holds it, {{task}} the task's id and {{seat}} the seat.",
  schema: command,
  fallback: "",
  optIn: true,
};

export const workerAllow: Setting<string[]> = {
  key: "worker-allow",
  about: "Further commands that the workers of `run` may use without asking, each as the words that it starts with.",
  schema: () => listSchema(v.pipe(command(), v.nonEmpty("it must not be empty"))),
  fallback: [],
  optIn: true,
};

export const notifyCommand: Setting<string> = {
  key: "notify-command",
  about:
    "A shell command for when a run ends or an agent asks a question. It gets $AGENTSTATE_EVENT, and the text in $AGENTSTATE_MESSAGE and on stdin.",
  schema: command,
  fallback: "",
  optIn: true,
};

export const runAttempts: Setting<number> = {
  key: "run-attempts",
  about: "How many attempts `run` gives a task before it blocks it.",
  schema: positiveSchema,
  fallback: 3,
};

export const runBreaker: Setting<number> = {
  key: "run-breaker",
  about: "A run counts as stalled after this many sessions a seat in which nothing new was verified.",
  schema: positiveSchema,
  fallback: 10,
};

export const runSessionMinutes: Setting<number> = {
  key: "run-session-minutes",
  about: "How long one session of `run` may take.",
  schema: positiveSchema,
  fallback: 120,
};
