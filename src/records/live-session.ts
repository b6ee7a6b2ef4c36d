// What the hooks know of each session on this machine. It lies beside the history, where a sandboxed agent cannot write.

import { appendFileSync, mkdirSync, readdirSync, readlinkSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ContextUsage } from "../agents/events.ts";
import type { Location } from "../store/location.ts";
import { ifPresent, readCache, readIfPresent, replaceFile, writeCache } from "../system/files.ts";
import { isAlive, processInfo } from "../system/process-table.ts";
import { compareText, jsonLines } from "../system/text.ts";

export interface LiveSession {
  /** The id of its record. */
  id: string;
  seat: string;
  client: string;
  /** The root of the checkout that it works in. */
  checkout: string;
  /** `lost` is never stored: it is a session whose client has gone without ending it. */
  status: "busy" | "idle" | "ended" | "lost";
  /** How it last started: startup, resume, clear or compact. */
  source?: string;
  started: string;
  lastActive: string;
  /** Why it ended, or why its last turn was cut off. */
  ending?: string;
  /** The end of the agent's message at its last stop. A new prompt removes it. */
  lastWords?: string;
  /** Whether a background job, which may start a turn, was running at the last stop. */
  backgroundWork?: boolean;
  context?: ContextUsage;
  /** Rises whenever its context is compacted or cleared. */
  compactions?: number;
  attended?: boolean;
  /** The id of the run whose worker it is. */
  run?: string;
  pid?: number;
  pidStarted?: number;
  pidSpace?: string;
  transcript?: string;
  tmux?: { socket: string; pane: string };
}

/** With no process to ask, a session is given up after this much silence. */
const SILENCE_MS = 2 * 3_600_000;

const MAX_STATUS_BYTES = 8000;
const JOURNAL_LIFE_MS = 30 * 86_400_000;

export const journalsFolder = ({ history }: Location): string => join(history, "journals");

export const sessionFile = (location: Location, id: string, name: string): string =>
  join(journalsFolder(location), id, name);

const statusFile = (location: Location, id: string): string => sessionFile(location, id, "status");

/** Names the sessions that are not yet closed, so that no hook has to look through the old ones. */
const openFolder = ({ history }: Location): string => join(history, "open-sessions");

/** A pid means nothing from inside another container or sandbox. */
export const pidSpace = (): string | undefined => ifPresent(() => readlinkSync("/proc/self/ns/pid"));

/** The newest whole line counts. */
export function storedSession(location: Location, id: string): LiveSession | undefined {
  const text = readIfPresent(statusFile(location, id)) ?? "";
  return jsonLines<LiveSession>(text.slice(text.lastIndexOf("\n")))[0] ?? jsonLines<LiveSession>(text).at(-1);
}

export const canSeeProcess = (session: LiveSession): boolean => Boolean(session.pid) && session.pidSpace === pidSpace();

/** One session of this machine, open or closed. */
export function liveSession(location: Location, id: string): LiveSession | undefined {
  const session = storedSession(location, id);
  if (!session || session.status === "ended") return session;
  const isGone = canSeeProcess(session)
    ? !isAlive(Number(session.pid), session.pidStarted)
    : Date.now() - Date.parse(session.lastActive) > SILENCE_MS;
  return isGone ? { ...session, status: "lost" } : session;
}

/** The sessions that are running, and those that ended or were lost and are not yet closed. The latest active first. */
export const liveSessions = (location: Location): LiveSession[] =>
  (ifPresent(() => readdirSync(openFolder(location))) ?? [])
    .flatMap((id) => liveSession(location, id) ?? [])
    .sort((a, b) => compareText(b.lastActive, a.lastActive));

export const isRunning = ({ status }: LiveSession): boolean => status === "busy" || status === "idle";

/** For a client that gives its shell no session id: the running session whose process is `from` or an ancestor of it. */
export function sessionAbove(location: Location, from: number = process.ppid): string | undefined {
  const running = liveSessions(location).filter((session) => isRunning(session) && canSeeProcess(session));
  for (let pid = from; running.length > 0 && pid > 1; pid = processInfo(pid)?.parent ?? 0) {
    const session = running.find((candidate) => candidate.pid === pid);
    if (session) return session.id;
  }
  return undefined;
}

/** Adding a line takes an eighth of the time of replacing the file, which counts at every tool call. */
export function saveLiveSession(location: Location, session: LiveSession): void {
  const [file, line] = [statusFile(location, session.id), `\n${JSON.stringify(session)}`];
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (size && size < MAX_STATUS_BYTES) appendFileSync(file, line);
  else replaceFile(file, line, { mode: 0o600 });
}

/** The window as a status line saw it, for where the hooks cannot tell. */
export const saveWindowHint = (location: Location, id: string, window: number): void =>
  writeCache(sessionFile(location, id, "window.json"), window);

export const windowHint = (location: Location, id: string): number | undefined =>
  readCache(sessionFile(location, id, "window.json"));

export function markOpen(location: Location, id: string): void {
  mkdirSync(openFolder(location), { recursive: true });
  writeFileSync(join(openFolder(location), id), "");
}

export const markClosed = (location: Location, id: string): void =>
  rmSync(join(openFolder(location), id), { force: true });

/** Removes the journals of sessions that were closed long ago. Their records stay. */
export function pruneJournals(location: Location): void {
  const open = new Set(ifPresent(() => readdirSync(openFolder(location))));
  for (const id of ifPresent(() => readdirSync(journalsFolder(location))) ?? []) {
    const folder = join(journalsFolder(location), id);
    const touched = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (touched < Date.now() - JOURNAL_LIFE_MS && !open.has(id)) rmSync(folder, { recursive: true, force: true });
  }
}
