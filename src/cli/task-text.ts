import { writeCriterion } from "../records/task.ts";
import type { Status } from "../records/task-graph.ts";
import { indent } from "../system/text.ts";
import type { TaskDetail, TaskView } from "../tasks/view.ts";
import { styled } from "./output.ts";

const COLOURS = {
  todo: "dim",
  doing: "cyan",
  blocked: "red",
  done: "yellow",
  verified: "green",
  accepted: "green",
  dropped: "dim",
} as const satisfies Record<Status, string>;

export function taskLine({ id, status, stale, priority, title, seat, assignee, why, ready, once }: TaskView): string {
  const note = stale
    ? "stale"
    : status === "doing"
      ? seat && `${seat}${ready ? ", gone silent" : ""}`
      : (why ?? (status === "todo" && assignee && `for ${assignee}`));
  const notes = [once && "once", note].filter(Boolean).join(", ");
  return `${id}  ${styled(COLOURS[status], status.padEnd(8))}  P${priority}  ${title}${notes && styled("dim", ` (${notes})`)}`;
}

export function taskDetailText(task: TaskDetail): string {
  const facts = {
    After: task.after.map((id) => (task.waitingOn.includes(id) ? `${id} (not finished)` : id)).join(", "),
    Parent: task.parent,
    Subtasks: task.children.join(", "),
    Once: task.once && "never retried or reopened without a person",
    Verdict: task.verdict && `${task.verdict.result} (${task.verdict.id})`,
    File: task.file,
  };
  const criteria = task.criteria.map(
    (criterion, index) => `${index + 1}. ${indent(writeCriterion(criterion), "   ").trimStart()}`,
  );
  return [
    [taskLine(task), ...Object.entries(facts).flatMap(([name, value]) => (value ? `${name}: ${value}` : []))].join(
      "\n",
    ),
    task.body,
    criteria.length > 0 && `Acceptance\n${criteria.join("\n")}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
