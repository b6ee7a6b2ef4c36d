import { type Command, InvalidArgumentError, Option } from "commander";
import { changeWatch, readWatch, runningContexts, statusLine } from "../../continuity/context.ts";
import { usageError } from "../../system/errors.ts";
import { action, readStdin, withState } from "../action.ts";
import { isTerminal } from "../output.ts";

function percentage(value: string): number {
  const number = Number(value.trim().replace(/%$/, ""));
  if (!(number >= 1 && number <= 100)) throw new InvalidArgumentError("It must be a percentage from 1 to 100.");
  return number;
}

function tokenCount(value: string): number {
  const [, digits, thousands] = value.replace(/[,_]/g, "").match(/^(\d{1,9})(k?)$/i) ?? [];
  if (!digits) throw new InvalidArgumentError("It must be a count of tokens, such as 150000 or 150k.");
  return Number(digits) * (thousands ? 1000 : 1);
}

interface Options {
  warnAt?: number;
  points?: number[];
  cap?: number;
  on?: true;
  off?: true;
}

const STATUS_LINE_SETUP = `Set "statusLine": {"type": "command", "command": "agentstate statusline"} in Claude Code's settings, or pipe your own status line's input to it and print its output.`;

export function register(program: Command): void {
  program
    .command("context")
    .description("Show how full each running session's context is, or tune the reminders")
    .option("--warn-at <percent>", "give the first reminder here; the later ones stay", percentage)
    .option("--points <list>", "remind at exactly these, such as 40,75,90", (list) => list.split(",").map(percentage))
    .option("--cap <tokens>", "treat this many tokens as full; 0 removes the cap", tokenCount)
    .option("--on", "turn the reminders on")
    .addOption(new Option("--off", "turn the reminders off").conflicts("on"))
    .action(
      withState(async (state, options: Options) => {
        if (Object.keys(options).length > 0)
          await changeWatch(state, { ...options, reminders: options.off ? false : options.on });
        const [sessions, watch] = [runningContexts(state), readWatch(state)];
        const lines = sessions.map(
          ({ id, seat, text }) => `${id === state.session ? "This session" : `${seat} (${id})`}: ${text}`,
        );
        const reminders = watch.reminders ? `Reminders at ${watch.points.join("%, ")}%` : "Reminders are off";
        const cap = watch.cap ? `; ${watch.cap} tokens count as full.` : ".";
        const offer = sessions.some(({ window }) => !window)
          ? "\nFor a percentage, set --cap or see `agentstate statusline --help`."
          : "";
        const text = `${lines.join("\n") || "No running session has reported its context yet."}\n${reminders}${cap}${offer}`;
        return { json: { sessions, ...watch }, text };
      }),
    );

  program
    .command("statusline")
    .description("Print the seat and its context's fullness, for Claude Code's status line")
    .addHelpText("after", `\n${STATUS_LINE_SETUP}`)
    .action(
      action(() => {
        if (isTerminal(0)) throw usageError("This command reads what Claude Code sends it.", STATUS_LINE_SETUP);
        const text = statusLine(readStdin());
        return { json: { text }, text };
      }),
    );
}
