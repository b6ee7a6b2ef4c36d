import type { Command } from "commander";
import { hitsText, type SearchOptions, search } from "../../memory/search.ts";
import { repeatable, wholeNumber, withState } from "../action.ts";

export function register(program: Command): void {
  program
    .command("search [query...]")
    .description("Search notes, decisions, tasks, handoffs, sessions, verdicts and artifacts; --seat keeps one seat's")
    .option("--limit <n>", "the most hits to show (default: 10)", wholeNumber)
    .option("--kind <kind>", "only this kind of record, such as note (repeatable)", repeatable)
    .option("--file <path>", "only what is about this file or folder, or names it")
    .option("--since <date>", "only what was written on this day or later, as 2027-03-01")
    .option("--until <date>", "only what was written on this day or earlier")
    .action(
      withState((state, query: string[], options: SearchOptions & { kind?: string[] }, command: Command) => {
        const hits = search(state, query.join(" "), {
          ...options,
          kinds: options.kind,
          seat: command.optsWithGlobals().seat,
        });
        return { json: hits, text: () => hitsText(hits) };
      }),
    );
}
