import type { ContextUsage } from "../agents/events.ts";
import { hasLapsed, isHeldHere, lastActive, lastSignOf, leaseMs } from "../records/lease.ts";
import { isRunning, liveSessions } from "../records/live-session.ts";
import { nextActionOf } from "../records/next-action.ts";
import { overviewOf } from "../records/overview.ts";
import { liveRuns, type WorkerStatus } from "../records/run.ts";
import { seatRecord } from "../records/seat.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { tasksIn } from "../records/task-graph.ts";
import { queueOf } from "../tasks/queue.ts";
import { unreadMessages } from "./messages.ts";
import { seatNames } from "./seats.ts";

export interface SeatView {
  name: string;
  role?: string;
  status?: string;
  next?: string;
  holds: { id: string; title: string; machine?: string; elsewhere: boolean; lapsed: boolean }[];
  queue: { id: string; title: string }[];
  lastActive?: string;
  unread: number;
  /** What a run is doing at the seat, which shows even where its client runs no hooks. */
  run?: WorkerStatus["phase"];
  /** Those that are running on this machine. */
  sessions: { id: string; client: string; status: string; context?: ContextUsage }[];
}

/** The `once` tasks that were begun by a seat which seems gone. No lease brings them back, so the person must be told. */
export function strandedTasks(state: State): Task[] {
  const isAttended = (task: Task): boolean =>
    isHeldHere(state, task)
      ? [...liveSessions(state).filter(isRunning), ...liveRuns(state).flatMap(({ workers }) => workers)].some(
          ({ seat }) => seat === task.seat,
        )
      : Date.now() - lastSignOf(state, task) <= leaseMs(state);
  return tasksIn(state, "doing").filter((task) => task.once && !isAttended(task));
}

/** Who is doing what. */
export function listSeats(state: State): SeatView[] {
  const { doing } = overviewOf(state);
  const running = liveSessions(state).filter(isRunning);
  const workers = liveRuns(state).flatMap((run) => run.workers);
  return seatNames(state).map((name) => {
    const record = seatRecord(state, name);
    const held = doing.filter(({ seat }) => seat === name);
    const active = Math.max(lastActive(state, name), ...held.map((task) => lastSignOf(state, task)));
    return {
      name,
      role: record?.role || undefined,
      status: record?.status,
      next: nextActionOf(state, name)?.text,
      holds: held.map((task) => ({
        id: task.id,
        title: task.title,
        machine: task.machine,
        elsewhere: !isHeldHere(state, task),
        lapsed: hasLapsed(state, task),
      })),
      queue: queueOf(state, name).map(({ id, title }) => ({ id, title })),
      lastActive: active ? new Date(active).toISOString() : undefined,
      unread: unreadMessages(state, name).length,
      run: workers.find(({ seat }) => seat === name)?.phase,
      sessions: running
        .filter(({ seat }) => seat === name)
        .map(({ id, client, status, context }) => ({ id, client, status, context })),
    };
  });
}
