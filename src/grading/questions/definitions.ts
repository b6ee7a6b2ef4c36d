// The questions that changes to what a check runs raise: its scripts and recipes, and the settings of its tools.

import type { Crossing } from "../crossing/cross.ts";
import { isTestFile } from "../crossing/test-files.ts";
import type { TestChanges } from "../crossing/trees.ts";
import { configChange, isConfig, standsInForTool } from "../definitions/config.ts";
import { followChecks } from "../definitions/machinery.ts";
import { type Versions, versionsOf } from "../definitions/versions.ts";
import type { FileChange } from "../diff.ts";
import type { Evaluation } from "../evaluation.ts";
import type { Cause, Question } from "./question.ts";

/** What the checks lead to, before and after a change. */
export interface Definitions {
  hasChecks: boolean;
  versions: Versions;
  /** Files that give a check its verdict, or hold what it expects. */
  scripts: Set<string>;
  /** What changed in scripts and recipes, by file. */
  changedRecipes: Map<string, string[]>;
}

export async function readDefinitions(
  { state, rules }: Evaluation,
  taskCommands: string[],
  { from, to, changes }: Cause,
): Promise<Definitions> {
  // A check that is for other paths can be weakened now, and relied on later.
  const commands = [...taskCommands, ...rules.checks.map(({ run }) => run)];
  const versions = versionsOf(state.project, from, to, changes);
  const hasChecks = commands.length > 0;
  if (changes.length === 0) return { hasChecks, versions, scripts: new Set(), changedRecipes: new Map() };
  const before = await followChecks(commands, versions);
  const after = await followChecks(commands, { ...versions, before: versions.after });
  const added = [...after.scripts].filter(versions.isAdded);
  return { hasChecks, versions, scripts: new Set([...before.scripts, ...added]), changedRecipes: before.changes };
}

export async function askAboutDefinitions(
  { hasChecks, changedRecipes, scripts, versions }: Definitions,
  { changes }: Cause,
  tests: TestChanges,
  crossings: Crossing[],
): Promise<Question[]> {
  if (!hasChecks) return [];
  const listedFiles = new Set(crossings.flatMap(({ work }) => work.results.tests.map(({ file }) => file)));
  const questions: Question[] = [];
  for (const change of changes) {
    const { path, before } = change;
    const recipes = changedRecipes.get(path) ?? changedRecipes.get(before?.path ?? "") ?? [];
    const isScript = before !== undefined && scripts.has(before.path) && !listedFiles.has(path) && !isConfig(path);
    const concern = isScript ? describeScriptChange(change, tests) : await describeSettingsChange(change, versions);
    const what = [...recipes, concern].filter(Boolean).join("; ");
    if (what) questions.push({ subject: `file ${path}`, text: `${path}: ${what}`, path });
  }
  return questions;
}

/** Lines that are only added to a script among the tests are left to the crossed runs. */
function describeScriptChange({ before, after }: FileChange, { rewrittenFiles }: TestChanges): string | undefined {
  if (!before || !after) return "a check relied on it, and it was deleted";
  if (before.path !== after.path) return `a check relied on it, and it was moved from ${before.path}`;
  const onlyGainedTests = isTestFile(after.path) && !rewrittenFiles.includes(after.path);
  return onlyGainedTests ? undefined : "a check relies on it, and its content changed";
}

async function describeSettingsChange(
  { before, after, path }: FileChange,
  versions: Versions,
): Promise<string | undefined> {
  // The crossed runs show what a change to a file of the tests does.
  if (before && isTestFile(before.path)) return undefined;
  if (before && isConfig(before.path) && before.path !== path) return `it was moved from ${before.path}`;
  if (after && standsInForTool(path)) return "it stands in for a tool that the checks use";
  if (!isConfig(path)) return undefined;
  const oldText = before && (await versions.before(before.path));
  const newText = after && (await versions.after(path));
  return configChange(path, oldText, newText, (await versions.paths()).filter(isTestFile));
}
