// Finds the project's code as it was: in a snapshot, in a tree that the private store keeps, or in a commit.
import { readDocument } from "../markdown/document.ts";
import { type FileSnapshot, readSnapshot } from "../project/file-snapshots/format.ts";
import { listSnapshotRefs, SEAT_SNAPSHOTS } from "../project/file-snapshots/refs.ts";
import { findBaseTree } from "../project/file-snapshots/whole-trees.ts";
import { listRefs, REF_PREFIX } from "../project/kept-refs.ts";
import type { Checkout } from "../project/repository.ts";
import { findTree } from "../project/trees.ts";
import { handoffKind } from "../records/handoff.ts";
import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { readObjects } from "../store/history.ts";
import { UserError } from "../system/errors.ts";
import { newestCommit, versionsBetween, withTrailer } from "./commits.ts";
import { type Point, resolvePoint } from "./points.ts";

/** The project's files at some time: those of `tree`, changed as `snapshot` says. It has at least one of the two. */
export interface Code {
  /** Undefined where the project no longer has the commit that the snapshot sat on. */
  tree?: string;
  snapshot?: FileSnapshot;
}

/** The code in a snapshot, a commit or a tree, or undefined where this clone does not have it. */
export async function readCode(project: Checkout, name: string): Promise<Code | undefined> {
  const snapshot = await readSnapshot(project, name);
  if (snapshot) return { snapshot, tree: await findBaseTree(project, snapshot) };
  const tree = await findTree(project, name);
  return tree ? { tree } : undefined;
}

/** The id behind a ref of the private store. A snapshot's ref may be shortened to `<seat>/<time>`. */
export async function resolveStoreRef(project: Checkout, typed: string): Promise<string | undefined> {
  if (!typed.includes("/")) return undefined;
  const spellings = [typed, `${REF_PREFIX}${typed}`, `${SEAT_SNAPSHOTS}/${typed}`];
  const snapshot = (await listSnapshotRefs(project)).find(({ ref }) => spellings.includes(ref));
  if (snapshot || !typed.startsWith(REF_PREFIX)) return snapshot?.id;
  return (await listRefs(project)).get(typed.slice(REF_PREFIX.length));
}

/** The code that a person means by a snapshot's ref or id, a point in the history, or a commit of the project. */
export async function findCode(state: State, typed: string): Promise<Code> {
  const name = (await resolveStoreRef(state.project, typed)) ?? (await nameCodeAtPoint(state, typed));
  const code = name && (await readCode(state.project, name));
  if (code) return code;
  throw new UserError(
    "no-snapshot",
    `The code at ${typed} is not in this clone: ${name ? "it was pruned, or made on another machine" : "none was recorded"}.`,
    "`agentstate snapshot list` lists the snapshots that are. Nothing was changed.",
  );
}

async function nameCodeAtPoint(state: State, typed: string): Promise<string | undefined> {
  let point: Point;
  try {
    point = await resolvePoint(state, typed);
  } catch (error) {
    // A snapshot, or a commit at which the state was never written, is code and nothing else.
    if (typed.startsWith(REF_PREFIX) || (await readCode(state.project, typed))) return typed;
    throw error;
  }
  return codeAt(state, point);
}

const RECORD_FOLDERS = [sessionKind.folder, handoffKind.folder];
const namesSnapshots = (path: string): boolean => RECORD_FOLDERS.some((folder) => path.startsWith(`${folder}/`));

/** The id of the code at a point: its seat's latest snapshot on the project's commit of the time, or else that commit. */
export async function codeAt(state: State, point: Point): Promise<string | undefined> {
  if (point.code) return point.code;
  if (point.record && namesSnapshots(point.record.path)) {
    const [file] = await readObjects(state, [`${point.commit}:${point.record.path}`]);
    return codeInRecord(file) ?? point.projectCommit;
  }
  // A time or HEAD is about the seat that asks, whichever seat wrote last.
  const seats = new Set(point.moment === undefined ? [point.seat] : [state.seat, point.seat]);
  for (const seat of seats) {
    const snapshot = seat && (await findCheckpoint(state, point, seat));
    if (snapshot) return snapshot;
  }
  return (await findLatestRecord(state, point, point.seat ?? "", point.projectCommit))?.code ?? point.projectCommit;
}

/**
 * The seat's newest snapshot at the point, unless the history shows that its code moved on after that. The refs are
 * asked because a checkpoint outside a session is in no record.
 */
async function findCheckpoint(state: State, point: Point, seat: string): Promise<string | undefined> {
  // A commit's time is in whole seconds.
  const moment = point.moment ?? Date.parse(point.time) + 999;
  const refs = await listSnapshotRefs(state.project);
  const newest = refs.find((ref) => ref.seat === seat && Date.parse(ref.time) <= moment);
  const snapshot = newest && (await readSnapshot(state.project, newest.id));
  if (!newest || !snapshot) return undefined;

  const isLater = ({ time }: { time: string }): boolean => Date.parse(time) > Date.parse(newest.time);
  const lastWrite = await newestCommit(state, withTrailer("Seat", seat), point.commit);
  if (!lastWrite || !isLater(lastWrite)) return snapshot.id;
  if (lastWrite.projectCommit !== snapshot.base) return undefined;
  const record = await findLatestRecord(state, point, seat, snapshot.base);
  return record && isLater(record) ? record.code : snapshot.id;
}

/** What the seat's latest session or handoff on a commit of the project says about the code, and when it said so. */
async function findLatestRecord(
  state: State,
  point: Point,
  seat: string,
  projectCommit: string | undefined,
): Promise<{ time: string; code?: string } | undefined> {
  if (!projectCommit) return undefined;
  const wanted = [withTrailer("Seat", seat), withTrailer("Project-Commit", projectCommit)];
  const last = await newestCommit(state, "--all-match", ...wanted, point.commit, "--", ...RECORD_FOLDERS);
  if (!last?.parents[0]) return undefined;
  const versions = await versionsBetween(state, last.parents[0], last.commit);
  const file = versions.find(({ path, after }) => after && namesSnapshots(path))?.after;
  return { time: last.time, code: codeInRecord(file) };
}

function codeInRecord(file: Buffer | null | undefined): string | undefined {
  const fields = file ? readDocument(file.toString()).fields : {};
  const named = [fields.snapshot, fields["end-commit"], fields.commit];
  return named.find((name): name is string => /^[0-9a-f]{40,64}$/.test(String(name)));
}
