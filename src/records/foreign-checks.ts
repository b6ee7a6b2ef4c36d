// A command or a prompt that arrived by `sync` or `import` is used only once the person has approved it. The list lives
// beside the history, so that an approval on one machine approves nothing on another.
import { readdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { type Doc, sectionItems } from "../markdown/document.ts";
import { refuseToReadSecret } from "../store/committable.ts";
import { templateFolder } from "../store/create.ts";
import { scan } from "../store/listing.ts";
import { CONFIG_FILE, promptPath } from "../store/location.ts";
import { readIfPresent, replaceFile } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { cachedDoc } from "./doc-cache.ts";
import { CRITERIA_HEADINGS, frozenKind } from "./frozen.ts";
import { EVALUATOR_PROMPT, frozenRules, type GradingRules, statedRules } from "./grading-rules.ts";
import type { Kind } from "./kind.ts";
import { parseRecord } from "./parse.ts";
import { list, orReport, readStoredDoc, readText, report, sourceOf } from "./read.ts";
import { evaluatorCommand, setUpCommands, tearDownCommands } from "./settings/evaluate.ts";
import { installCommands, projectChecks } from "./settings/project.ts";
import { settingIn } from "./settings/setting.ts";
import type { State } from "./state.ts";
import { criteriaOf, taskKind } from "./task.ts";
import type { Transaction } from "./transaction.ts";

export interface ForeignCheck {
  command: string;
  /** "sync", or what was imported. */
  origin: string;
  ruling?: "approved" | "rejected";
}

const asListed = (command: string): string => printable(command).trim();

const fileOf = ({ history }: State): string => join(history, "foreign-checks.json");

/** What is needed to tell the commands that a merge brought, for as long as some of them cannot be read. */
interface Arrival {
  /** The commands that were here before. */
  known: string[];
  /** The files that came unreadable. While the merge is under way there is no list, and every file counts. */
  paths?: string[];
}

const arrivalFile = ({ history }: State): string => join(history, "arrival.json");
const arrivalIn = (state: State): Arrival | undefined =>
  JSON.parse(readIfPresent(arrivalFile(state)) ?? "null") ?? undefined;
const noteArrival = (state: State, arrival: Arrival): void =>
  replaceFile(arrivalFile(state), JSON.stringify(arrival), { durable: true });

export function foreignChecks(state: State): ForeignCheck[] {
  const listed: ForeignCheck[] = JSON.parse(readIfPresent(fileOf(state)) ?? "[]");
  const arrival = arrivalIn(state);
  if (!arrival) return listed;
  const known = new Set([...arrival.known, ...listed.map(({ command }) => command)]);
  const arrived = [...commandsIn(state, arrival.paths)].map(asListed).filter((command) => !known.has(command));
  return [...listed, ...arrived.map((command) => ({ command, origin: "sync" }))];
}

/**
 * Marks the commands that `merge` brings in `paths`. Sealed ones can be read only once it is published, so those already
 * here are noted first: if the process is killed, all others count as foreign. `merge` must leave `state` showing its result.
 */
export async function markingArrivals(state: State, paths: string[], merge: () => Promise<void>): Promise<void> {
  const earlier = arrivalIn(state);
  if (earlier) save(state, foreignChecks(state));
  const known = [...commandsIn(state)].map(asListed);
  noteArrival(state, { known });
  await merge();
  settleArrival(state, known, earlier && !earlier.paths ? undefined : [...paths, ...(earlier?.paths ?? [])]);
}

/**
 * Lists for good the commands of a file that came unreadable, as it is mended. Otherwise they would pass for local
 * once they had moved: to another name, a copy or a frozen record.
 */
export function markMendedArrivals(tx: Transaction): void {
  const { known, paths } = (tx.commits && arrivalIn(tx)) || {};
  if (!known || !paths?.some((path) => tx.changes.has(path))) return;
  const mayHaveMoved = paths.some((path) => tx.changes.get(path)?.after === null);
  const came = [...paths, ...(mayHaveMoved ? tx.changes.keys() : [])];
  noteArrival(tx, { known, paths: came });
  settleArrival(tx, known, came);
}

/** Saves the marks, and goes on watching those of `came` that still cannot be read. */
function settleArrival(state: State, known: string[], came: string[] | undefined): void {
  const view: State = { ...state, entries: new Map(), problems: new Map() };
  save(state, foreignChecks(view));
  const unreadable = [...view.problems.keys()].filter((path) => came?.includes(path) ?? true);
  if (unreadable.length > 0) noteArrival(state, { known, paths: unreadable });
  else rmSync(arrivalFile(state));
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

/** A prompt is listed as a shell comment, so that approving it lets nothing run. */
export const promptEntry = (path: string, text: string): string => asListed(`${path}\n${text}`).replace(/^/gm, "# ");

export const isPromptEntry = (command: string): boolean => /^# prompts\/.*(?:\n#.*)*$/.test(command);

/** The evaluator's prompt is left out: it is one of the grading rules, whose changes have a review of their own. */
const promptPaths = (): string[] =>
  readdirSync(join(templateFolder, "prompts"))
    .map((name) => promptPath(basename(name, ".md")))
    .filter((path) => path !== promptPath(EVALUATOR_PROMPT));

/** Every merge asks for the checks of all files, so those have a cache of their own. */
function checksIn(state: State, kind: Kind, paths: string[] | undefined, pick: (doc: Doc) => string[]): string[] {
  const records = list(state, kind);
  if (paths) return records.flatMap(({ path }) => (paths.includes(path) ? pick(readStoredDoc(state, path)) : []));
  const source = sourceOf(state, kind);
  const { rows } = scan({
    ...source,
    cacheFile: source.cacheFile.replace(/\.json$/, "-checks.json"),
    read(name, text) {
      refuseToReadSecret(name, text);
      return pick(cachedDoc(state, `${kind.folder}/${name}`, text)?.doc ?? parseRecord(kind, text));
    },
  });
  for (const [name, , , , unreadable] of rows)
    if (unreadable) report(state, { path: `${kind.folder}/${name}`, ...unreadable });
  return rows.flatMap(([, , , checks]) => checks ?? []);
}

/** Every command that `evaluate` or `run` could run, init.sh as one, and every prompt override; or those in some files. */
export function commandsIn(state: State, paths?: string[]): Set<string> {
  const isAsked = (path: string): boolean => paths?.includes(path) ?? true;
  const textOf = (path: string): string | undefined =>
    isAsked(path) ? orReport(state, () => readText(state, path)) : undefined;
  const ofTasks = [
    ...checksIn(state, taskKind, paths, (doc) =>
      criteriaOf(doc).flatMap(({ kind, text }) => (kind === "check" ? text : [])),
    ),
    ...checksIn(state, frozenKind, paths, (doc) => sectionItems(doc, CRITERIA_HEADINGS.check)),
  ];
  const ofRules = (isAsked(CONFIG_FILE) ? [statedRules, frozenRules] : []).flatMap((read) =>
    orReport(state, () => commandsOf(read(state) ?? { values: {}, lines: {} })),
  );
  const prompts = promptPaths().map((path) => {
    const text = textOf(path);
    return text === undefined ? undefined : promptEntry(path, text);
  });
  const all = [...ofTasks, ...ofRules, textOf("init.sh")?.trim(), ...prompts];
  return new Set(all.filter((command) => command !== undefined));
}
