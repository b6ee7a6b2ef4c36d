import { isOwnHold } from "../records/lease.ts";
import { tasksInHand } from "../records/overview.ts";
import { quoteInline } from "../records/quote.ts";
import { list } from "../records/read.ts";
import { mustPickSeat, seatKind, seatRecord } from "../records/seat.ts";
import type { State } from "../records/state.ts";
import { compareText } from "../system/text.ts";
import { isHeldByRun, REPEAT_NOTHING } from "../tasks/lifecycle.ts";
import { queueOf } from "../tasks/queue.ts";

const SEATS_SHOWN = 8;
const QUEUE_SHOWN = 3;

/** What a briefing says about who the agent is, in at most about 1,600 characters. */
export function describeIdentity(state: State): string {
  const seats = list(state, seatKind).toSorted((a, b) => compareText(a.id, b.id));
  if (mustPickSeat(state)) {
    return [
      "This project has named seats, and this session has none, so it was given nobody's handoff. Pick the one that the " +
        `person means, or ask: \`agentstate seats take NAME${state.session ? ` --session ${state.session}` : ""}\`, then \`agentstate brief\`.`,
      ...seats
        .slice(0, SEATS_SHOWN)
        .map(({ id, role }) => `- ${quoteInline(id, 64)}${role && `: ${quoteInline(role, 80)}`}`),
      ...(seats.length > SEATS_SHOWN ? ["`agentstate seats` lists the rest."] : []),
    ].join("\n");
  }
  const seat = seatRecord(state);
  const queue = queueOf(state);
  const queued = queue.slice(0, QUEUE_SHOWN).map(({ id, title }) => `${id} ${quoteInline(title, 80)}`);
  const begun = tasksInHand(state).filter((task) => task.once && isOwnHold(state, task) && !isHeldByRun(state, task));
  return [
    `You are the seat ${state.seat}.${seat?.role ? ` Its role: ${quoteInline(seat.role, 600)}` : ""}`,
    begun.length > 0 &&
      `This seat began what must happen only once: ${quoteInline(begun.map(({ id }) => id).join(", "), 80)}. ${REPEAT_NOTHING}`,
    seat?.status && `Its last status: ${quoteInline(seat.status)}`,
    queue.length > 0 && `Its queue: ${queued.join(", ")}${queue.length > QUEUE_SHOWN ? ", and more" : ""}.`,
    seats.some((other) => other !== seat) &&
      "`agentstate seats` shows who is doing what, and `agentstate send SEAT TEXT` leaves a message.",
  ]
    .filter(Boolean)
    .join("\n");
}
