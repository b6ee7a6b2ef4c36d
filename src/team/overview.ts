import { hasLapsed, lastActive } from "../records/lease.ts";
import { nextActionOf } from "../records/next-action.ts";
import { list } from "../records/read.ts";
import { seatRecord } from "../records/seat.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { queueOf } from "../tasks/queue.ts";
import { seatNames } from "./seats.ts";

export interface SeatView {
  name: string;
  role?: string;
  status?: string;
  next?: string;
  holds: { id: string; title: string; machine?: string; lapsed: boolean }[];
  queue: { id: string; title: string }[];
  lastActive?: string;
}

/** Who is doing what. */
export function listSeats(state: State): SeatView[] {
  const doing = list(state, taskKind).filter(({ stored }) => stored === "doing");
  return seatNames(state).map((name) => {
    const record = seatRecord(state, name);
    const held = doing.filter(({ seat }) => seat === name);
    const active = Math.max(lastActive(state, name), ...held.map(({ machine }) => lastActive(state, name, machine)));
    return {
      name,
      role: record?.role || undefined,
      status: record?.status,
      next: nextActionOf(state, name)?.text,
      holds: held.map((task) => ({
        id: task.id,
        title: task.title,
        machine: task.machine,
        lapsed: hasLapsed(state, task),
      })),
      queue: queueOf(state, name).map(({ id, title }) => ({ id, title })),
      lastActive: active ? new Date(active).toISOString() : undefined,
    };
  });
}
