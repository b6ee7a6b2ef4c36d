import { type Command, Option } from "commander";
import { nextActionOf } from "../../records/next-action.ts";
import { PROGRESS_FILE, PROGRESS_SECTIONS, progressText } from "../../records/progress.ts";
import { absolutePath, screened } from "../../records/read.ts";
import { hideUncommittable } from "../../system/redact.ts";
import { age } from "../../system/time.ts";
import { type DecisionInput, decide, listDecisions } from "../../tasks/decisions.ts";
import { recordProgress, setNextAction } from "../../tasks/progress.ts";
import { repeatable, textOrStdin, withState, withWrite } from "../action.ts";

const SECTIONS = new Map(PROGRESS_SECTIONS.map((name) => [name.toLowerCase().replace(" ", "-"), name]));

export function register(program: Command): void {
  program
    .command("next")
    .description("Show or set this seat's next action")
    .argument("[text]", "what to do next; - reads stdin", textOrStdin)
    .action(
      withWrite(async (state, text?: string) => {
        const next = text === undefined ? nextActionOf(state) : await setNextAction(state, text);
        const json = { seat: state.seat, text: next?.text ?? null, created: next?.created };
        if (!next) return { json, text: "No next action. Set one with `agentstate next TEXT`." };
        return { json, text: text === undefined ? next.text : `Next for ${state.seat}: ${next.text}` };
      }),
    );

  program
    .command("progress")
    .description("Add a line to PROGRESS.md, or show the file")
    .argument("[text]", "what is now true of the project; - reads stdin", textOrStdin)
    .addOption(
      new Option("--section <name>", "where it goes; a goal replaces the old one")
        .choices([...SECTIONS.keys()])
        .default("notes"),
    )
    .action(
      withWrite(async (state, text: string | undefined, { section }: { section: string }) => {
        if (text !== undefined) await recordProgress(state, text, SECTIONS.get(section));
        const json = {
          file: absolutePath(state, { path: PROGRESS_FILE }),
          text: screened(state, hideUncommittable(progressText(state))),
        };
        return {
          json,
          text:
            text === undefined
              ? json.text.replace(/ <!-- auto \w{4} -->/g, "").trimEnd()
              : `Saved in ${PROGRESS_FILE}.`,
        };
      }),
    );

  program
    .command("decide <title>")
    .description("Record a decision")
    .requiredOption("--why <text>", "the reason; - reads stdin", textOrStdin)
    .option("--rejected <text>", "an option that was turned down, and why (repeatable)", repeatable)
    .option("--supersedes <id>", "an earlier decision that this one replaces (repeatable)", repeatable)
    .option("--task <id>", "the task that it belongs to (default: the one in hand)")
    .action(
      withWrite(async (state, title: string, options: DecisionInput) => {
        const decision = await decide(state, { ...options, title });
        return {
          json: { ...decision, file: absolutePath(state, decision) },
          text: `${decision.id}  ${decision.title}`,
        };
      }),
    );

  program
    .command("decisions")
    .description("List the decisions, the newest first")
    .action(
      withState((state) => {
        const decisions = listDecisions(state);
        const lines = (): string[] =>
          decisions.map(
            ({ id, title, why, created, superseded }) =>
              `${id}  ${title} (${age(created)}${superseded ? ", superseded" : ""})\n  ${why}`,
          );
        return { json: decisions, text: () => lines().join("\n") || "No decisions yet." };
      }),
    );
}
