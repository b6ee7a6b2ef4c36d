import { join } from "node:path";
import { sessionFromEnvironment } from "../agents/presence.ts";
import type { Doc } from "../markdown/document.ts";
import { prepareToRead } from "../store/access.ts";
import { isWorthSurveying, survey } from "../store/hand-edits.ts";
import { loadRows, type Row } from "../store/listing-cache.ts";
import { type Location, locate } from "../store/location.ts";
import type { FileChange } from "../store/publish.ts";
import { isSealedPath } from "../store/sealed.ts";
import { usageError } from "../system/errors.ts";
import { readIfPresent } from "../system/files.ts";
import type { Entry, Kind, Problem } from "./kind.ts";
import { sessionAbove } from "./live-session.ts";
import { listingFile } from "./read.ts";

/** Who is acting. */
export interface Actor {
  seat: string;
  /** The same as `seat` where nothing named one, and the default was assumed. */
  assumedSeat?: string;
  /** The id of the session's record, when an agent's session is known. */
  session?: string;
  /** Whether this runs inside an agent's session, as opposed to a person's terminal. */
  byAgent: boolean;
}

/** A change that a transaction has made but not yet committed. */
export interface Change extends FileChange {
  record?: { kind: Kind; entry?: Entry; doc?: Doc };
  /** Made outside the tool, and so never sealed. */
  byHand?: boolean;
}

/** The state as one command sees it. Each folder is read once; `reopen` looks again. */
export interface State extends Location, Actor {
  /** The tree id of each folder that git has found unedited. */
  trees: Map<string, string>;
  rows: Map<Kind, Row<Entry>[]>;
  /** What follows from `rows` and `changes`: each kind's entries, and the overview of the tasks. */
  entries: Map<Kind | typeof OVERVIEW, unknown>;
  changes: Map<string, Change>;
  /** The unreadable files met so far, by path. */
  problems: Map<string, Problem>;
  /** Set once a read has met a file that changed outside the tool. */
  sawHandEdits: boolean;
  /** Set once this view has been used to commit. */
  committed?: boolean;
}

export const OVERVIEW = "overview";

export const bearsOnOverview = (path: string): boolean => path.startsWith("tasks/") || isSealedPath(path);

export const DEFAULT_SEAT = "main";

export const isSeatName = (name: string): boolean => /^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,63}$/u.test(name);

export function checkSeatName(seat: string): string {
  if (isSeatName(seat)) return seat;
  throw usageError(`"${seat}" cannot name a seat.`, "Use up to 64 letters, digits, dots, dashes and underscores.");
}

/** Holds the seat that a session took with `seats take`. It is in the folder, which a sandboxed agent can write. */
export const chosenSeatFile = ({ local }: Location, session: string): string => join(local, "chosen-seats", session);

function chosenSeat(location: Location, session: string | undefined): string | undefined {
  const seat = session && readIfPresent(chosenSeatFile(location, session));
  return seat && isSeatName(seat) ? seat : undefined;
}

/** A view of the state that has checked nothing, for the hooks that only append to a journal. */
export function stateAt(location: Location, actor: Partial<Actor> = {}): State {
  const present = sessionFromEnvironment();
  const session = actor.session ?? present.session ?? (present.byAgent ? sessionAbove(location) : undefined);
  const given = actor.seat === actor.assumedSeat ? undefined : actor.seat;
  const named = given ?? (process.env.AGENTSTATE_SEAT || chosenSeat(location, session));
  const worktree = location.project.worktree
    ?.replace(/[^\p{L}\p{N}_.-]/gu, "-")
    .replace(/^[_.-]+/, "")
    .slice(0, 64);
  return {
    project: location.project,
    history: location.history,
    folder: location.folder,
    local: location.local,
    seat: named === undefined ? worktree || DEFAULT_SEAT : checkSeatName(named),
    assumedSeat: named === undefined && !worktree ? DEFAULT_SEAT : undefined,
    session,
    byAgent: actor.byAgent ?? present.byAgent,
    trees: new Map(),
    rows: new Map(),
    entries: new Map(),
    changes: new Map(),
    problems: new Map(),
    sawHandEdits: false,
  };
}

/** Opens the state for a command that goes straight to `write`, which surveys the files itself. */
export async function openToWrite(where: string | Location, actor?: Partial<Actor>): Promise<State> {
  const location = typeof where === "string" ? locate(where) : where;
  await prepareToRead(location);
  return stateAt(location, actor);
}

/** For a command that lists the tasks, so that their cache is parsed while git checks the files. */
export const preloadTasks = (location: Location): unknown => loadRows(listingFile(location, "tasks"));

async function openSurveyed(where: string | Location, actor?: Partial<Actor>, readsTasks = false): Promise<State> {
  const state = await openToWrite(where, actor);
  if (isWorthSurveying(state)) {
    // Where git fails, each file is checked by its stat as usual.
    const surveying = survey(state).catch(() => undefined);
    if (readsTasks) preloadTasks(state);
    state.trees = (await surveying)?.trees ?? state.trees;
  }
  return state;
}

export const openState = (where: string | Location, actor?: Partial<Actor>): Promise<State> =>
  openSurveyed(where, actor);

export const openToListTasks: typeof openState = (where, actor) => openSurveyed(where, actor, true);

/** A fresh view for the same actor. Long-lived processes take one for each step. */
export const reopen = (state: State): Promise<State> => openToListTasks(state, state);
