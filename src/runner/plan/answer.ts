// The planner's answer, and what makes one fit to build from.
import * as v from "valibot";
import { FLAG, listOf, objectOf, TEXT } from "../../agents/answer-schema.ts";
import { findCycle } from "../../records/task-graph.ts";

export const MAX_CRITERIA = 10;
const MAX_TASKS = 500;
const SIZES = ["small", "medium", "large"] as const;

export const PLAN_SCHEMA: object = objectOf({
  goal: TEXT,
  tasks: listOf(
    objectOf({
      key: TEXT,
      title: TEXT,
      body: TEXT,
      after: listOf(TEXT),
      checks: listOf(TEXT),
      accept: listOf(TEXT),
      size: { type: "string", enum: SIZES },
      once: FLAG,
    }),
  ),
  initScript: TEXT,
  commands: listOf(TEXT),
});

export interface PlannedTask {
  key: string;
  title: string;
  body: string;
  after: string[];
  checks: string[];
  accept: string[];
  size: (typeof SIZES)[number];
  once: boolean;
}

export interface Plan {
  goal: string;
  tasks: PlannedTask[];
  initScript: string;
  commands: string[];
}

function planShape(): v.GenericSchema<unknown, Plan> {
  const filled = v.pipe(v.string(), v.trim(), v.nonEmpty("it is empty"));
  const list = v.optional(v.array(filled), []);
  const task = v.object({
    key: filled,
    title: filled,
    body: v.optional(v.string(), ""),
    after: list,
    checks: list,
    accept: list,
    size: v.picklist(SIZES),
    once: v.optional(v.boolean(), false),
  });
  const tasks = v.pipe(v.array(task), v.maxLength(MAX_TASKS));
  return v.object({ goal: filled, tasks, initScript: v.optional(v.string(), ""), commands: list });
}

export interface ExistingTask {
  id: string;
  after: string[];
  /** Whether the plan may rewrite it. */
  open: boolean;
}

/** The plan, or what is wrong with it, in words for the planner. */
export function readPlan(answer: unknown, existing: ExistingTask[]): { plan?: Plan; problems: string[] } {
  const parsed = v.safeParse(planShape(), answer);
  if (!parsed.success)
    return { problems: parsed.issues.map((issue) => `${v.getDotPath(issue) ?? "The answer"}: ${issue.message}`) };
  const closed = new Set(existing.filter(({ open }) => !open).map(({ id }) => id));
  const tasks = parsed.output.tasks.filter(({ key }) => !closed.has(key));
  const links = new Map([
    ...existing.map(({ id, after }) => [id, after] as const),
    ...tasks.map(({ key, after }) => [key, after] as const),
  ]);
  const cycle = findCycle(
    tasks.map(({ key }) => key),
    (key) => links.get(key) ?? [],
  );
  const problems = [
    tasks.length + existing.length === 0 && "There are no tasks.",
    cycle && `These tasks wait on each other: ${cycle.join(" → ")}.`,
    ...tasks.flatMap(({ key, after, checks, accept, size }, index) => [
      tasks.findIndex((other) => other.key === key) < index && `Two tasks have the key ${key}.`,
      checks.length + accept.length === 0 && `${key} has no criteria.`,
      (size === "large" || checks.length + accept.length > MAX_CRITERIA) &&
        `${key} is more than one session's work; split it.`,
      ...after.map((link) => !links.has(link) && `${key} waits on ${link}, which is no task.`),
    ]),
  ].filter((problem) => typeof problem === "string");
  return problems.length > 0 ? { problems } : { plan: { ...parsed.output, tasks }, problems };
}
