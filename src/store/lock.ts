// A lock is a folder holding one file that names its owner. Renaming onto a folder works only while it is empty,
// and a dead owner is removed by deleting its own file, so two waiters can never both break in.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  utimes,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { errorCode, UserError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { randomToken } from "../system/ids.ts";
import { isAlive, processInfo } from "../system/process-table.ts";
import { sleep } from "../system/time.ts";

const HEARTBEAT_MS = 1000;
const SILENCE_MS = 10_000;
const PATIENCE_MS = 120_000;

/** Throws if another process has taken the lock, believing this one dead. Call it before publishing. */
export type AssertHeld = () => void;

/** A sandbox has its own pid namespace, in which other processes look dead. */
const pidNamespace = (): string => ifPresent(() => readlinkSync("/proc/self/ns/pid").replace(/\D/g, "")) ?? "0";

export async function withLock<T>(
  lock: string,
  action: (assertHeld: AssertHeld) => Promise<T>,
  patienceMs: number = PATIENCE_MS,
  givesUp?: () => boolean,
): Promise<T> {
  const owner = [process.pid, processInfo(process.pid)?.started ?? 0, pidNamespace(), randomToken(8)].join("-");
  const file = join(lock, owner);
  await acquire(lock, owner, patienceMs, givesUp);
  // A beat that fails must not end the write. At worst the lock is taken over, which `assertHeld` notices.
  const heartbeat = setInterval(() => utimes(file, new Date(), new Date(), () => {}), HEARTBEAT_MS).unref();
  try {
    return await action(() => {
      if (!existsSync(file))
        throw new UserError(
          "lock-lost",
          "Another process took over the state's lock.",
          "Nothing was saved; try again.",
        );
    });
  } finally {
    clearInterval(heartbeat);
    rmSync(file, { force: true });
  }
}

async function acquire(lock: string, owner: string, patienceMs: number, givesUp?: () => boolean): Promise<void> {
  const claim = `${lock}.${owner}`;
  mkdirSync(claim, { recursive: true });
  const lastBeat = new Map<string, { mtime: number; seenAt: number }>();
  // Silence is timed on this process's own clock, which cannot be set back.
  const isDead = (holder: string): boolean => {
    const [pid, started, namespace] = holder.split("-");
    const isLocal = namespace === pidNamespace() && Number(pid) > 0;
    if (isLocal && !isAlive(Number(pid), Number(started))) return true;
    if (isLocal && Number(started) > 0) return false;
    const mtime = ifPresent(() => statSync(join(lock, holder)).mtimeMs) ?? 0;
    if (lastBeat.get(holder)?.mtime !== mtime) lastBeat.set(holder, { mtime, seenAt: uptime() });
    return uptime() - (lastBeat.get(holder)?.seenAt ?? 0) > SILENCE_MS;
  };
  try {
    writeFileSync(join(claim, owner), "");
    for (let round = 0, deadline = uptime() + patienceMs; !takeIfFree(claim, lock); round++) {
      const holders = ifPresent(() => readdirSync(lock)) ?? [];
      const dead = holders.filter(isDead);
      for (const holder of dead) rmSync(join(lock, holder), { force: true, recursive: true });
      if (dead.length > 0) continue;
      if (uptime() > deadline || givesUp?.()) {
        throw new UserError(
          "locked",
          `Process ${holders[0]?.split("-")[0]} holds ${lock}.`,
          "Wait for it to finish, or end it, then try again.",
        );
      }
      // A lock that is held for long is asked for less often, or dozens of waiters would starve its holder.
      await sleep(2 + Math.random() * Math.min(5 + round * 2, 50) * Math.max(1, patienceMs / PATIENCE_MS));
    }
  } catch (error) {
    rmSync(claim, { recursive: true, force: true });
    throw error;
  }
}

const uptime = (): number => process.uptime() * 1000;

function takeIfFree(claim: string, lock: string): boolean {
  try {
    // Windows does not rename onto a folder, even an empty one.
    if (process.platform === "win32") ifPresent(() => rmdirSync(lock));
    renameSync(claim, lock);
    return true;
  } catch (error) {
    const code = errorCode(error);
    if (code === "ENOTEMPTY" || code === "EEXIST" || (code === "EPERM" && process.platform === "win32")) return false;
    throw error;
  }
}
