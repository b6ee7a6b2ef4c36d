// Whether a note or decision still holds, and for whom.
import { endOf, type NoteSummary, startOf } from "../records/note.ts";
import { clip } from "../system/text.ts";

export type Dated = Pick<NoteSummary, "from" | "until" | "supersedes" | "personal" | "seat"> & {
  id: string;
  held?: unknown;
};

export interface Standing {
  /** Past its last day. */
  expired: boolean;
  /** Before its first day. */
  upcoming: boolean;
  supersededBy?: string;
}

export const isVisibleTo = (seat: string, record: Dated): boolean => !record.personal || (record.seat ?? seat) === seat;

export const isCurrent = ({ expired, upcoming, supersededBy }: Standing): boolean =>
  !expired && !upcoming && !supersededBy;

/** Judges records among `all`. One that is held, not yet in force or another seat's own supersedes nothing. */
export function standingAmong(all: Dated[], seat: string): (record: Dated) => Standing {
  const now = Date.now();
  const isUpcoming = ({ from }: Dated): boolean => from !== undefined && startOf(from) > now;
  const successors = new Map<string, string>();
  for (const record of all) {
    if (!record.supersedes || record.held || isUpcoming(record) || !isVisibleTo(seat, record)) continue;
    for (const id of record.supersedes) if (id !== record.id) successors.set(id, record.id);
  }
  return (record) => ({
    expired: record.until !== undefined && endOf(record.until) < now,
    upcoming: isUpcoming(record),
    supersededBy: successors.get(record.id),
  });
}

/** Ids and paths can be typed by hand, and stand outside the quotation marks. */
export const plainId = (id: string): string => clip(id.replace(/[\s<>«»()]/g, "_"), 80);

/** What a reader must be told before trusting a record. */
export const caveats = (record: Partial<Standing> & { changedFiles?: string[] }): string[] =>
  [
    record.expired && "expired",
    record.upcoming && "not yet in force",
    record.supersededBy && `superseded by ${plainId(record.supersededBy)}`,
    record.changedFiles?.length && `changed since: ${record.changedFiles.slice(0, 3).map(plainId).join(", ")}`,
  ].filter((caveat) => typeof caveat === "string");
