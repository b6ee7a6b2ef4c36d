import type { Command } from "commander";
import { type ProjectStatus, projectStatus } from "../../setup/status.ts";
import { clip, indent, oneLine } from "../../system/text.ts";
import type { TaskView } from "../../tasks/view.ts";
import { withTasks } from "../action.ts";
import { styled } from "../output.ts";
import { taskLine } from "../task-text.ts";

function statusText({ goal, seat, next, counts, active, unverified, ready, context, warnings }: ProjectStatus): string {
  const tally = Object.entries(counts).flatMap(([status, count]) =>
    count > 0 && status !== "ready" ? `${count} ${status}` : [],
  );
  const group = (heading: string, tasks: TaskView[], total: number): string =>
    tasks.length > 0
      ? `\n${styled("bold", heading)}\n${indent([...tasks.map(taskLine), ...(total > tasks.length ? [`and ${total - tasks.length} more`] : [])].join("\n"))}`
      : "";
  return [
    goal && `Goal: ${clip(oneLine(goal), 300)}`,
    `Tasks: ${tally.join(", ") || "none yet"}`,
    `Next for ${seat}: ${next ? clip(oneLine(next), 300) : "not set"}`,
    ...context.map(({ id, seat, text }) => `Context of ${seat} (${id}): ${text}`),
    group("In progress", active, counts.doing + counts.blocked),
    group("Done, waiting for `agentstate evaluate`", unverified, counts.done),
    group("Ready", ready, counts.ready),
    warnings.length > 0 && `\n${warnings.map((warning) => `${styled("yellow", "!")} ${warning}`).join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function register(program: Command): void {
  program
    .command("status")
    .description("Show where things stand")
    .action(
      withTasks(async (state) => {
        const status = await projectStatus(state);
        return { json: { ...status, problems: [...state.problems.values()] }, text: statusText(status) };
      }),
    );
}
