// Seats of one clone do not race each other to the remote. Each leaves a request beside the history, and whichever
// has the sync lock pushes the holds of all.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { State } from "../../records/state.ts";
import { ifPresent, readCache, replaceFile } from "../../system/files.ts";
import { randomToken } from "../../system/ids.ts";
import { isAlive, processInfo } from "../../system/process-table.ts";

export interface Request {
  file: string;
  seat: string;
  /** The ids that the seat would take; without it, any. */
  among?: string[];
  pid: number;
  started?: number;
  /** The id of the task whose hold was pushed for it; null where none was free. */
  granted?: string | null;
}

const folderOf = ({ history }: State): string => join(history, "take-requests");

const save = (request: Request): void => replaceFile(request.file, JSON.stringify(request));

export function leaveRequest(state: State, among: string[] | undefined): Request {
  const file = join(folderOf(state), `${Date.now()}-${randomToken(8)}.json`);
  const request = { file, seat: state.seat, among, pid: process.pid, started: processInfo(process.pid)?.started };
  save(request);
  return request;
}

export const withdraw = ({ file }: Request): void => rmSync(file, { force: true });

export const grant = (request: Request, granted: string | null): void => save({ ...request, granted });

export const grantedTo = ({ file }: Request): Request["granted"] => readCache<Request>(file)?.granted;

/** The requests that still wait, oldest first. Those of dead processes are removed. */
export function openRequests(state: State): Request[] {
  const names = (ifPresent(() => readdirSync(folderOf(state))) ?? []).filter((name) => name.endsWith(".json"));
  return names.sort().flatMap((name) => {
    const file = join(folderOf(state), name);
    const request = readCache<Request>(file);
    if (request && isAlive(request.pid, request.started))
      return request.granted === undefined ? { ...request, file } : [];
    rmSync(file, { force: true });
    return [];
  });
}
