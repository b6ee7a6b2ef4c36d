import { activityOf } from "../continuity/activity.ts";
import { readJournal } from "../continuity/journal.ts";
import { liveSessions } from "../records/live-session.ts";
import { find, list, matchId, readStoredDoc, screened } from "../records/read.ts";
import { activityIn, sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { UserError } from "../system/errors.ts";

interface PastBriefing {
  session: string;
  /** What it was told at its start. */
  text: string;
  /** What it was told again after its latest compactions. */
  later: string[];
}

/** It is read from the session's record, never rebuilt. A session with no checkpoint yet has only its journal. */
export function briefingAt(state: State, typed: string): PastBriefing {
  const [live, other] = matchId(liveSessions(state), typed);
  const isLive = live && !other && matchId(list(state, sessionKind), typed).every(({ id }) => id === live.id);
  const session = isLive ? live : find(state, sessionKind, typed);
  const { briefings } =
    "path" in session ? activityIn(readStoredDoc(state, session.path)) : activityOf(readJournal(state, session.id));
  const [text, ...later] = screened(state, briefings);
  if (text !== undefined) return { session: session.id, text, later };
  throw new UserError(
    "no-briefing",
    `No briefing was recorded for ${session.id}.`,
    "Run `agentstate doctor` to check that the client's start hook is installed.",
  );
}
