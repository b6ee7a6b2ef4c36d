import { readdirSync } from "node:fs";
import { join } from "node:path";
import { choiceField, flagField, numberField, textField } from "../markdown/fields.ts";
import type { Location } from "../store/location.ts";
import { ifPresent, readCache } from "../system/files.ts";
import { isAlive } from "../system/process-table.ts";
import type { Kind } from "./kind.ts";
import { DEFAULT_SEAT } from "./state.ts";

const ENDINGS = ["finished", "stalled", "blocked", "out-of-budget", "stopped", "failed"] as const;

export type Ending = (typeof ENDINGS)[number];

export interface RunTotals {
  sessions: number;
  /** Workers and evaluation together. */
  costUsd: number;
  /** The client is on a subscription, so the cost is what the API would have charged. */
  notional: boolean;
  verified: number;
}

/** A record stays `running` if its run was killed; `liveRuns` says which are going. */
export const runKind: Kind<RunTotals & { status: Ending | "running"; created?: string; ended?: string }> = {
  name: "run",
  folder: "runs",
  prefix: "run",
  listCommand: "log",
  summarize: (doc) => ({
    status: choiceField(doc, "status", [...ENDINGS, "running"]) ?? "running",
    sessions: numberField(doc, "sessions") ?? 0,
    costUsd: numberField(doc, "cost") ?? 0,
    notional: flagField(doc, "notional"),
    verified: numberField(doc, "verified") ?? 0,
    created: textField(doc, "created"),
    ended: textField(doc, "ended"),
  }),
};

export interface Limits {
  maxSessions: number;
  /** In milliseconds since 1970. */
  until: number;
  budgetUsd: number;
  /** The person set the budget, so a client that reports no cost is charged for its time. */
  budgetGiven?: boolean;
}

export interface WorkerStatus {
  seat: string;
  /** The checkout that it works in. */
  folder: string;
  phase: "idle" | "preparing" | "working" | "evaluating" | "waiting" | "stopped";
  task?: { id: string; title: string };
  /** It has been asked to stop after a handoff. */
  stopping?: boolean;
}

/** What a run publishes while it goes. It is kept beside the history, out of a sandboxed worker's reach. */
export interface LiveRun extends RunTotals {
  id: string;
  /** The seat that started it. Each seat has one run at a time. */
  seat: string;
  pid: number;
  /** When the process started, as `isAlive` takes it. */
  started: number;
  limits: Limits;
  workers: WorkerStatus[];
  ending?: Ending;
}

/** Finished work that could not land on a branch waits on the branch of the same name under this prefix. */
export const WAITING_BRANCHES = "agentstate/waiting/";

/** Holds a seat's run, and what the operator leaves for that seat. */
export const runFolder = ({ history }: Location, seat: string): string => join(history, "runs", seat);

export const runFile = (location: Location, seat: string): string => join(runFolder(location, seat), "run.json");

/** The newest run of each seat, going or not. */
export const lastRuns = <Run extends LiveRun>(location: Location): Run[] =>
  (ifPresent(() => readdirSync(runFolder(location, ""))) ?? []).flatMap(
    (seat) => readCache<Run>(runFile(location, seat)) ?? [],
  );

export const isGoing = ({ ending, pid, started }: LiveRun): boolean => !ending && isAlive(pid, started);

/** The runs that are going on this machine. */
export const liveRuns = (location: Location): LiveRun[] =>
  lastRuns(location)
    .filter(isGoing)
    .map(({ id, seat, pid, started, limits, workers, sessions, costUsd, notional, verified }) => ({
      ...{ id, seat, pid, started, limits, workers },
      ...{ sessions, costUsd, notional, verified },
    }));

/** How a run that is no longer going came to its end, and what to do next. */
export const endingText = ({ id, seat, ending }: LiveRun): string =>
  ending
    ? `The last run's ending was "${ending}". Its summary is in .agentstate/runs/${id}.md.`
    : `The last run was killed. \`agentstate run${seat === DEFAULT_SEAT ? "" : ` --seat ${seat}`}\` resumes it.`;
