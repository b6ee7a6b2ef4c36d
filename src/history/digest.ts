// "While you were away".

import { reviewQueue } from "../grading/review.ts";
import { list } from "../records/read.ts";
import { liveRuns, runKind } from "../records/run.ts";
import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { byLatestChange, byUrgency, taskGraph } from "../records/task-graph.ts";
import { isPassed, newestChangesVerdict, verdictKind, verdictsOf } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { compareText } from "../system/text.ts";
import { listDecisions } from "../tasks/decisions.ts";
import { codeCommits } from "./code-commits.ts";
import { notBefore } from "./commits.ts";
import { parseTime } from "./points.ts";

export interface DigestItem {
  id: string;
  title: string;
  detail?: string;
}

export interface Digest {
  since: string;
  verified: DigestItem[];
  /** Said to be done in that time, and not verified. */
  done: DigestItem[];
  /** Tasks that had passed and now fail. */
  regressions: DigestItem[];
  /** Other tasks whose newest verdict failed, and changes that failed with no task. */
  failed: DigestItem[];
  decisions: DigestItem[];
  /** Blocked tasks and the review queue, however old. */
  waiting: DigestItem[];
  /** Tasks that are not finished. */
  left: number;
  sessions: number;
  commits: number;
  /** From each session's start to its last activity. */
  minutes: number;
  /** Of runs and evaluations. Clients do not report what an interactive session costs. */
  costUsd: number;
  /** A run was on a subscription, so the cost is what the API would have charged. */
  notional: boolean;
}

/** The last day, reaching back to the start of any run that was going in it. */
function defaultSince(state: State): string {
  const dayAgo = parseTime("1d");
  const going = new Set(liveRuns(state).map(({ id }) => id));
  const runs = list(state, runKind).filter(({ id, ended = "" }) => ended >= dayAgo || going.has(id));
  return [dayAgo, ...runs.flatMap(({ created }) => created ?? [])].sort(compareText)[0] ?? dayAgo;
}

export async function digestOf(state: State, options: { since?: string } = {}): Promise<Digest> {
  const since = options.since === undefined ? defaultSince(state) : parseTime(options.since);
  const start = Date.parse(since);
  const [commits, queue] = await Promise.all([
    codeCommits(state, [notBefore(since), "--branches", "HEAD", "--"]),
    reviewQueue(state),
  ]);
  const graph = taskGraph(state);
  const item = ({ id, title }: DigestItem, detail?: string): DigestItem => ({ id, title, detail });
  const graded = graph.tasks.filter((task) => (graph.newestVerdict(task)?.created ?? "") >= since).sort(byLatestChange);
  const failing = graded.filter((task) => graph.newestVerdict(task)?.result === "fail" && task.stored !== "dropped");
  const hadPassed = ({ id }: Task): boolean => verdictsOf(state, id).some(isPassed);
  const withFinding = (task: Task): DigestItem => {
    const verdict = graph.newestVerdict(task);
    return item(task, verdict && readVerdict(state, verdict).findings[0]);
  };
  const changes = newestChangesVerdict(state);
  const sessions = list(state, sessionKind).filter(({ updated }) => updated >= since);
  const spans = sessions.map(({ created, updated }) => Date.parse(updated) - Math.max(start, Date.parse(created)) || 0);
  const charges = chargesSince(state, since);
  return {
    since,
    verified: graded
      .filter((task) => graph.status(task) !== task.stored)
      .map((task) =>
        item(
          task,
          graph.isStale(task) ? "stale" : graph.status(task) === "accepted" ? "accepted by a person" : undefined,
        ),
      ),
    done: graph.tasks
      .filter(
        (task) =>
          graph.status(task) === "done" && (task.changed ?? (task.imported ? "" : (task.created ?? ""))) >= since,
      )
      .sort(byLatestChange)
      .map((task) => item(task)),
    regressions: failing.filter(hadPassed).map(withFinding),
    failed: [
      ...failing.filter((task) => !hadPassed(task)).map(withFinding),
      ...(changes?.result === "fail" ? [item(changes, readVerdict(state, changes).findings[0])] : []),
    ],
    decisions: listDecisions(state)
      .filter(({ created = "" }) => created >= since)
      .map((decision) => item(decision, decision.why)),
    waiting: [
      ...graph.tasks
        .filter(({ stored }) => stored === "blocked")
        .sort(byUrgency)
        .map((task) => item(task, task.why)),
      ...queue.map((waiting) => item(waiting, `in review: ${waiting.topic}`)),
    ],
    left: graph.tasks.filter(({ stored }) => stored !== "done" && stored !== "dropped").length,
    sessions: sessions.length,
    commits: commits.length,
    minutes: Math.round(sum(spans) / 60_000),
    costUsd: Number(sum(charges.map(({ costUsd }) => costUsd)).toFixed(6)),
    notional: charges.some(({ notional }) => notional),
  };
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** A run's cost includes its own evaluations, so verdicts count only outside runs. */
export function chargesSince(state: State, since: string): { time: string; costUsd: number; notional?: boolean }[] {
  const live = new Map(liveRuns(state).map((run) => [run.id, run]));
  const runs = list(state, runKind)
    .map((run) => ({
      ...run,
      ...live.get(run.id),
      until: live.has(run.id) ? parseTime("0m") : (run.ended ?? run.created ?? ""),
    }))
    .filter(({ until }) => until >= since);
  const verdicts = list(state, verdictKind).filter(
    ({ created }) => created >= since && !runs.some((run) => (run.created ?? "") <= created && created <= run.until),
  );
  return [
    ...runs.map(({ until, costUsd, notional }) => ({ time: until, costUsd, notional })),
    ...verdicts.map(({ created, costUsd }) => ({ time: created, costUsd })),
  ];
}
