import { resolve } from "node:path";
import type { Command } from "commander";
import { type PlanOptions, type PlanResult, planProject } from "../../runner/plan/plan.ts";
import { readSpec, specFrom } from "../../runner/plan/spec.ts";
import { hideUncommittable } from "../../system/redact.ts";
import { indent, plural } from "../../system/text.ts";
import { drawTree } from "../../tasks/draw.ts";
import { action, dollars, readStdin } from "../action.ts";
import { warn } from "../output.ts";
import { taskLine } from "../task-text.ts";

function planText({
  goal,
  tasks,
  added,
  changed,
  dropped,
  costUsd,
  initScript,
  allowed,
  notAllowed,
}: PlanResult): string {
  const outcome =
    costUsd === undefined
      ? "The spec has not changed, so nothing was planned. Add --force to plan again."
      : `${plural(added.length, "task")} added, ${changed.length} changed and ${dropped.length} dropped${costUsd > 0 ? `, for $${costUsd.toFixed(2)}` : ""}. Read them in .agentstate/tasks/, then try \`agentstate run --dry-run\`.`;
  return [
    `Goal: ${goal}`,
    drawTree(tasks, taskLine),
    initScript && `.agentstate/init.sh:\n${indent(initScript.trimEnd())}`,
    allowed.length > 0 &&
      `Workers may now also run: ${allowed.join(", ")}. \`agentstate config worker-allow\` changes that.`,
    notAllowed.length > 0 &&
      `Proposed for workers, but left for you to add to \`worker-allow\`: ${notAllowed.join(", ")}.`,
    outcome,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function register(program: Command): void {
  program
    .command("plan <spec>")
    .description("Turn a spec (a file, or - for stdin) into a goal, tasks and init.sh; run it again to amend them")
    .option("--agent <name>", "the client that plans")
    .option("--model <name>", "its model")
    .option("--budget <dollars>", "the most to spend (default: 5)", dollars)
    .option("--force", "plan again although the spec has not changed")
    .action(
      action(async (file: string, options: PlanOptions, command: Command) => {
        const spec = file === "-" ? specFrom(readStdin()) : readSpec(resolve(file));
        const { seat } = command.optsWithGlobals();
        const result = await planProject(process.cwd(), spec, { ...options, seat, onProgress: warn });
        return { json: result, text: hideUncommittable(planText(result)) };
      }),
    );
}
