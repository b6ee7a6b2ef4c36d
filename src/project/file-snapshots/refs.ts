// The names of file snapshots, and the pruning that keeps their store within its limits.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../store/lock.ts";
import { timeOrder } from "../../system/time.ts";
import { REF_PREFIX } from "../kept-refs.ts";
import { createPrivateStore, isSweepDue, markSwept, snapshotRepository, storeFolder } from "../private-store.ts";
import type { Checkout } from "../repository.ts";
import { gitInSnapshots } from "./format.ts";

/** A seat's snapshots are `<SEAT_SNAPSHOTS>/<seat>/<time>`. */
export const SEAT_SNAPSHOTS: string = `${REF_PREFIX}snapshots`;
/** What a restore replaced is `<WAYS_BACK>/<milliseconds>`. */
export const WAYS_BACK: string = `${REF_PREFIX}before-restore`;

const DAY_MS = 86_400_000;

export interface SnapshotRef {
  ref: string;
  id: string;
  /** Undefined for what a restore replaced. */
  seat?: string;
  time: string;
}

/** A seat's name may hold dots where a ref's may not. */
export const seatRefName = (seat: string, time: string): string =>
  `${SEAT_SNAPSHOTS}/${seat.replaceAll(".", "%")}/${time.replace(/[-:.]/g, "")}`;

/** The seat and the time in a ref's name, or undefined where it is no snapshot's name. */
export function parseRefName(ref: string): Pick<SnapshotRef, "seat" | "time"> | undefined {
  const milliseconds = ref.match(/^refs\/agentstate\/before-restore\/(\d{1,15})$/)?.[1];
  if (milliseconds) return { time: new Date(Number(milliseconds)).toISOString() };
  const [, seat, stamp] = ref.match(/^refs\/agentstate\/snapshots\/([\p{L}\p{N}_%-]+)\/(\d{8}T\d{9}Z)$/u) ?? [];
  if (!seat || !stamp) return undefined;
  const time = stamp.replace(/(....)(..)(..)T(..)(..)(..)/, "$1-$2-$3T$4:$5:$6.");
  return { seat: seat.replaceAll("%", "."), time };
}

/** The newest first. */
export async function listSnapshotRefs(project: Checkout): Promise<SnapshotRef[]> {
  if (!existsSync(snapshotRepository(project))) return [];
  const listing = await gitInSnapshots(project, ["for-each-ref", "--format=%(refname) %(objectname)"]);
  const refs = listing.split("\n").flatMap((line) => {
    const [ref = "", id = ""] = line.split(" ");
    const name = parseRefName(ref);
    return name ? { ref, id, ...name } : [];
  });
  const compareTimes = timeOrder();
  return refs.sort((a, b) => compareTimes(b.time, a.time));
}

/** The first of each seat, and the first way back, in a list that has the newest first. */
export function newestOfEach(refs: SnapshotRef[]): SnapshotRef[] {
  const newest = new Map<string | undefined, SnapshotRef>();
  for (const ref of refs) if (!newest.has(ref.seat)) newest.set(ref.seat, ref);
  return [...newest.values()];
}

/** Every write to the snapshots holds this lock, so that pruning never takes an object that is about to get its ref. */
export function withSnapshotLock<T>(project: Checkout, action: () => Promise<T>): Promise<T> {
  createPrivateStore(project);
  return withLock(join(storeFolder(project), "lock"), action);
}

export async function addSnapshotRefs(project: Checkout, refs: Pick<SnapshotRef, "ref" | "id">[]): Promise<void> {
  const commands = refs.map(({ ref, id }) => `update ${ref} ${id}\n`);
  if (commands.length > 0) await gitInSnapshots(project, ["update-ref", "--stdin"], commands.join(""));
}

export interface Retention {
  days: number;
  mostPerSeat: number;
  totalBytes: number;
}

/** The snapshots that are too old or too many. A seat's newest is never among them. */
export function findExpired(refs: SnapshotRef[], { days, mostPerSeat }: Retention, now: number): SnapshotRef[] {
  const counts = new Map<string, number>();
  return refs.filter(({ seat, time }) => {
    const isOld = Date.parse(time) < now - days * DAY_MS;
    if (seat === undefined) return isOld;
    const newer = counts.get(seat) ?? 0;
    counts.set(seat, newer + 1);
    return newer > 0 && (isOld || newer >= mostPerSeat);
  });
}

/** Drops expired snapshots, and then the oldest until the store fits, but never `spared`. The caller holds the lock. */
export async function pruneSnapshots(
  project: Checkout,
  refs: SnapshotRef[],
  retention: Retention,
  spared: string | undefined,
): Promise<void> {
  const expired = findExpired(refs, retention, Date.now()).filter(({ ref }) => ref !== spared);
  const [size] = await Promise.all([measureStore(project), dropSnapshotRefs(project, expired)]);
  if (size <= retention.totalBytes && !isSweepDue(snapshotRepository(project))) return;

  const kept = refs.filter((ref) => !expired.includes(ref));
  const newest = newestOfEach(kept);
  const older = kept.filter((ref) => !newest.includes(ref));
  // A seat's newest may be the only copy of its work, so those go last, and one at a time.
  const queue = [...newest, ...older].filter(({ ref }) => ref !== spared).reverse();
  await sweepStore(project);
  while (queue.length > 0 && (await measureStore(project)) > retention.totalBytes) {
    const olderLeft = queue.filter((ref) => !newest.includes(ref)).length;
    await dropSnapshotRefs(project, queue.splice(0, Math.max(1, Math.floor(olderLeft / 8))));
    await sweepStore(project);
  }
}

async function dropSnapshotRefs(project: Checkout, refs: SnapshotRef[]): Promise<void> {
  if (refs.length === 0) return;
  // No other writer runs under the store's lock, so any of these locks was left by a git that was killed.
  for (const name of ["packed-refs", ...refs.map(({ ref }) => ref)])
    rmSync(join(snapshotRepository(project), `${name}.lock`), { force: true });
  await gitInSnapshots(project, ["update-ref", "--stdin"], refs.map(({ ref }) => `delete ${ref}\n`).join(""));
}

/** The bytes that the snapshots take on the disk. */
async function measureStore(project: Checkout): Promise<number> {
  const counts = await gitInSnapshots(project, ["count-objects", "-v"]);
  const kilobytes = [...counts.matchAll(/^size(?:-pack|-garbage)?: (\d+)$/gm)].map(([, size]) => Number(size));
  return kilobytes.reduce((sum, size) => sum + size, 0) * 1024;
}

/** Deletes the objects that no snapshot needs. */
async function sweepStore(project: Checkout): Promise<void> {
  await gitInSnapshots(project, ["prune", "--expire=now"]);
  markSwept(snapshotRepository(project));
}
