// A run as its parts see it: what is saved, what lives only in this process, and the events that it reports.
import type { Adapter } from "../agents/adapter.ts";
import type { Checkout } from "../project/repository.ts";
import { type LiveRun, runFile, type WorkerStatus } from "../records/run.ts";
import { openToWrite, type State } from "../records/state.ts";
import type { Location } from "../store/location.ts";
import { replaceFile } from "../system/files.ts";
import type { Job } from "../system/process.ts";
import { redactDeep } from "../system/redact.ts";
import type { InTurn } from "../system/time.ts";
import { FRESH_HISTORY, type Halt, type TaskHistory } from "./decide.ts";
import type { RunSetup } from "./prepare.ts";
import type { Draft } from "./workspace/fold.ts";
import type { Target } from "./workspace/target.ts";

/** The task that a seat has in hand, from when it is taken until it has landed or is set aside. */
export interface Work extends Draft {
  /** The worktree that holds it. */
  folder: string;
  /** The shelf holds the work, and the files may hold any part of it. */
  isOnShelf?: boolean;
  /** A session has begun, and nothing has been decided about it yet. */
  undecided?: boolean;
  /** init.sh has passed, so a failure from now on is this task's doing. */
  smokePassed?: boolean;
}

/** All that is needed to resume. `work` and `histories` pass to the next run until one finishes. */
export interface SavedRun extends LiveRun {
  /** When it was last known to be going. */
  alive: number;
  /** Sessions since something new was verified. */
  fruitless: number;
  /** Sessions that reported no cost, and what the others spent in how long. */
  unpriced: number;
  priced: { usd: number; hours: number };
  /** By seat: the most that its session or evaluation may spend, and when that began. */
  shares: Record<string, { usd: number; since: number }>;
  jobs: Job[];
  /** By seat. */
  work: Record<string, Work>;
  /** By task, for each one that the run has worked on. */
  histories: Record<string, TaskHistory>;
  /** The branch that work lands on, which a killed run keeps wherever the person has gone since. */
  branch?: string;
  /** What recovery has to tell the person, when the next run starts. */
  untold?: string[];
  /** When it began, and the tasks that were then done but unverified or stale. */
  since: string;
  inherited: string[];
}

interface TaskName {
  id: string;
  title: string;
}

export type RunEvent =
  | { type: "started"; setup: RunSetup; resumed: boolean }
  | { type: "session"; seat: string; task: TaskName; client: string; number: number }
  | { type: "progress"; seat: string; text: string }
  | { type: "landed"; seat: string; task: TaskName; verified: boolean; commit?: string; waitsBecause?: string }
  | { type: "failed" | "blocked" | "question" | "regressed"; seat: string; task: TaskName; text: string }
  | { type: "waiting"; seat: string; until: number }
  | { type: "notice"; text: string }
  | { type: "tick"; run: LiveRun };

export interface Client {
  adapter: Adapter;
  restsUntil: number;
  limitsInARow: number;
}

export interface Run {
  /** Where it was started. */
  home: Location;
  setup: RunSetup;
  saved: SavedRun;
  target: Target;
  clients: Client[];
  workers: Worker[];
  /** Once set, no further session starts. */
  halt?: Halt;
  /** Unverified tasks that this process has tried to grade, so that it does not try again and again. */
  graded: Set<string>;
  /** What the summary must repeat. */
  notices: Set<string>;
  /** The one search for missing tools, which every seat waits for. */
  toolsChecked?: Promise<void>;
  /** For what two seats must not do at once. */
  inTurn: InTurn;
  emit(event: RunEvent): void;
}

export interface Worker {
  /** Its entry in `saved.workers`. */
  status: WorkerStatus;
  seat: string;
  /** Unset until a seat's worktree is made. */
  checkout?: Checkout;
  /** The commit at which the worktree is known to hold no changes. */
  cleanAt?: string;
  /** Ends whatever it is doing. */
  abort: AbortController;
  /** By client: whether its hooks ran in this checkout last time. */
  hooksRan: Map<string, boolean>;
  /** When it was asked to stop after a handoff. */
  stopAsked?: number;
  /** The last run of init.sh here, and the commit that it ran on. */
  smoke?: { head?: string; failure?: string };
}

export const saveRun = (location: Location, saved: SavedRun, durable = false): void =>
  replaceFile(runFile(location, saved.seat), JSON.stringify(saved), { durable, mode: 0o600 });

export function save({ home, saved }: Run, durable = false): void {
  saved.alive = Date.now();
  saveRun(home, saved, durable);
}

/**
 * A fresh view from a seat's checkout. The runner's writes are not the person's. It takes many views and reads little
 * in each, so it does without git's survey of all the files, which grows with every session.
 */
export const seatState = (home: Location, seat: string, project: Checkout = home.project): Promise<State> =>
  openToWrite({ ...home, project }, { seat, byAgent: true });

export const stateOf = ({ home }: Run, { seat, checkout }: Worker): Promise<State> => seatState(home, seat, checkout);

export function setPhase(run: Run, { status }: Worker, phase: WorkerStatus["phase"]): void {
  if (status.phase === phase) return;
  status.phase = phase;
  save(run);
}

export const historyOf = ({ histories }: SavedRun, task: string): TaskHistory =>
  Object.hasOwn(histories, task) ? (histories[task] as TaskHistory) : FRESH_HISTORY;

export function remember(saved: SavedRun, task: string, change: Partial<TaskHistory>): void {
  saved.histories[task] = redactDeep({ ...historyOf(saved, task), ...change });
}

/** Adds to what the task's next session is told about the earlier ones. */
export function addNote(saved: SavedRun, task: string, note: string): void {
  const others = historyOf(saved, task).notes.filter((earlier) => earlier !== note);
  remember(saved, task, { notes: [...others, note] });
}

export function notice(run: Run, text: string): void {
  if (run.notices.has(text)) return;
  run.notices.add(text);
  run.emit({ type: "notice", text });
}

export const isStopping = (run: Run, worker: Worker): boolean =>
  Boolean(run.halt || worker.stopAsked || worker.abort.signal.aborted);
