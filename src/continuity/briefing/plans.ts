// The parts that say what is to be done, and why.
import { nextActionOf } from "../../records/next-action.ts";
import { typedProgress } from "../../records/progress.ts";
import { quoteBlock, quoteInline } from "../../records/quote.ts";
import { readDoc } from "../../records/read.ts";
import { mustPickSeat } from "../../records/seat.ts";
import { criteriaOf, type Task, writeCriterion } from "../../records/task.ts";
import { byLatestChange, byUrgency, heldTask, taskGraph } from "../../records/task-graph.ts";
import { age } from "../../system/time.ts";
import { listDecisions } from "../../tasks/decisions.ts";
import type { Content, Sources } from "./part.ts";

const LISTED = 5;

export function nextAction({ state }: Sources): Content | undefined {
  const next = mustPickSeat(state) ? undefined : nextActionOf(state);
  return (
    next && {
      heading: `Next action (set ${age(next.created)})`,
      entries: [quoteBlock(next.text)],
      rest: "`agentstate next`",
    }
  );
}

export function goal({ state }: Sources): Content {
  const { goal, entries } = typedProgress(state);
  const latest = Object.entries(entries).flatMap(([section, items]) =>
    items.slice(-2).map((item) => `${section}: ${quoteInline(item)}`),
  );
  return {
    heading: "From PROGRESS.md",
    entries: [goal && `Goal: ${quoteInline(goal, 400)}`, ...latest],
    rest: "`agentstate progress`",
  };
}

export function tasks({ state }: Sources): Content {
  const graph = taskGraph(state);
  const held = mustPickSeat(state) ? undefined : heldTask(state);
  const line = (label: string, { id, title, why }: Task): string =>
    `- ${label}: ${quoteInline(`${id} ${title}${why ? ` (${why})` : ""}`, 160)}`;
  const group = (label: string, all: Task[], command: string): string[] => [
    ...all.slice(0, LISTED).map((task) => line(label, task)),
    all.length > LISTED ? `- and ${all.length - LISTED} more: \`agentstate ${command}\`` : "",
  ];
  const having = (status: string): Task[] =>
    graph.tasks.filter((task) => task.stored === status && task !== held && graph.status(task) === status);
  const criteria = held ? criteriaOf(readDoc(state, held.path)) : [];
  return {
    heading: "Tasks",
    entries: [
      held ? line("In your hands", held) : "",
      ...criteria
        .slice(0, LISTED)
        .map((criterion) => `  - accepted when ${quoteInline(writeCriterion(criterion), 160)}`),
      ...group("Ready", graph.tasks.filter(graph.isReady).sort(byUrgency), "task ready"),
      ...group("In progress", having("doing").sort(byLatestChange), "task list"),
      ...group("Blocked", having("blocked").sort(byLatestChange), "task list"),
      ...group("Done, not verified", having("done").sort(byLatestChange), "task list"),
    ],
    rest: "`agentstate task list`",
  };
}

export function decisions({ state }: Sources): Content {
  const standing = listDecisions(state).filter(({ superseded }) => !superseded);
  return {
    heading: "Decisions",
    entries: standing
      .slice(0, LISTED)
      .map(({ id, title, why, created }) => `- ${id}, ${age(created)}: ${quoteInline(`${title}: ${why}`, 300)}`),
    rest: "`agentstate decisions`",
  };
}
