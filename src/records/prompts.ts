import { readFileSync } from "node:fs";
import { join } from "node:path";
import { templateFolder } from "../store/create.ts";
import { promptPath } from "../store/location.ts";
import { promptEntry } from "./commands.ts";
import { unapprovedCheck } from "./foreign-checks.ts";
import { readText } from "./read.ts";
import type { State } from "./state.ts";

export const builtInPrompt = (name: string): string => readFileSync(join(templateFolder, promptPath(name)), "utf8");

/** The person's copy in `.agentstate/prompts/`, or else the package's. A copy that was not written here waits for approval. */
export function readPrompt(state: State, name: string): string {
  const own = readText(state, promptPath(name));
  return own === undefined || unapprovedCheck(state, promptEntry(promptPath(name), own)) ? builtInPrompt(name) : own;
}

/** Fills `{{name}}` in one pass, so that a value which holds such braces stays text. */
export const fillPrompt = (prompt: string, values: Record<string, string>): string =>
  prompt.replace(/\{\{(\w+)\}\}/g, (placeholder, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : placeholder,
  );
