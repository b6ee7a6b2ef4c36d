import * as v from "valibot";
import { listSchema } from "./schemas.ts";
import type { Setting } from "./setting.ts";

export interface ProjectCheck {
  run: string;
  /** Globs. The check runs only where a changed file matches one; with none, always. */
  paths: string[];
  /** A path or glob of the JUnit XML that the command writes, for a runner whose results cannot be had otherwise. */
  junit?: string;
}

export const commandSchema = (): v.GenericSchema<unknown, string> =>
  v.pipe(v.string("it must be a command, in quotes"), v.trim(), v.nonEmpty("it must not be empty"));

const junitSchema = (): v.GenericSchema<unknown, string> =>
  v.pipe(
    v.string("it must be a path, in quotes"),
    v.trim(),
    v.nonEmpty("it must not be empty"),
    v.transform((path) => path.replaceAll("\\", "/")),
    v.check((path) => !/^(?:[/~]|\w:)|(?:^|\/)\.\.(?:\/|$)/.test(path), "it must be a path from the project's root"),
  );

export const projectChecks: Setting<ProjectCheck[]> = {
  key: "checks",
  about:
    "The project's checks, run by `evaluate`: commands, or `{run, paths, junit}` to run one only where `paths` changed, or to read its results from the file `junit`.",
  schema: () =>
    listSchema(
      v.pipe(
        v.unknown(),
        v.transform((value) => (typeof value === "object" ? value : { run: value })),
        v.strictObject({
          run: commandSchema(),
          paths: v.optional(listSchema(v.string()), []),
          junit: v.optional(junitSchema()),
        }),
      ),
    ),
  fallback: [],
};

export const installCommands: Setting<string[]> = {
  key: "install",
  about: "Commands that install the project's dependencies in a fresh checkout.",
  schema: () => listSchema(commandSchema()),
  fallback: [],
};
