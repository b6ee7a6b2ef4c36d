import type { Command } from "commander";
import { initialise } from "../../setup/init.ts";
import { action } from "../action.ts";

export function register(program: Command): void {
  program
    .command("init")
    .description("Set agentstate up in this project")
    .option("--agent <names>", "the clients to set up")
    .action(
      action(async () => {
        const result = await initialise(process.cwd());
        return { json: result, text: `${result.created ? "Made" : "Kept"} the state in ${result.folder}.` };
      }),
    );
}
