import type { Command } from "commander";
import { writePlugin } from "../../setup/plugin.ts";
import { action } from "../action.ts";

export function register(program: Command): void {
  program
    .command("plugin")
    .description("Write the hooks and skills as a Claude Code plugin, which serves every project")
    .argument("<folder>", "a new folder, or that of an earlier copy")
    .action(
      action(async (folder: string) => {
        const result = writePlugin(folder);
        return {
          json: result,
          text: [`Wrote the plugin to ${result.folder}. To install it:`, ...result.steps].join("\n"),
        };
      }),
    );
}
