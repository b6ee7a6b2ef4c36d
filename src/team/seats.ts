import { setBody, setFields } from "../markdown/edit.ts";
import { seatsSeenHere } from "../records/lease.ts";
import { nextActionKind } from "../records/next-action.ts";
import { overviewOf } from "../records/overview.ts";
import { list } from "../records/read.ts";
import { refuseTwin, type Seat, seatKind, seatRecord } from "../records/seat.ts";
import { checkSeatName, chosenSeatFile, DEFAULT_SEAT, type State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { create, edit, remove, type Transaction } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { UserError, usageError } from "../system/errors.ts";
import { replaceFile } from "../system/files.ts";
import { cleanTyped } from "../system/redact.ts";
import { clip, compareText, oneLine } from "../system/text.ts";

/** The seats with a record, and those that have left a trace without one, such as a worktree's. */
export function seatNames(state: State): string[] {
  const recorded = [...list(state, seatKind), ...list(state, nextActionKind)].map(({ id }) => id);
  return [...new Set([...recorded, ...overviewOf(state).seats, ...seatsSeenHere(state)])].sort(compareText);
}

/** Refuses a mistyped name, since what is left for it would reach nobody. */
export function knownSeat(state: State, name: string): string {
  const names = seatNames(state);
  if (name === DEFAULT_SEAT || names.includes(checkSeatName(name))) return name;
  throw new UserError(
    "unknown-seat",
    `There is no seat "${name}".${names.length > 0 ? ` The seats are ${clip(names.join(", "), 300)}.` : ""}`,
    `Add it with \`agentstate seats add ${name} --role TEXT\`.`,
  );
}

function seatOrNew(tx: Transaction, name: string): Seat {
  const seats = list(tx, seatKind);
  refuseTwin(seats, name);
  return seats.find(({ id }) => id === name) ?? create(tx, seatKind, { title: name }, checkSeatName(name));
}

/** Adds a seat, or gives an existing one a new role. */
export const addSeat = (state: State, name: string, role?: string): Promise<Seat> =>
  write(state, "seats add", (tx) => {
    tx.subject = `Seat ${name}${role ? `: ${role}` : ""}`;
    const seat = seatOrNew(tx, name);
    return role === undefined ? seat : edit(tx, seatKind, seat, (text) => setBody(text, cleanTyped(role)));
  });

/** Sets the acting seat's short status. An empty text clears it. */
export const setSeatStatus = (state: State, text: string): Promise<Seat> =>
  write(state, "seats status", (tx) => {
    const status = oneLine(cleanTyped(text));
    if (status.length > 200)
      throw usageError("A seat's status has at most 200 characters.", "Put the rest in `agentstate progress`.");
    tx.subject = `Status of ${tx.seat}: ${status}`;
    return edit(tx, seatKind, recordOf(tx, tx.seat), (file) => setFields(file, { status: status || undefined }));
  });

function recordOf(state: State, name: string): Seat {
  const seat = seatRecord(state, name);
  if (seat) return seat;
  throw new UserError("unknown-seat", `No seat "${name}" has been added.`, `Run \`agentstate seats add ${name}\`.`);
}

/** Its tasks go back to everyone, even blocked and finished ones, which can be reopened or copied. Its handoffs stay. */
export const removeSeat = (state: State, name: string): Promise<Seat> =>
  write(state, "seats remove", (tx) => {
    const seat = recordOf(tx, name);
    for (const task of list(tx, taskKind).filter(({ assignee }) => assignee === name))
      edit(tx, taskKind, task, (text) => setFields(text, { assignee: undefined }));
    remove(tx, seatKind, seat);
    tx.subject = `Remove the seat ${name}`;
    return seat;
  });

/** Makes a session that was started without a name act as a seat, in its hooks and its commands alike. */
export function takeSeat(state: State, name: string, session: string | undefined = state.session): void {
  if (!session || !/^s-\w+$/.test(session))
    throw usageError(
      "Only an agent's session can take a seat, and none is known here.",
      "Pass the --session that the briefing gives, or use --seat NAME or AGENTSTATE_SEAT.",
    );
  if (process.env.AGENTSTATE_SEAT && process.env.AGENTSTATE_SEAT !== name)
    throw new UserError(
      "seat-fixed",
      `This session was started as the seat ${process.env.AGENTSTATE_SEAT}.`,
      "Start another session for another seat.",
    );
  replaceFile(chosenSeatFile(state, session), knownSeat(state, name));
}
