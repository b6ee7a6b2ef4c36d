import { readdirSync, readFileSync } from "node:fs";
import { errorCode } from "./errors.ts";

export interface ProcessInfo {
  pid: number;
  name: string;
  parent: number;
  /** Clock ticks since boot. With the pid, it tells a process from a later one that reuses the number. */
  started: number;
  zombie: boolean;
}

/** A process can vanish between two reads, and only Linux has /proc. UTF-8 takes Node's fast path. */
function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return undefined;
  }
}

export function processInfo(pid: number): ProcessInfo | undefined {
  const [, name, rest] = readProc(`${pid}/stat`)?.match(/^\d+ \((.*)\) (.*)/s) ?? [];
  if (name === undefined || rest === undefined) return undefined;
  const fields = rest.split(" ");
  return { pid, name, parent: Number(fields[1]), started: Number(fields[19]), zombie: fields[0] === "Z" };
}

export function isAlive(pid: number, started?: number): boolean {
  const info = processInfo(pid);
  if (info) return !info.zombie && (!started || info.started === started);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

const SETTLING_MS = 200;

/** While a process turns into another program its environment reads as empty, or cut short, so two reads must agree. */
function hasInEnvironment(pid: number, mark: string): boolean {
  let before: string | undefined;
  for (const deadline = process.uptime() + SETTLING_MS / 1000; process.uptime() < deadline; ) {
    const isAsleep = /\) [STZ] /.test(readProc(`${pid}/stat`) ?? "");
    const now = readProc(`${pid}/environ`);
    if (now === undefined || now.includes(mark)) return now !== undefined;
    if (isAsleep || (now && now === before)) break;
    before = now;
  }
  return false;
}

/** What a program started, even after it left the process group: children by parent, orphans by their `mark`. */
export function descendants(root: number, started: number, mark: string): number[] {
  const all = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && processInfo(Number(name))) || []);
  const adopters = new Set([1, ...all.filter(({ name }) => name === "systemd").map(({ pid }) => pid)]);
  const later = all.filter((info) => info.started >= started && !info.zombie);
  const isRoot = (info: ProcessInfo): boolean =>
    info.pid === root ? info.started === started : adopters.has(info.parent) && hasInEnvironment(info.pid, mark);
  const found = new Set(later.filter(isRoot).map(({ pid }) => pid));
  for (const pid of found) for (const info of later) if (info.parent === pid) found.add(info.pid);
  return [...found];
}

/** Whether a variable was set when a process started. Without /proc, that is not known. */
export const startedWithVariable = (pid: number, name: string): boolean =>
  `\0${readProc(`${pid}/environ`) ?? ""}`.includes(`\0${name}=`);
