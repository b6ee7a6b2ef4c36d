// What the hooks and the state say of the client in a pane.
import { checkpoint } from "../../continuity/checkpoint.ts";
import { type JournalEntry, readJournal } from "../../continuity/journal.ts";
import { ackLine, handoffKind } from "../../records/handoff.ts";
import { isRunning, type LiveSession, liveSessions } from "../../records/live-session.ts";
import { list } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import type { Pane } from "../../records/tmux-seat.ts";
import { readObjects } from "../../store/history.ts";
import { compareText } from "../../system/text.ts";
import { isInPane } from "./seats.ts";

/** The pane's own client is the one that was there first: any other was started by its agent. */
export function sessionIn(state: State, pane: Pane): LiveSession | undefined {
  const inPane = liveSessions(state).filter((session) => isRunning(session) && isInPane(session, pane));
  const [first] = inPane.toSorted((a, b) => compareText(a.started, b.started));
  return inPane.find(({ pid, client }) => pid === first?.pid && client === first?.client);
}

export interface Work {
  acked: boolean;
  workedAt: number;
}

/** An entry with `commits` is a checkpoint's: it tells later of what commands did earlier. */
const isNewInput = (entry: JournalEntry): boolean =>
  entry.type === "prompt" || (entry.type === "changes" && !entry.commits);

/** A handoff is out of date once the person has asked something more, a file has been edited, or news has come. */
export async function workOf(state: State, session: LiveSession, wokenAt: number): Promise<Work> {
  const journal = readJournal(state, session.id);
  const latest = (entry?: { at: string }): number =>
    Math.max(entry ? Date.parse(entry.at) : 0, wokenAt > Date.parse(session.started) ? wokenAt : 0);
  const changedAt = latest(journal.findLast(isNewInput));
  const call = journal.findLast((entry) => entry.type === "call" && !entry.looks && !/^agentstate /.test(entry.text));
  const workedAt = Math.max(changedAt, latest(call));

  const lines = (session.status === "idle" ? (session.lastWords ?? "") : "").split("\n").map((line) => line.trim());
  if (!lines.some((line) => line.startsWith(ackLine("")))) return { workedAt, acked: false };
  const [handoff] = list(state, handoffKind)
    .filter((entry) => entry.session === session.id)
    .sort((a, b) => compareText(b.created, a.created));
  if (!handoff?.actionable || !lines.includes(ackLine(handoff.id)) || !(Date.parse(handoff.created) >= changedAt))
    return { workedAt, acked: false };
  const isCommitted = async (): Promise<boolean> => Boolean((await readObjects(state, [`HEAD:${handoff.path}`]))[0]);
  // A handoff written in Codex's sandbox waits for the stop hook's commit, which comes after the session shows as idle.
  if (!(await isCommitted())) await checkpoint(state);
  return { workedAt, acked: await isCommitted() };
}
