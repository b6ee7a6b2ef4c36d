// A command in the state runs only if it was typed on this machine, or the person has approved it here. Each write notes
// what it saw typed, and any other command is foreign, however it came. These lists live beside the history, so that
// neither another machine nor a sandboxed agent can add to them.
import { appendFileSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { looseHead } from "../project/repository.ts";
import { historyGit, isMerging, readObjects } from "../store/history.ts";
import type { Location } from "../store/location.ts";
import { readMirror } from "../store/sealed.ts";
import { digest } from "../system/digest.ts";
import { readIfPresent, readSaved, replaceFile } from "../system/files.ts";
import { asListed, canHoldCommands, commandsIn, commandsInFile, isUnreadableEntry } from "./commands.ts";
import type { State } from "./state.ts";
import type { Transaction } from "./transaction.ts";

export interface ForeignCheck {
  command: string;
  /** "sync", "git", or what was imported. */
  origin: string;
  ruling?: "approved" | "rejected";
}

/** Where a command is from when no write of the tool's brought it. */
const PLAIN_GIT = "git";

/** A digest on each line, of a command that was typed here. */
const typedFile = ({ history }: Location): string => join(history, "typed-commands");
/** The foreign commands that have been met, with the person's rulings. */
const foreignFile = ({ history }: Location): string => join(history, "foreign-checks.json");
/** Holds `lastOutsideChange` as it was when all files were last searched for foreign commands. */
const searchedFile = ({ history }: Location): string => join(history, "cache", "commands-searched");

const digestLines = (commands: string[]): string => commands.map((command) => `${digest(command)}\n`).join("");

const readForeign = (state: State): ForeignCheck[] => JSON.parse(readIfPresent(foreignFile(state)) ?? "[]");

const saveForeign = (state: State, checks: ForeignCheck[]): void =>
  replaceFile(foreignFile(state), `${JSON.stringify(checks, null, 2)}\n`, { durable: true });

function withoutTyped(state: State, commands: Iterable<string>): string[] {
  const typed = new Set(readIfPresent(typedFile(state))?.split("\n"));
  return [...commands].filter((command) => !typed.has(digest(command)));
}

/** Those of the commands that were not typed here and are not listed yet. */
function findUnlisted(state: State, commands: Iterable<string>, origin: string): ForeignCheck[] {
  const listed = new Set(readForeign(state).map(({ command }) => command));
  return withoutTyped(state, commands)
    .filter((command) => !listed.has(command) && !isUnreadableEntry(command))
    .map((command) => ({ command, origin }));
}

function listAsForeign(state: State, commands: Iterable<string>, origin: string): void {
  const added = findUnlisted(state, commands, origin);
  if (added.length > 0) saveForeign(state, [...readForeign(state), ...added]);
}

/** Changes whenever the history moves by anything but a plain write of the tool's. Undefined where that is unknown. */
function lastOutsideChange(location: Location): string | undefined {
  const mirror = readMirror(location);
  const isCurrent = mirror?.head === looseHead(location.history, location.history) && !isMerging(location);
  return isCurrent ? (mirror?.replayed ?? "none") : undefined;
}

/** Whether the files may hold foreign commands that are not listed. The next write lists them. */
export const mayHoldUnlistedCommands = (location: Location): boolean =>
  (readIfPresent(searchedFile(location)) ?? "") !== lastOutsideChange(location);

export function foreignChecks(state: State): ForeignCheck[] {
  const listed = readForeign(state);
  if (!mayHoldUnlistedCommands(state) || !existsSync(typedFile(state))) return listed;
  // The view may be older than what git has brought, so its tree ids are not trusted.
  return [...listed, ...findUnlisted(state, commandsIn({ ...state, trees: new Map() }), PLAIN_GIT)];
}

/** The command's entry, if it came from elsewhere and may not run. */
export const unapprovedCheck = (state: State, command: string): ForeignCheck | undefined =>
  foreignChecks(state).find((check) => check.command === asListed(command) && check.ruling !== "approved");

export const ruleOnForeignCheck = (state: State, command: string, ruling: ForeignCheck["ruling"]): void =>
  saveForeign(
    state,
    foreignChecks(state).map((check) => (check.command === command ? { ...check, ruling } : check)),
  );

/** Lists the commands that git has brought. The caller holds the lock, and has committed the hand edits. */
export function listArrivedCommands(state: State, origin = PLAIN_GIT): void {
  if (!mayHoldUnlistedCommands(state)) return;
  listAsForeign(state, commandsIn(state), origin);
  replaceFile(searchedFile(state), lastOutsideChange(state) ?? "");
}

/**
 * The first version listed only the commands that were foreign, so all others in such a state count as typed here. A
 * new state begins the same way. The caller holds the lock.
 */
export function adoptExistingCommands(state: State): void {
  if (existsSync(typedFile(state))) return;
  // That version left this file while a merge's commands could not be told yet. It names those that were here before.
  const arrivalFile = join(state.history, "arrival.json");
  const existing = readSaved<{ known: string[] }>(arrivalFile)?.known ?? [...commandsIn(state)];
  const foreign = new Set(readForeign(state).map(({ command }) => command));
  replaceFile(typedFile(state), digestLines(existing.filter((command) => !foreign.has(command))), { durable: true });
  rmSync(arrivalFile, { force: true });
}

/** The files whose content git already has. A checkout, a stash or a squashed merge wrote those, and not a person. */
async function findWrittenByGit(tx: Transaction, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const input = paths.map((path) => `${path}\n`).join("");
  const ids = await historyGit(tx, ["hash-object", "--no-filters", "--stdin-paths"], { input });
  const objects = await readObjects(tx, ids.split("\n"));
  return paths.filter((_, index) => objects[index]);
}

/** Notes the commands that a write adds, as typed here or as foreign. It runs before they are committed. */
export async function noteNewCommands(tx: Transaction): Promise<void> {
  const changes = tx.commits ? [...tx.changes].filter(([path]) => canHoldCommands(path)) : [];
  const commandsBy = new Map(
    changes.map(([path, { after, record }]) => [path, commandsInFile(tx, path, after, record)]),
  );
  const commands = new Set([...commandsBy.values()].flat());
  const untyped = commands.size > 0 ? withoutTyped(tx, commands) : [];
  if (untyped.length === 0) return;

  const paths = [...commandsBy.keys()];
  const byHand = changes.some(([, change]) => change.byHand);
  const earlier = byHand
    ? await readObjects(
        tx,
        paths.map((path) => `HEAD:${path}`),
      )
    : changes.map(([, { before }]) => before);
  const before = new Set(paths.flatMap((path, index) => commandsInFile(tx, path, earlier[index])));
  const added = untyped.filter((command) => !before.has(command));
  if (added.length === 0) return;
  if (tx.origin) return listAsForeign(tx, added, tx.origin);
  // Mending a file that came unreadable brings out the commands that came in it.
  if (withoutTyped(tx, before).some(isUnreadableEntry)) return listAsForeign(tx, added, "sync");

  // A command that is copied from another file, or that git put there, was not typed.
  const holders = byHand ? paths.filter((path) => commandsBy.get(path)?.length) : [];
  const fromGit = (await findWrittenByGit(tx, holders)).flatMap((path) => commandsBy.get(path) ?? []);
  const elsewhere = mayHoldUnlistedCommands(tx) ? commandsIn(tx, paths) : [];
  const notTyped = new Set([...fromGit, ...elsewhere, ...readForeign(tx).map(({ command }) => command)]);
  // The line break ends a line that a crash may have cut short.
  appendFileSync(typedFile(tx), `\n${digestLines(added.filter((command) => !notTyped.has(command)))}`, { flush: true });
  listAsForeign(tx, added, PLAIN_GIT);
}
