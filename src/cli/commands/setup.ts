import type { Command } from "commander";
import { type InitResult, initialise } from "../../setup/init.ts";
import type { Report } from "../../setup/report.ts";
import { action } from "../action.ts";
import { confirm } from "../confirm.ts";
import { styled } from "../output.ts";

const describeReport = ({ changes, warnings }: Report): string[] => [
  ...(changes.length > 0 ? changes : ["Nothing needed changing."]),
  ...warnings.map((warning) => styled("yellow", `Warning: ${warning}`)),
];

const describeInit = (result: InitResult): string[] =>
  result.dryRun
    ? ["A dry run: nothing was changed. This is what `agentstate init` would report.", ...describeReport(result)]
    : [
        ...describeReport(result),
        "",
        styled("bold", "Next"),
        'Add a task: agentstate task add "What to build" --accept "How to tell that it works"',
        ...result.steps,
      ];

export function register(program: Command): void {
  program
    .command("init")
    .description("Set agentstate up in this project; safe to run again")
    .option("--agent <names>", "the clients to add, with commas, or `none` (default: those on PATH)")
    .option("--mcp", "register the MCP server with each client")
    .option("--no-mcp", "take that registration out again")
    .option("--edit-shared", "also change config files that the project tracks, or that link out of it")
    .option("--dry-run", "say what would change, and change nothing")
    .action(
      action(async ({ agent, mcp, editShared, dryRun }) => {
        const result = await initialise(process.cwd(), {
          agents: agent?.split(",").map((name: string) => name.trim()),
          mcp,
          dryRun,
          consent: (file, reason) => editShared || (!dryRun && confirm(`Change ${file}, though ${reason}?`)),
        });
        return { json: result, text: describeInit(result).join("\n") };
      }),
    );
}
