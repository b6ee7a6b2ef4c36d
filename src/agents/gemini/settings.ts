import { homedir } from "node:os";
import { join } from "node:path";
import { readIfPresent } from "../../system/files.ts";
import { parse } from "../../system/jsonc.lib.ts";

export const userFile = (name: string): string => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini", name);

/** By section. */
const settingsIn = (file: string): Record<string, Record<string, unknown> | undefined> =>
  parse(readIfPresent(file) ?? "") ?? {};

export const userSettings = (): ReturnType<typeof settingsIn> => settingsIn(userFile("settings.json"));

export const SETTINGS = ".gemini/settings.json";

/** The policies that the person and the project have set. */
export const policiesFor = (root: string): string[] =>
  [userSettings().policyPaths ?? userFile("policies"), settingsIn(join(root, SETTINGS)).policyPaths ?? []]
    .flat()
    .map(String);

export const policy = (rules: object[]): string =>
  rules
    .flatMap((rule) => ["[[rule]]", ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)])
    .join("\n");

/** The lowest priority, so that any rule of the person's wins. */
export const policyAllowing = (commandPrefix: string[]): string =>
  commandPrefix.length > 0
    ? policy([{ toolName: "run_shell_command", commandPrefix, decision: "allow", priority: 0 }])
    : "";
