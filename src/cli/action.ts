import { existsSync, readFileSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { mayHoldUnlistedCommands } from "../records/foreign-checks.ts";
import { describeProblem } from "../records/kind.ts";
import { openState, openToListTasks, openToWrite, type State } from "../records/state.ts";
import { commitHandEdits } from "../records/write.ts";
import { upgradeInstallation } from "../setup/upgrade.ts";
import { historyIsWritable } from "../store/history.ts";
import { packIfNeeded } from "../store/pack.ts";
import { ContentError, usageError } from "../system/errors.ts";
import { decodeText } from "../system/files.ts";
import { unreportedPushesFile } from "../team/sharing/unreported.ts";
import { print, printJson, warn } from "./output.ts";

/** What a command prints: `json` under `--json`, otherwise `text`. */
export interface Outcome {
  json: unknown;
  /** A function, where making the text costs something. */
  text: string | (() => string);
  exitCode?: number;
}

// biome-ignore lint/suspicious/noExplicitAny: commander passes each command's own arguments and options
type Arguments = any[];
type Action = (this: Command, ...args: Arguments) => Promise<void>;

function show(command: Command, { json, text, exitCode }: Outcome): void {
  if (command.optsWithGlobals().json) printJson(json);
  else {
    const shown = typeof text === "string" ? text : text();
    if (shown) print(shown);
  }
  if (exitCode) process.exitCode = exitCode;
}

/** A command that needs no state. The handler gets the arguments, then the options, then the command. */
export const action = (handler: (...args: Arguments) => Outcome | Promise<Outcome>): Action =>
  async function (...args) {
    show(this, await handler(...args));
  };

type StateHandler = (state: State, ...args: Arguments) => Outcome | Promise<Outcome>;

/** The account is for the person, so one that an agent or a hook caused waits for their next command. */
async function tellOfFirstPushes(state: State): Promise<void> {
  if (state.byAgent || !existsSync(unreportedPushesFile(state)) || !historyIsWritable(state)) return;
  const { reportFirstPushes } = await import("./first-sync-text.ts");
  await reportFirstPushes(state);
}

/** A command on the state. Unreadable files that it meets are named, and hand edits that it meets are committed. */
export const withState = (handler: StateHandler, open: typeof openState = openState): Action =>
  async function (...args) {
    const state = await open(process.cwd(), { seat: this.optsWithGlobals().seat });
    for (const notice of await upgradeInstallation(state)) warn(`agentstate: ${notice}`);
    try {
      show(this, await handler(state, ...args));
    } finally {
      await tellOfFirstPushes(state);
    }
    if (state.sawHandEdits || (mayHoldUnlistedCommands(state) && historyIsWritable(state))) {
      await commitHandEdits(state).catch((error) =>
        warn(`agentstate: hand edits are not committed yet: ${error.message}`),
      );
    }
    if (state.committed) await packIfNeeded(state);
    for (const problem of state.problems.values()) warn(`agentstate: skipped ${describeProblem(problem)}`);
  };

/** The same, and quicker on a large state, for a command that reads nothing before it writes. */
export const withWrite = (handler: StateHandler): Action => withState(handler, openToWrite);

/** The same, and quicker on a large state, for a command that lists the tasks. */
export const withTasks = (handler: StateHandler): Action => withState(handler, openToListTasks);

/** For an option that can be given several times. */
export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function wholeNumber(value: string): number {
  if (!/^\d{1,6}$/.test(value)) throw new InvalidArgumentError("It must be a whole number, 0 or more.");
  return Number(value);
}

export function dollars(value: string): number {
  const amount = Number(value.match(/^\$?(\d{1,7}(?:\.\d+)?|\.\d+)$/)?.[1]);
  if (!(amount > 0)) throw new InvalidArgumentError("It must be an amount in dollars above 0, such as 50.");
  return amount;
}

export function readStdin(): string {
  try {
    return decodeText(readFileSync(0)).replace(/^\ufeff/, "");
  } catch (error) {
    throw error instanceof ContentError
      ? usageError("The standard input is not UTF-8 text.", "Send it as UTF-8.")
      : error;
  }
}

/** For a text argument where `-` means the standard input. */
export const textOrStdin = (value: string): string => (value === "-" ? readStdin() : value);
