import type { Command } from "commander";
import type { Briefing } from "../../continuity/briefing/build.ts";
import { buildBriefing } from "../../continuity/briefing/build.ts";
import type { Checkpoint } from "../../continuity/checkpoint.ts";
import { saveHandoff } from "../../continuity/handoff.ts";
import { checkpointAndTidy } from "../../continuity/tidy.ts";
import { briefingAt } from "../../history/briefing-at.ts";
import { ackLine } from "../../records/handoff.ts";
import { absolutePath } from "../../records/read.ts";
import { EXIT, usageError } from "../../system/errors.ts";
import { plural } from "../../system/text.ts";
import { readStdin, repeatable, withState, withWrite } from "../action.ts";
import { isTerminal, warn } from "../output.ts";

const HANDOFF_EXAMPLE = `Example:
  agentstate handoff --did "Added the expiry check to src/login.ts" --next "Make test/login.test.ts pass"

With no options, or with -, it reads markdown from stdin, under the headings Did, Open, Next and Dead ends.
`;

const explanation = ({ choices, parts }: Briefing): string =>
  [
    ...(choices.some(({ kind, chosen }) => kind === "handoff" && chosen)
      ? []
      : ["This seat has no handoff that can be acted on, so the briefing comes from the record alone."]),
    ...choices.map(({ id, kind, chosen, reason }) => `${chosen ? "Chose" : "Passed over"} ${kind} ${id}: ${reason}`),
    "",
    ...parts.map(
      ({ name, used, wanted }) => `${name}: ${used} characters${wanted > used ? `, cut from ${wanted}` : ""}`,
    ),
  ].join("\n");

function checkpointText({ snapshot, onBranch, sessions }: Checkpoint, ignored: string[]): string {
  const more = ignored.length > 10 ? ` and ${ignored.length - 10} more` : "";
  return [
    snapshot && "The state is committed.",
    ...sessions.map(({ id, ended }) => `${ended ? "Closed" : "Recorded"} session ${id}.`),
    snapshot?.ref && `Saved ${plural(snapshot.changed.length, "uncommitted file")} in ${snapshot.ref}.`,
    snapshot && !snapshot.ref && "There is no uncommitted work to save.",
    onBranch && "Committed them on the branch.",
    ...(snapshot?.skipped ?? []).map(({ path, reason }) => `Left out ${path}: ${reason}.`),
    ignored.length > 0 && `Left out, as git ignores them: ${ignored.slice(0, 10).join(", ")}${more}.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function register(program: Command): void {
  program
    .command("brief")
    .description("Show what a new session of this seat is told")
    .option("--explain", "say what was chosen and what was passed over")
    .addOption(program.createOption("--at <session>", "show exactly what a past session was told").conflicts("explain"))
    .action(
      withState(async (state, { explain, at }: { explain?: boolean; at?: string }) => {
        if (at !== undefined) {
          const past = briefingAt(state, at);
          return { json: past, text: [past.text, ...past.later].join("\n\n--- Told again later ---\n") };
        }
        const briefing = await buildBriefing(state);
        return { json: { seat: state.seat, ...briefing }, text: explain ? explanation(briefing) : briefing.text };
      }),
    );

  program
    .command("handoff")
    .description("Save where you are, for the next session")
    .argument("[-]", "read markdown from stdin")
    .option("--did <text>", "what was done (repeatable)", repeatable)
    .option("--open <text>", "what is unfinished or undecided (repeatable)", repeatable)
    .option("--next <text>", "a next step, in order (repeatable)", repeatable)
    .option("--dead-end <text>", "what was tried and did not work (repeatable)", repeatable)
    .addHelpText("before", HANDOFF_EXAMPLE)
    .action(
      withWrite(async (state, dash: string | undefined, options: Record<string, string[]>) => {
        if (dash && dash !== "-")
          throw usageError(
            "A handoff's text goes after --did and --next, or on stdin. Nothing was saved.",
            HANDOFF_EXAMPLE.trim(),
          );
        const markdown = dash || (Object.keys(options).length === 0 && !isTerminal(0)) ? readStdin() : undefined;
        const { handoff, missing } = await saveHandoff(state, { ...options, deadEnds: options.deadEnd, markdown });
        const json = { ...handoff, file: absolutePath(state, handoff), missing };
        const ack = ackLine(handoff.id);
        if (missing.length === 0) return { json: { ...json, ack }, text: `Saved ${json.file}\n${ack}` };
        const lacks = missing.map((lack) => `- ${lack}`).join("\n");
        warn(`agentstate: ${handoff.id} is kept, but cannot be resumed from. It lacks:\n${lacks}\nHand off again.`);
        return { json, text: "", exitCode: EXIT.refused };
      }),
    );

  program
    .command("checkpoint")
    .description("Commit the state, and snapshot the project's uncommitted work to a private store")
    .action(
      withState(async (state) => {
        const { ignored, ...result } = await checkpointAndTidy(state);
        for (const failure of result.failures) warn(`agentstate: ${failure}`);
        const exitCode = result.failures.length > 0 ? EXIT.refused : EXIT.ok;
        return { json: { ...result, ignored }, text: checkpointText(result, ignored), exitCode };
      }),
    );
}
