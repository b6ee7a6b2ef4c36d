import { commitLinks } from "../records/commit-link.ts";
import { decisionKind } from "../records/decision.ts";
import { handoffKind } from "../records/handoff.ts";
import { find, list, screened } from "../records/read.ts";
import { runKind } from "../records/run.ts";
import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { verdictKind } from "../records/verdict.ts";
import { redact } from "../system/redact.ts";
import { compareText } from "../system/text.ts";
import { codeCommits } from "./code-commits.ts";
import { notBefore, OUTSIDE_CHRONICLE, short, stateCommits, withTrailer } from "./commits.ts";
import { parseTime } from "./points.ts";

export const EVENT_KINDS = ["session", "handoff", "commit", "decision", "verdict", "run", "change"] as const;
type EventKind = (typeof EVENT_KINDS)[number];

export interface TimelineEvent {
  /** `commit` is one of the project's, and `change` one of the state's. */
  kind: EventKind;
  /** A record's id or a commit's hash, which `diff`, `restore` and `why` take. */
  id: string;
  time: string;
  title: string;
  /** A verdict's result, or how a session or a run ended. */
  outcome?: string;
  seat?: string;
  session?: string;
  task?: string;
  costUsd?: number;
}

interface TimelineOptions {
  kinds?: EventKind[];
  since?: string;
  task?: string;
  session?: string;
  limit?: number;
}

/** These are on the timeline as their records, unless only changes are asked for. */
const HAS_RECORD = ["decide", "handoff", "evaluate"];

/** The newest first. */
export async function timeline(state: State, options: TimelineOptions = {}): Promise<TimelineEvent[]> {
  const { kinds = [...EVENT_KINDS], limit = 30 } = options;
  const since = options.since === undefined ? "" : parseTime(options.since);
  const task = options.task === undefined ? undefined : find(state, taskKind, options.task);
  const session = options.session === undefined ? undefined : find(state, sessionKind, options.session).id;
  const recent = since ? [notBefore(since)] : [];

  const commits = async (): Promise<TimelineEvent[]> => {
    const links = new Map(commitLinks(state).map((link) => [link.commit, link]));
    const count = task || session ? [] : [`-${limit}`];
    return (await codeCommits(state, [...count, ...recent, "--branches", "HEAD", "--"])).map((made) => {
      const { seat, session, task = made.task } = links.get(made.commit) ?? {};
      return { kind: "commit", id: short(made.commit), time: made.time, title: made.subject, seat, session, task };
    });
  };
  const changes = async (): Promise<TimelineEvent[]> => {
    const hidden =
      kinds.length > 1 && !session
        ? ["--invert-grep", ...HAS_RECORD.map((name) => withTrailer("Operation", name))]
        : [];
    const whose = session ? [withTrailer("Session", session)] : hidden;
    const paths = task ? [`:(literal)${task.path}`] : OUTSIDE_CHRONICLE;
    const made = await stateCommits(state, [
      `-${limit}`,
      ...recent,
      ...whose,
      "--full-history",
      "HEAD",
      "--",
      ...paths,
    ]);
    return made.map(({ commit, time, subject, seat, session }) => {
      const title = screened(state, redact(subject));
      return { kind: "change", id: short(commit), time, title, seat, session, task: task?.id };
    });
  };
  const sources: Record<EventKind, () => TimelineEvent[] | Promise<TimelineEvent[]>> = {
    commit: commits,
    change: changes,
    session: () =>
      list(state, sessionKind).map(({ id, created, title, ended = "open", seat, task }) => {
        return { kind: "session", id, time: created, title, outcome: ended, seat, session: id, task };
      }),
    handoff: () =>
      list(state, handoffKind).map(({ id, created, title, seat, session, task }) => {
        return { kind: "handoff", id, time: created, title, seat, session, task };
      }),
    decision: () =>
      list(state, decisionKind).map(({ id, created = "", title, session, task }) => {
        return { kind: "decision", id, time: created, title, session, task };
      }),
    verdict: () =>
      list(state, verdictKind).map(({ id, created, title, result, task, costUsd }) => {
        return { kind: "verdict", id, time: created, title, outcome: result, task, costUsd };
      }),
    run: () =>
      list(state, runKind).map(({ id, created = "", title, status, costUsd }) => {
        return { kind: "run", id, time: created, title, outcome: status, costUsd };
      }),
  };
  const events = (await Promise.all([...new Set(kinds)].map((kind) => sources[kind]()))).flat();
  return events
    .filter(
      (event) => event.time >= since && (!task || event.task === task.id) && (!session || event.session === session),
    )
    .sort((a, b) => compareText(b.time, a.time))
    .slice(0, limit);
}
