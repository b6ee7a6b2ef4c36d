// What can follow the words typed so far, read from the commander program.
import type { Argument, Command, Option } from "commander";
import { artifactKind } from "../records/artifact.ts";
import { decisionKind } from "../records/decision.ts";
import { handoffKind } from "../records/handoff.ts";
import type { Kind } from "../records/kind.ts";
import { noteKind } from "../records/note.ts";
import { list } from "../records/read.ts";
import { seatKind } from "../records/seat.ts";
import { sessionKind } from "../records/session.ts";
import { openState } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { findLocation } from "../store/location.ts";
import { clip, oneLine } from "../system/text.ts";
import { buildProgram } from "./program.ts";

type Candidate = [word: string, about?: string];

/** The records whose ids fit, by the top command's name and the name of the argument or option. */
const RECORDS: [place: RegExp, kinds: Kind[]][] = [
  [/^(?:task|evaluate|answer) ids?$| (?:after|remove-after|parent|task)$/, [taskKind]],
  [/^note (?:ids?|supersedes)$/, [noteKind]],
  [/^decide supersedes$/, [decisionKind]],
  [/^artifact id$/, [artifactKind]],
  [/ seat$/, [seatKind]],
  [/^brief at$| session$/, [sessionKind]],
  [/^(?:diff (?:from|to)|restore point)$/, [sessionKind, handoffKind]],
];

/** The last of `words` is the one being typed. */
export async function candidates(words: string[]): Promise<Candidate[]> {
  const [earlier, typed] = [words.slice(0, -1), words.at(-1) ?? ""];
  const program = await buildProgram(earlier);
  const help = program.createHelp();
  const optionsOf = (command: Command): Option[] => [...help.visibleOptions(command), ...program.options];
  let [command, top, position] = [program, "", 0];
  let awaited: Option | undefined;
  for (const word of earlier) {
    const inner = position === 0 && command.commands.find((other) => other.name() === word);
    if (awaited) awaited = word === "=" ? awaited : undefined;
    else if (word.startsWith("-")) awaited = optionsOf(command).find(({ long, required }) => long === word && required);
    else if (inner) [command, top] = [inner, top || word];
    else position++;
  }

  const last = command.registeredArguments.at(-1);
  const slot = awaited ?? command.registeredArguments[position] ?? (last?.variadic ? last : undefined);
  const subcommands = awaited || position > 0 ? [] : help.visibleCommands(command);
  const found: Candidate[] =
    !awaited && typed.startsWith("-")
      ? optionsOf(command).flatMap(({ long, description }): Candidate[] => (long ? [[long, description]] : []))
      : [
          ...subcommands.map((inner): Candidate => [inner.name(), inner.description()]),
          ...(slot ? await valuesFor(top, slot) : []),
        ];
  return [...new Map(found.filter(([word]) => word.startsWith(typed)) as [string, string | undefined][])].map(
    ([word, about]) => [word, about && clip(oneLine(about), 70)],
  );
}

async function valuesFor(top: string, slot: Argument | Option): Promise<Candidate[]> {
  if (slot.argChoices) return slot.argChoices.map((choice) => [choice]);
  const kinds = RECORDS.find(([place]) => place.test(`${top} ${slot.name()}`))?.[1];
  const location = kinds && findLocation(process.cwd());
  if (!location) return [];
  const state = await openState(location);
  return kinds.flatMap((kind) => list(state, kind).map(({ id, title }): Candidate => [id, title]));
}
