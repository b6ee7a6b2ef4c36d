import { heldTask } from "../records/overview.ts";
import type { State } from "../records/state.ts";
import { taskGraph } from "../records/task-graph.ts";
import { queueOf } from "../tasks/queue.ts";
import { unreadMessages } from "./messages.ts";

export interface News {
  /** The ids of the messages and tasks. Wake a seat only for an id that it has not been woken for. */
  ids: string[];
  /** One fixed line to type. It holds no stored text, since typed text counts as the person's. */
  prompt: string;
}

/** What an idle seat should be woken for: unread messages and, unless it has work in hand, ready tasks in its queue. */
export function newsFor(state: State): News | undefined {
  const messages = unreadMessages(state);
  const [task] = heldTask(state) ? [] : queueOf(state).filter(taskGraph(state).isReady);
  const lines = [
    messages.length > 0 && "A message for this seat comes with this prompt.",
    task &&
      "A task in this seat's queue is ready: `agentstate seats` shows it, and `agentstate task start ID` takes it.",
  ].filter(Boolean);
  if (lines.length === 0) return undefined;
  return { ids: [...messages, ...(task ? [task] : [])].map(({ id }) => id), prompt: lines.join(" ") };
}
