import { DEFAULT_SEAT, type State } from "./state.ts";
import { byLatestChange, heldTask, tasksIn } from "./task-graph.ts";

/** The seat's task or, since agents often say `done` before they commit or stop, the one that it finished since then. */
export function taskOfSession(state: State, seat: string, started: string | undefined): string | undefined {
  const finished = tasksIn(state, "done").filter(
    (task) => started && (task.seat ?? DEFAULT_SEAT) === seat && (task.changed ?? "") >= started,
  );
  return (heldTask({ ...state, seat }) ?? finished.sort(byLatestChange)[0])?.id;
}
