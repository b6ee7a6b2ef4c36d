// What continuity does at each event. Only the recorder is loaded for the hooks around a tool call.
import type { Adapter } from "../agents/adapter.ts";
import type { AgentEvent, Reply } from "../agents/events.ts";
import { setFlag, takeFlag } from "../records/session-flags.ts";
import type { State } from "../records/state.ts";
import { contextReminder } from "./context-watch.ts";
import { briefSession, briefSubagent, pauseSession } from "./lifecycle.ts";
import { measureAgain, record } from "./recorder.ts";

interface Call {
  state: State;
  adapter: Adapter;
  event: AgentEvent;
}

const BRIEFING_OWED = "briefing-owed";

/** Whether text given at this event reaches the agent itself. */
export const reachesAgent = ({ type, deaf, subagent }: AgentEvent): boolean =>
  !deaf && !subagent && (type === "start" || type === "prompt" || type === "tool-end");

export function recordEvent({ state, adapter, event }: Call): Reply | undefined {
  if (!state.session) return undefined;
  const { session, contextIsNew } = record(state, state.session, adapter, event);
  if (contextIsNew) setFlag(state, state.session, BRIEFING_OWED);
  return reachesAgent(event) ? { context: contextReminder(state, session) } : undefined;
}

export async function briefIfOwed({ state, event }: Call): Promise<Reply | undefined> {
  const { session } = state;
  if (event.type === "subagent-start") return { context: await briefSubagent(state) };
  if (!session || !reachesAgent(event) || !takeFlag(state, session, BRIEFING_OWED)) return undefined;
  try {
    return { context: await briefSession(state, session) };
  } catch (error) {
    setFlag(state, session, BRIEFING_OWED);
    throw error;
  }
}

export async function checkpointOnStop({ state, adapter, event }: Call): Promise<Reply | undefined> {
  if (event.subagent || !["stop", "failure", "compact", "end"].includes(event.type)) return undefined;
  const reply = await pauseSession(state, event);
  if (event.type === "stop" && state.session) measureAgain(state, state.session, adapter, event);
  return reply;
}
