import * as v from "valibot";
import { commandSchema } from "./project.ts";
import { listSchema, positiveSchema, switchSchema } from "./schemas.ts";
import type { Setting } from "./setting.ts";

const name = (): v.GenericSchema<unknown, string> => v.pipe(v.string("it must be a name"), v.trim(), v.nonEmpty());

export const evaluatorName: Setting<string | undefined> = {
  key: "evaluator",
  about:
    "The client that judges prose criteria, or `none`. By default, a run's own client, or else the project's usual one.",
  schema: name,
  fallback: undefined,
};

export const evaluatorCommand: Setting<string | undefined> = {
  key: "evaluator-command",
  about: "A program that judges in place of a client: it reads the prompt on stdin and prints the answer as JSON.",
  schema: commandSchema,
  fallback: undefined,
};

export const evaluatorModel: Setting<string | undefined> = {
  key: "evaluator-model",
  about: "The model that the evaluator uses. By default, the client's own choice.",
  schema: name,
  fallback: undefined,
};

export const evaluatorMaxUsd: Setting<number> = {
  key: "evaluator-max-usd",
  about: "The most that one `evaluate` may spend, in dollars.",
  schema: positiveSchema,
  fallback: 10,
};

export const evaluatorMinutes: Setting<number> = {
  key: "evaluator-minutes",
  about: "How long the evaluator may take over one task.",
  schema: positiveSchema,
  fallback: 15,
};

export const evaluatorCanRun: Setting<boolean> = {
  key: "evaluator-can-run",
  about: "Gives the evaluator a shell in the checkout, to run the app or drive a browser.",
  schema: switchSchema,
  fallback: false,
  optIn: true,
};

export const evaluateOnEnd: Setting<boolean> = {
  key: "evaluate-on-end",
  about: "Runs `evaluate` in the background when an agent's session ends.",
  schema: switchSchema,
  fallback: false,
  optIn: true,
};

export const checkMinutes: Setting<number> = {
  key: "check-minutes",
  about: "How long one check, install or set-up command may take.",
  schema: positiveSchema,
  fallback: 15,
};

export const setUpCommands: Setting<string[]> = {
  key: "set-up",
  about: "Commands to run in the checkout before the checks. What they start in the background lasts until tear-down.",
  schema: () => listSchema(commandSchema()),
  fallback: [],
};

export const tearDownCommands: Setting<string[]> = {
  key: "tear-down",
  about: "Commands to run in the checkout after the checks, whatever happened.",
  schema: () => listSchema(commandSchema()),
  fallback: [],
};

const insidePath = (): v.GenericSchema<unknown, string> =>
  v.pipe(
    name(),
    v.check(
      (path) => !/^[/\\]|(?:^|[/\\])(?:\.\.|\.git)(?:[/\\]|$)/.test(path),
      "it must be a path inside the project",
    ),
    v.transform((path) => path.replace(/^\.\/|\/$/g, "")),
  );

export const checkFiles: Setting<string[]> = {
  key: "check-files",
  about:
    "Ignored files that checks need, such as .env. They are copied into the checkout, and kept from the evaluator.",
  schema: () => listSchema(insidePath()),
  fallback: [],
  optIn: true,
};

export const dependencyFolders: Setting<string[]> = {
  key: "dependency-folders",
  about: "Further folders that `install` fills from the lock file alone, to keep between evaluations.",
  schema: () => listSchema(insidePath()),
  fallback: [],
};
