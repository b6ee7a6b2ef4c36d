import type { Command } from "commander";
import { type Addressed, answerTask, steer, stopRuns } from "../../runner/operator.ts";
import { textOrStdin, withState } from "../action.ts";
import { changedTask } from "./task.ts";

const names = (targets: Addressed[]): string => targets.flatMap(({ seats }) => seats).join(", ");

export function register(program: Command): void {
  program
    .command("steer <text>")
    .description("Tell a run's agents something at their next tool call; --seat picks one")
    .action(
      withState(async (state, text: string, _, command: Command) => {
        const targets = await steer(state, textOrStdin(text), { seat: command.optsWithGlobals().seat });
        return { json: targets, text: `Recorded. It reaches ${names(targets)} at the next tool call.` };
      }),
    );

  program
    .command("stop")
    .description("End runs and tmux seats after their agents have handed off; --seat ends one")
    .option("--now", "end at once, with a checkpoint")
    .action(
      withState((state, { now }: { now?: boolean }, command: Command) => {
        const targets = stopRuns(state, { now, seat: command.optsWithGlobals().seat });
        const how = now ? "now" : "after a handoff; `agentstate stop --now` does not wait";
        return { json: targets, text: `Stopping ${names(targets)} ${how}.` };
      }),
    );

  program
    .command("answer <id> <text>")
    .description("Answer the question that a task is blocked on, and reopen it")
    .action(
      withState(async (state, id: string, text: string) =>
        changedTask(state, await answerTask(state, id, textOrStdin(text)), "Its next attempt gets the answer."),
      ),
    );
}
