import type { Command } from "commander";
import { requestRefresh } from "../../runner/refresh/seats.ts";
import { withState } from "../action.ts";

export function register(program: Command): void {
  program
    .command("refresh")
    .description("Have a session in `run --tmux` hand off, clear and resume; elsewhere, say what to type")
    .option("--compact", "compact the conversation instead of clearing it")
    .action(
      withState((state, { compact }: { compact?: boolean }, command: Command) => {
        const result = requestRefresh(state, compact ? "compact" : "clear", command.optsWithGlobals().seat);
        const text =
          "seat" in result
            ? `Asked. The seat ${result.seat} refreshes once its turn ends with the ack line of a handoff.`
            : `Nothing can type into this session. Once the handoff is saved, tell the person to type ${result.type}, then "carry on".`;
        return { json: result, text };
      }),
    );
}
