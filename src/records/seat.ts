import { textField } from "../markdown/fields.ts";
import { usageError } from "../system/errors.ts";
import { clip } from "../system/text.ts";
import type { Entry, Kind } from "./kind.ts";
import { list } from "./read.ts";
import type { State } from "./state.ts";

export interface SeatSummary {
  role: string;
  /** A line in the seat's own words. */
  status?: string;
}

/** Its id is its name. A seat needs no record to work: a record makes it one that sessions choose among. */
export type Seat = Entry<SeatSummary>;

export const seatKind: Kind<SeatSummary> = {
  name: "seat",
  folder: "seats",
  prefix: "",
  listCommand: "seats",
  summarize: (doc) => ({ role: clip(doc.body.trim(), 1000), status: textField(doc, "status") }),
};

export const seatRecord = (state: State, name: string = state.seat): Seat | undefined =>
  list(state, seatKind).find(({ id }) => id === name);

/** An agent that nothing has named, where there are seats to choose from, is given nobody's handoff or messages. */
export const mustPickSeat = (state: State): boolean =>
  state.byAgent && state.seat === state.assumedSeat && list(state, seatKind).length > 0;

/** Files are named after seats, and the disks of macOS and Windows ignore case. */
export function refuseTwin(records: Entry[], seat: string): void {
  const twin = records.find(({ id }) => id !== seat && id.toLowerCase() === seat.toLowerCase());
  if (twin)
    throw usageError(`The seat ${twin.id} exists, and some disks cannot tell it from ${seat}.`, "Choose another name.");
}
