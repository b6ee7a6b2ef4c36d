import { doneSince, heldTask } from "./overview.ts";
import { DEFAULT_SEAT, type State } from "./state.ts";
import type { Task } from "./task.ts";

/** The seat's task or, since agents often say `done` before they commit or stop, the one that it finished since then. */
export function taskOfSession(state: State, seat: string, started: string | undefined): string | undefined {
  const finished = (): Task | undefined =>
    started ? doneSince(state, started).find((task) => (task.seat ?? DEFAULT_SEAT) === seat) : undefined;
  return (heldTask({ ...state, seat }) ?? finished())?.id;
}
