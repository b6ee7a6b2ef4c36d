// Progress and cost over time.
import type { State } from "../records/state.ts";
import { taskGraph } from "../records/task-graph.ts";
import { isPassed, verdictsOf } from "../records/verdict.ts";
import { chargesSince } from "./digest.ts";

export interface TrendPoint {
  /** In milliseconds since 1970. */
  time: number;
  tasks: number;
  /** The verified and accepted ones included. */
  done: number;
  verified: number;
  costUsd: number;
}

const STEPS = 60;

/** Running totals at even steps up to now. Tasks count as they stand today, so one that was reopened is not done. */
export function trendOf(state: State): { points: TrendPoint[]; notional: boolean } {
  const graph = taskGraph(state);
  const now = Date.now();
  const timeOf = (text = ""): number => Math.min(Date.parse(text), now) || 0;
  const tasks = graph.tasks
    .filter(({ stored }) => stored !== "dropped")
    .map((task) => {
      const added = timeOf(task.created);
      const done = task.stored === "done" ? Math.max(added, timeOf(task.changed)) : Infinity;
      const passes = graph.status(task) === task.stored ? [] : verdictsOf(state, task.id).filter(isPassed);
      const times = passes.map(({ created }) => timeOf(created));
      const verified = times.find((time) => time >= done) ?? (times.length > 0 ? done : Infinity);
      return { added, done, verified };
    });
  const charges = chargesSince(state, "").map((charge) => ({ ...charge, time: timeOf(charge.time) }));
  const dated = [...tasks.flatMap(Object.values), ...charges.map(({ time }) => time)].filter(Boolean);
  const start = dated.reduce((first, time) => Math.min(first, time), now - 60_000);
  const points = Array.from({ length: STEPS + 1 }, (_, step): TrendPoint => {
    const time = Math.round(start + ((now - start) * step) / STEPS);
    const count = (event: keyof (typeof tasks)[number]): number => tasks.filter((task) => task[event] <= time).length;
    const costUsd = charges.reduce((total, charge) => total + (charge.time <= time ? charge.costUsd : 0), 0);
    return { time, tasks: count("added"), done: count("done"), verified: count("verified"), costUsd };
  });
  return { points, notional: charges.some(({ notional }) => notional) };
}
