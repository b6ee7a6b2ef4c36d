import { join, relative } from "node:path";
import type { Command } from "commander";
import { exportPieces, exportState, saveExport } from "../../import/export.ts";
import { type ImportReport, importFrom } from "../../import/import.ts";
import { openState } from "../../records/state.ts";
import { plural, shellQuote } from "../../system/text.ts";
import { withState } from "../action.ts";
import { confirm } from "../confirm.ts";
import { emit } from "../output.ts";

const FORMATS = `
It recognises, by content:
  task lists in JSON   feature_list.json, test-results.json, Task Master, Ralph's prd.json, beads' JSONL
  markdown and text    checklists, PROGRESS.md, claude-progress.txt, handoff notes
  folders              Backlog.md, aigent-os capsules, or a project that has any of these (\`agentstate import .\`)
  what \`agentstate export\` wrote`;

const UNPLACED_SHOWN = 20;

function reportText(report: ImportReport): string {
  const { tasks, done, dependencies, unplaced } = report;
  const parts = [
    tasks > 0 && `${plural(tasks, "task")} (${done} done, ${plural(dependencies, "dependency", "dependencies")})`,
    report.notes > 0 && plural(report.notes, "note"),
    report.decisions > 0 && plural(report.decisions, "decision"),
    report.files > 0 && plural(report.files, "other file"),
    report.goal && "the goal",
    report.next && "the next action",
  ].filter(Boolean);
  return [
    ...report.sources.map(({ source, format }) => `Read ${source} as ${format}.`),
    `${report.dryRun ? "Would add" : "Added"} ${parts.join(", ") || "nothing"}.`,
    report.already > 0 && `Already here, and left unchanged: ${report.already}.`,
    done > 0 && "Finished tasks are done, not verified. To grade one: `agentstate evaluate ID`.",
    report.held > 0 && `The guard holds text in ${plural(report.held, "record")}: see \`agentstate review\`.`,
    report.checks > 0 &&
      `${plural(report.checks, "imported check")} will not run until approved in \`agentstate review\`.`,
    unplaced.length > 0 && "Not placed:",
    ...unplaced.slice(0, UNPLACED_SHOWN).map((line) => `  - ${line}`),
    unplaced.length > UNPLACED_SHOWN && `  and ${unplaced.length - UNPLACED_SHOWN} more, which --json lists`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** For `init`: imports each path that the person agrees to, and gives the command for the others. */
export async function offerImports(paths: string[]): Promise<string[]> {
  const said: string[] = [];
  for (const path of paths) {
    const state = await openState(process.cwd());
    const file = join(state.project.root, path);
    if (await confirm(`Import ${path}?`)) said.push(reportText(await importFrom(state, file)));
    else
      said.push(`Bring in what is already here: agentstate import ${shellQuote(relative(process.cwd(), file) || ".")}`);
  }
  return said;
}

export function register(program: Command): void {
  program
    .command("import <path>")
    .description("Bring in another tool's tasks and notes, in one commit")
    .option("--dry-run", "say what would be added, and change nothing")
    .addHelpText("after", FORMATS)
    .action(
      withState(async (state, path: string, options: { dryRun?: boolean }) => {
        const report = await importFrom(state, path, options);
        return { json: report, text: reportText(report) };
      }),
    );

  program
    .command("export [path]")
    .description("Write the whole state as JSON that `import` reads back, to a file or the standard output")
    .action(
      withState(async (state, path?: string) => {
        const exported = await exportState(state);
        if (path && path !== "-") {
          saveExport(path, exported);
          const files = exported.files.length;
          return { json: { path, files }, text: `Wrote ${plural(files, "file")} of the state to ${path}.` };
        }
        // Text would lose the control characters that `print` removes.
        const text = (): string => {
          for (const piece of exportPieces(exported)) emit(1, piece);
          return "";
        };
        return { json: exported, text };
      }),
    );
}
