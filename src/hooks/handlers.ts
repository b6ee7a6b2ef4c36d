import type { Adapter } from "../agents/adapter.ts";
import type { AgentEvent, Reply } from "../agents/events.ts";
import { briefIfOwed, checkpointOnStop, recordEvent } from "../continuity/hooks.ts";
import type { State } from "../records/state.ts";
import { deliverSteering } from "../runner/inbox.ts";
import { logHookError } from "../store/hook-log.ts";

/** `state` has checked nothing, to keep the tool hooks quick. A handler that reads records calls `reopen` first. */
export interface HookCall {
  state: State;
  adapter: Adapter;
  event: AgentEvent;
}

type Handler = (call: HookCall) => Reply | undefined | Promise<Reply | undefined>;

/** Each sees every event, in this order, and returns at once from those that are not its business. */
const HANDLERS: Handler[] = [recordEvent, briefIfOwed, deliverSteering, checkpointOnStop];

/** Past this, Claude Code gives the model a short preview in place of the text. */
export const CONTEXT_LIMIT = 10_000;

/** One handler's failure is logged, and does not stop the others. */
export async function handleEvent(call: HookCall): Promise<Reply> {
  const replies: Reply[] = [];
  for (const handler of HANDLERS) {
    try {
      replies.push((await handler(call)) ?? {});
    } catch (error) {
      logHookError(call.state, `${call.adapter.id} ${call.event.type}`, error);
    }
  }
  const joined = (part: "context" | "block"): string => replies.flatMap((reply) => reply[part] ?? []).join("\n\n");
  return { ...Object.assign({}, ...replies), context: joined("context"), block: joined("block") };
}
