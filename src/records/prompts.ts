import { readFileSync } from "node:fs";
import { join } from "node:path";
import { templateFolder } from "../store/create.ts";
import { readText } from "./read.ts";
import type { State } from "./state.ts";

export const promptPath = (name: string): string => `prompts/${name}.md`;

export const builtInPrompt = (name: string): string => readFileSync(join(templateFolder, promptPath(name)), "utf8");

/** The person's copy in `.agentstate/prompts/`, or else the package's. */
export const readPrompt = (state: State, name: string): string =>
  readText(state, promptPath(name)) ?? builtInPrompt(name);

/** Fills `{{name}}` in one pass, so that a value which holds such braces stays text. */
export const fillPrompt = (prompt: string, values: Record<string, string>): string =>
  prompt.replace(/\{\{(\w+)\}\}/g, (placeholder, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : placeholder,
  );
