// A command that arrived by `sync` or `import` runs only once the person has approved it. The list lives beside the
// history, so that an approval on one machine approves nothing on another.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent, replaceFile } from "../system/files.ts";
import { criteriaFrozenIn, frozenKind } from "./frozen.ts";
import { frozenRules, type GradingRules, statedRules } from "./grading-rules.ts";
import { list, orReport, readStoredDoc, readText } from "./read.ts";
import { evaluatorCommand, setUpCommands, tearDownCommands } from "./settings/evaluate.ts";
import { installCommands, projectChecks } from "./settings/project.ts";
import { settingIn } from "./settings/setting.ts";
import type { State } from "./state.ts";
import { criteriaOf, taskKind } from "./task.ts";
import { redactDeep } from "./transaction.ts";

export interface ForeignCheck {
  command: string;
  /** "sync", or what was imported. */
  origin: string;
  ruling?: "approved" | "rejected";
}

const asListed = (command: string): string => redactDeep(command).trim();

const fileOf = ({ history }: State): string => join(history, "foreign-checks.json");

/** While it exists, it holds the commands that were here before a merge began. */
const arrivalFile = ({ history }: State): string => join(history, "commands-before-merge.json");

export function foreignChecks(state: State): ForeignCheck[] {
  const listed: ForeignCheck[] = JSON.parse(readIfPresent(fileOf(state)) ?? "[]");
  const before = readIfPresent(arrivalFile(state));
  if (before === undefined) return listed;
  const known = new Set([...JSON.parse(before), ...listed.map(({ command }) => command)]);
  const arrived = [...commandsIn(state)].map(asListed).filter((command) => !known.has(command));
  return [...listed, ...arrived.map((command) => ({ command, origin: "sync" }))];
}

/**
 * Marks the commands that `merge` brings. Sealed ones can be read only once it is published, so those already here are
 * noted first: if the process is killed, all others count as foreign. `merge` must leave `state` showing its result.
 */
export async function markingArrivals(state: State, merge: () => Promise<void>): Promise<void> {
  if (existsSync(arrivalFile(state))) save(state, foreignChecks(state));
  replaceFile(arrivalFile(state), JSON.stringify([...commandsIn(state)].map(asListed)), { durable: true });
  await merge();
  save(state, foreignChecks(state));
  rmSync(arrivalFile(state));
}

const save = (state: State, checks: ForeignCheck[]): void =>
  replaceFile(fileOf(state), `${JSON.stringify(checks, null, 2)}\n`, { durable: true });

/** Call it under the write lock, before the commands are committed, and only with those that are new here. */
export function markForeignChecks(state: State, commands: Iterable<string>, origin: string): void {
  const known = foreignChecks(state);
  const added = new Set([...commands].map(asListed));
  for (const { command } of known) added.delete(command);
  if (added.size > 0) save(state, [...known, ...[...added].map((command) => ({ command, origin }))]);
}

export const ruleOnForeignCheck = (state: State, command: string, ruling: ForeignCheck["ruling"]): void =>
  save(
    state,
    foreignChecks(state).map((check) => (check.command === command ? { ...check, ruling } : check)),
  );

/** The command's entry, if it came from elsewhere and may not run. */
export const unapprovedCheck = (state: State, command: string): ForeignCheck | undefined =>
  foreignChecks(state).find((check) => check.command === asListed(command) && check.ruling !== "approved");

const commandsOf = (rules: GradingRules): string[] => [
  ...settingIn(rules, projectChecks).map(({ run }) => run),
  ...[installCommands, setUpCommands, tearDownCommands].flatMap((setting) => settingIn(rules, setting)),
  ...[settingIn(rules, evaluatorCommand) ?? []].flat(),
];

/** Every command in the state that `evaluate` or `run` could run, init.sh as one. */
export function commandsIn(state: State): Set<string> {
  const criteria = [
    ...list(state, taskKind).flatMap(({ path, implied }) => (implied ? [] : criteriaOf(readStoredDoc(state, path)))),
    ...list(state, frozenKind).flatMap((record) => (record.criteria.length > 0 ? criteriaFrozenIn(state, record) : [])),
  ];
  const ofRules = [statedRules, frozenRules].flatMap((read) =>
    orReport(state, () => commandsOf(read(state) ?? { values: {}, lines: {} })),
  );
  const ofTasks = criteria.filter(({ kind }) => kind === "check").map(({ text }) => text);
  const initScript = orReport(state, () => readText(state, "init.sh"))?.trim();
  return new Set([...ofTasks, ...ofRules, initScript].filter((command) => command !== undefined));
}
