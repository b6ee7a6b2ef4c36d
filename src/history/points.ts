// A point in history, as a person names it: a state commit, a record, a time, or a commit of the project.
import { resolveRevision } from "../project/repository.ts";
import type { Entry } from "../records/kind.ts";
import { KINDS } from "../records/kinds.ts";
import { isDate, startOf } from "../records/note.ts";
import { find } from "../records/read.ts";
import type { Session } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { UserError, usageError } from "../system/errors.ts";
import { newestCommit, notBefore, type StateCommit, stateCommits, withTrailer } from "./commits.ts";

export const POINT_FORMS =
  "a hash from `agentstate log`, HEAD~2, the id of a session, handoff or other record, a time (90m, 2h, 3d, 2027-03-31T18:00), or a commit of the project";

export interface Point extends StateCommit {
  /** The record that named it. */
  record?: Entry;
  /** The project's commit or tree, where the name fixes it. */
  code?: string;
  /** The time that was asked for, where a time or HEAD named it. A checkpoint may lie between it and the commit. */
  moment?: number;
}

const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };

function timeIn(text: string): number | undefined {
  const span = text.replace(/^yesterday$/i, "1d");
  const [, count, unit] = span.match(/^(\d{1,3}) ?(m|min(?:ute)?s?|h|hours?|d|days?|w|weeks?)(?: ago)?$/i) ?? [];
  if (unit) return Date.now() - Number(count) * Number(UNIT_MS[unit.charAt(0).toLowerCase()]);
  return isDate(text) ? startOf(text) : undefined;
}

export function parseTime(text: string): string {
  const time = timeIn(text);
  if (time === undefined) throw usageError(`"${text}" is not a time.`, "Write 90m, 2h, 3d or 2027-03-31T18:00.");
  return new Date(Math.max(0, time)).toISOString();
}

/** The record that an id with its prefix names. */
function recordNamed(state: State, typed: string): Entry | undefined {
  const kind = KINDS.find(({ prefix }) => prefix && typed.startsWith(`${prefix}-`));
  return kind && find(state, kind, typed);
}

/** The newest commit that changed a record, or the commit that a hash names. */
export async function commitNamed(state: State, typed: string): Promise<Point | undefined> {
  if (/^(?:[0-9a-f]{4,40}|HEAD)(?:[~^]\d*)*$/i.test(typed))
    return newestCommit(state, "--ignore-missing", `${typed}^{commit}`, "--");
  const record = recordNamed(state, typed);
  const commit = record && (await newestCommit(state, "HEAD", "--", `:(literal)${record.path}`));
  return commit && { ...commit, record };
}

export async function resolvePoint(state: State, typed: string): Promise<Point> {
  const time = timeIn(typed);
  const point =
    time === undefined
      ? ((await commitNamed(state, typed)) ?? (await pointOfCode(state, typed)))
      : await pointAt(state, parseTime(typed));
  if (point) return { ...point, moment: /^HEAD$/i.test(typed) ? Date.now() : time };
  throw new UserError("unknown-point", `"${typed}" names no point in the state's history.`, `Give ${POINT_FORMS}.`);
}

/** Before the first commit, the state was as `init` made it. */
const pointAt = async (state: State, time: string): Promise<Point | undefined> =>
  (await newestCommit(state, "--first-parent", `--min-age=${Math.floor(Date.parse(time) / 1000)}`, "HEAD")) ??
  newestCommit(state, "--first-parent", "--max-parents=0", "HEAD");

/** The state as it last was while the project stood at a commit. */
async function pointOfCode(state: State, typed: string): Promise<Point | undefined> {
  const code = await resolveRevision(state.project.root, `${typed}^{commit}`);
  const commit = code && (await newestCommit(state, withTrailer("Project-Commit", code), "HEAD"));
  return commit ? { ...commit, code } : undefined;
}

/** The state that a session found. */
export async function startOfSession(state: State, { id, created, startCommit }: Session): Promise<Point> {
  const first = (await stateCommits(state, [notBefore(created), "--fixed-strings", `--grep=${id}`, "HEAD"])).at(-1);
  return { ...(await resolvePoint(state, first?.parents[0] ?? created)), code: startCommit };
}
