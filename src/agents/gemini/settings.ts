import { homedir } from "node:os";
import { join } from "node:path";
import { readIfPresent } from "../../system/files.ts";
import { parse } from "../../system/jsonc.lib.ts";

export const userFile = (name: string): string => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini", name);

/** The person's own settings, by section. */
export const userSettings = (): Record<string, Record<string, unknown> | undefined> =>
  parse(readIfPresent(userFile("settings.json")) ?? "") ?? {};

export const policy = (rules: object[]): string =>
  rules
    .flatMap((rule) => ["[[rule]]", ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`)])
    .join("\n");

/** The lowest priority, so that any rule of the person's wins. */
export const policyAllowing = (commandPrefix: string[]): string =>
  commandPrefix.length > 0
    ? policy([{ toolName: "run_shell_command", commandPrefix, decision: "allow", priority: 0 }])
    : "";
