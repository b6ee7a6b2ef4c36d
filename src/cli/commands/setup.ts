import { relative } from "node:path";
import type { Command } from "commander";
import { type InitResult, initialise } from "../../setup/init.ts";
import type { Report } from "../../setup/report.ts";
import { uninstall } from "../../setup/uninstall.ts";
import { locate } from "../../store/location.ts";
import { EXIT } from "../../system/errors.ts";
import { action } from "../action.ts";
import { confirm } from "../confirm.ts";
import { styled, warn } from "../output.ts";
import { offerImports } from "./import.ts";
import { syncText } from "./sync.ts";

const DRY_RUN = "A dry run: nothing was changed. A real one would report:";

const describeReport = ({ changes, warnings }: Report): string[] => [
  ...(changes.length > 0 ? changes : ["Nothing needed changing."]),
  ...warnings.map((warning) => styled("yellow", `Warning: ${warning}`)),
];

const describeInit = (result: InitResult): string[] =>
  result.dryRun
    ? [DRY_RUN, ...describeReport(result)]
    : [
        ...describeReport(result),
        ...(result.synced ? [syncText(result.synced)] : []),
        "",
        styled("bold", "Next"),
        "Work with your agent as usual, then have what changed graded: agentstate evaluate",
        'Tasks are optional: agentstate task add "What to build" --accept "How to tell that it works"',
        ...result.steps,
      ];

export function register(program: Command): void {
  program
    .command("init")
    .description("Set agentstate up in this project; safe to run again")
    .option("--agent <names>", "the clients to add, with commas, or `none` (default: those on PATH)")
    .option(
      "--remote <url>",
      "join the state at a git remote, or start it there: a URL, a path, or a name such as origin",
    )
    .option("--mcp", "register the MCP server with each client")
    .option("--no-mcp", "take that registration out again")
    .option("--edit-shared", "also change config files that the project tracks, or that link out of it")
    .option("--dry-run", "say what would change, and change nothing")
    .action(
      action(async ({ agent, remote, mcp, editShared, dryRun }) => {
        const result = await initialise(process.cwd(), {
          agents: agent?.split(",").map((name: string) => name.trim()),
          remote,
          mcp,
          dryRun,
          ask: confirm,
          consent: (file, reason) =>
            editShared || (!dryRun && confirm(`Change ${relative(process.cwd(), file)}, though ${reason}?`)),
        });
        const offers = dryRun ? [] : await offerImports(result.importable);
        if (result.syncFailure) warn(`agentstate: set up, but not synced. ${result.syncFailure}`);
        const exitCode = result.syncFailure ? EXIT.refused : EXIT.ok;
        return { json: result, text: [...describeInit(result), ...offers].join("\n"), exitCode };
      }),
    );

  program
    .command("uninstall")
    .description("Take out the hooks and all else that init added; the state stays")
    .option("--purge", "also delete the state, its history and the snapshots, for good")
    .option("--force", "purge even if that deletes work that never landed")
    .option("--dry-run", "say what would change, and change nothing")
    .action(
      action(async ({ purge, force, dryRun }) => {
        const report = await uninstall(locate(process.cwd()), { purge, force, dryRun });
        const kept = purge ? [] : ["The state stays in .agentstate/. `agentstate uninstall --purge` deletes it."];
        return {
          json: report,
          text: [...(dryRun ? [DRY_RUN] : []), ...describeReport(report), ...kept].join("\n"),
          exitCode: report.warnings.length > 0 ? EXIT.refused : EXIT.ok,
        };
      }),
    );
}
