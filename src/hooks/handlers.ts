import type { Adapter } from "../agents/adapter.ts";
import type { AgentEvent, Reply } from "../agents/events.ts";
import { briefIfOwed, checkpointOnStop, recordEvent } from "../continuity/hooks.ts";
import { evaluateAtEnd } from "../grading/hooks.ts";
import { keepBulkOut, recallIfRelevant } from "../memory/hooks.ts";
import type { State } from "../records/state.ts";
import { deliverSteering } from "../runner/inbox.ts";
import { keepSetUp } from "../setup/session-hooks.ts";
import { logHookError } from "../store/hook-log.ts";
import { deliverMessages, keepSeat } from "../team/hooks.ts";
import { nextInstalment } from "./instalments.ts";

/** `state` has checked nothing, to keep the tool hooks quick. A handler that reads records calls `reopen` first. */
export interface HookCall {
  state: State;
  adapter: Adapter;
  event: AgentEvent;
}

/** `room` is how many characters of context the earlier handlers have left. */
type Handler = (call: HookCall & { room: number }) => Reply | undefined | Promise<Reply | undefined>;

/** Each sees every event, in this order, and returns at once from those that are not its business. */
const HANDLERS: Handler[] = [
  keepSetUp,
  keepSeat,
  recordEvent,
  briefIfOwed,
  recallIfRelevant,
  keepBulkOut,
  deliverSteering,
  deliverMessages,
  checkpointOnStop,
  evaluateAtEnd,
];

/** Past this, Claude Code gives the model a short preview in place of the text. */
const CONTEXT_LIMIT = 10_000;

/** One handler's failure is logged, and does not stop the others. */
export async function handleEvent(call: HookCall): Promise<Reply> {
  const replies: Reply[] = [];
  for (const handler of HANDLERS) {
    try {
      const room = replies.reduce((left, { context }) => left - (context ? context.length + 2 : 0), CONTEXT_LIMIT);
      replies.push((await handler({ ...call, room })) ?? {});
    } catch (error) {
      logHookError(call.state, `${call.adapter.id} ${call.event.type}`, error);
    }
  }
  const joined = (part: "context" | "block"): string => replies.flatMap((reply) => reply[part] ?? []).join("\n\n");
  return { ...Object.assign({}, ...replies), context: nextInstalment(call, joined("context")), block: joined("block") };
}
