// Finds all that the state's files could make this machine run: checks, install and set-up commands, the evaluator's
// command and init.sh. A prompt override counts too, since it tells agents what to run.
import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { type Doc, sectionItems } from "../markdown/document.ts";
import { refuseToReadSecret } from "../store/committable.ts";
import { templateFolder } from "../store/create.ts";
import { scan } from "../store/listing.ts";
import { CONFIG_FILE, promptPath } from "../store/location.ts";
import { digest } from "../system/digest.ts";
import { decodeText, readPlainFile } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { cachedDoc } from "./doc-cache.ts";
import { CRITERIA_HEADINGS, frozenKind } from "./frozen.ts";
import { EVALUATOR_PROMPT, frozenRules } from "./grading-rules.ts";
import type { Kind } from "./kind.ts";
import { parseRecord } from "./parse.ts";
import { orReport, reading, readStoredDoc, readText, sourceOf } from "./read.ts";
import { evaluatorCommand, setUpCommands, tearDownCommands } from "./settings/evaluate.ts";
import { installCommands, projectChecks } from "./settings/project.ts";
import { type Config, readConfig, settingIn } from "./settings/setting.ts";
import type { Change, State } from "./state.ts";
import { criteriaOf, taskKind } from "./task.ts";

const INIT_SCRIPT = "init.sh";
const UNREADABLE = "\0unreadable ";

/** The form in which commands are listed and compared. */
export const asListed = (command: string): string => printable(command).trim();

/** A prompt is listed as a shell comment, so that approving it lets nothing run. */
export const promptEntry = (path: string, text: string): string => asListed(`${path}\n${text}`).replace(/^/gm, "# ");

export const isPromptEntry = (command: string): boolean => /^# prompts\/.*(?:\n#.*)*$/.test(command);

/** Such an entry stands for whatever commands a file holds that cannot be read. */
export const isUnreadableEntry = (command: string): boolean => command.startsWith(UNREADABLE);

const unreadableEntry = (content: Buffer): string => UNREADABLE + digest(content.toString("latin1"));

/** The evaluator's prompt is left out: it is one of the grading rules, whose changes have a review of their own. */
const promptPaths = (): string[] =>
  readdirSync(join(templateFolder, "prompts"))
    .map((name) => promptPath(basename(name, ".md")))
    .filter((path) => path !== promptPath(EVALUATOR_PROMPT));

const isTaskFile = (path: string): boolean => path.startsWith(`${taskKind.folder}/`) && /\.md$/i.test(path);

/** Frozen records are not among these: the tool copies their commands from the other files. */
export const canHoldCommands = (path: string): boolean =>
  isTaskFile(path) ||
  [CONFIG_FILE, INIT_SCRIPT].includes(path) ||
  (path.startsWith("prompts/") && promptPaths().includes(path));

const checksOfTask = (doc: Doc): string[] =>
  criteriaOf(doc).flatMap(({ kind, text }) => (kind === "check" ? text : []));

/** Each setting is read by itself, since a bad value in one does not keep the others from being used. */
function commandsInConfig(state: State, config: Config): string[] {
  const readers: (() => string[] | string | undefined)[] = [
    () => settingIn(config, projectChecks).map(({ run }) => run),
    () => settingIn(config, installCommands),
    () => settingIn(config, setUpCommands),
    () => settingIn(config, tearDownCommands),
    () => settingIn(config, evaluatorCommand),
  ];
  return readers.flatMap((read) => orReport(state, read) ?? []);
}

function readCommands(state: State, path: string): string[] {
  if (path === CONFIG_FILE) return commandsInConfig(state, readConfig(state));
  if (isTaskFile(path)) return checksOfTask(readStoredDoc(state, path));
  const text = readText(state, path) ?? "";
  return [path === INIT_SCRIPT ? text : promptEntry(path, text)];
}

/** The commands that a file has with this content. `record` spares parsing it again. */
export function commandsInFile(
  state: State,
  path: string,
  content: Buffer | null | undefined,
  record?: Change["record"],
): string[] {
  if (!content) return [];
  const view: State = {
    ...state,
    changes: new Map([[path, { before: null, after: content, record }]]),
    problems: new Map(),
  };
  const commands = (orReport(view, () => readCommands(view, path)) ?? []).map(asListed).filter(Boolean);
  return view.problems.size > 0 ? [...commands, unreadableEntry(content)] : commands;
}

/** Every merge asks for the checks of all files, so those have a cache of their own. */
function checksByFile(state: State, kind: Kind, pick: (doc: Doc) => string[]): [string, string[]][] {
  const source = sourceOf(state, kind);
  const read = (name: string, text: string): string[] => {
    refuseToReadSecret(name, text);
    return pick(cachedDoc(state, `${kind.folder}/${name}`, text)?.doc ?? parseRecord(kind, text));
  };
  const { rows } = scan({ ...source, cacheFile: source.cacheFile.replace(/\.json$/, "-checks.json"), read });
  return rows.map(([name, , , checks, isUnreadable]) => {
    const path = `${kind.folder}/${name}`;
    const content = isUnreadable && readPlainFile(join(source.folder, name));
    if (!content) return [path, (checks ?? []).map(asListed)];
    // The first read may have failed by chance, and a command that is missed here would run unapproved.
    const found = orReport(state, () => reading(path, () => read(name, decodeText(content))));
    return [path, found?.map(asListed) ?? [unreadableEntry(content)]];
  });
}

/** The commands in the files as they are on disk, apart from those in the paths `except`. */
export function commandsIn(state: State, except: string[] = []): Set<string> {
  const view: State = { ...state, rows: new Map(), entries: new Map(), changes: new Map(), problems: new Map() };
  const skipped = new Set(except);
  const byFile = [
    ...checksByFile(view, taskKind, checksOfTask),
    ...checksByFile(view, frozenKind, (doc) => sectionItems(doc, CRITERIA_HEADINGS.check)),
    ...[CONFIG_FILE, INIT_SCRIPT, ...promptPaths()].map((path): [string, string[]] => [
      path,
      commandsInFile(view, path, readPlainFile(join(state.folder, path))),
    ]),
  ];
  const frozen = orReport(view, () => frozenRules(view));
  return new Set([
    ...byFile.flatMap(([path, commands]) => (skipped.has(path) ? [] : commands)),
    ...(frozen ? commandsInConfig(view, frozen).map(asListed) : []),
  ]);
}
