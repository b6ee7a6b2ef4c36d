// The seats that are open in tmux on this machine.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Location } from "../store/location.ts";
import { ifPresent, readCache } from "../system/files.ts";
import { isAlive } from "../system/process-table.ts";
import { runFolder } from "./run.ts";

export interface Pane {
  socket: string;
  pane: string;
}

/** What a seat's driver publishes. */
export interface TmuxSeat extends Pane {
  seat: string;
  client: string;
  pid: number;
  started?: number;
  session?: string;
  refreshes: number;
  /** The step that it is at, or why it waits. */
  note: string;
  /** The client's last screen, if it ended with an error. */
  failure?: string;
}

export const seatFile = (location: Location, seat: string): string => join(runFolder(location, seat), "tmux.json");

export const lastTmuxSeat = (location: Location, seat: string): TmuxSeat | undefined =>
  readCache(seatFile(location, seat));

export const lastTmuxSeats = (location: Location): TmuxSeat[] =>
  (ifPresent(() => readdirSync(runFolder(location, ""))) ?? []).flatMap((seat) => lastTmuxSeat(location, seat) ?? []);

export const tmuxSeats = (location: Location): TmuxSeat[] =>
  lastTmuxSeats(location).filter(({ pid, started }) => isAlive(pid, started));
