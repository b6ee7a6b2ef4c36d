// The two ends of a stretch of work, as the hooks see them.

import type { AgentEvent, Reply } from "../agents/events.ts";
import { markBriefed } from "../memory/recalled.ts";
import { canSeeProcess, isRunning, liveSession, liveSessions, saveLiveSession } from "../records/live-session.ts";
import { nextActionOf } from "../records/next-action.ts";
import { heldTask } from "../records/overview.ts";
import { readPrompt } from "../records/prompts.ts";
import type { Session } from "../records/session.ts";
import { setFlag } from "../records/session-flags.ts";
import { openState, openToWrite, type State, stateAt } from "../records/state.ts";
import { logHookError } from "../store/hook-log.ts";
import { buildBriefing } from "./briefing/build.ts";
import { RULES_CAP, rules } from "./briefing/orders.ts";
import { fitInto } from "./briefing/part.ts";
import { checkpoint, closeDeadSessions } from "./checkpoint.ts";
import { addToJournal } from "./journal.ts";

/** Closes what died, then builds the briefing and journals it. It commits only where there is a session to rescue. */
export async function briefSession(unchecked: State, session: string): Promise<string> {
  await rescueOthers(unchecked).catch((error) => logHookError(unchecked, "closing a dead session", error));
  const state = await openState(unchecked, unchecked);
  const { text, head } = await buildBriefing(state);
  addToJournal(state, session, { type: "start", ...head });
  addToJournal(state, session, { type: "briefing", text });
  markBriefed(state, text);
  return text;
}

/** A subagent gets its task from its parent, but the person's orders bind it too. */
export async function briefSubagent(unchecked: State): Promise<string | undefined> {
  const content = rules({ state: await openState(unchecked, unchecked) });
  return content.entries.length > 0 ? fitInto(content, RULES_CAP) : undefined;
}

async function rescueOthers(state: State): Promise<void> {
  const others = liveSessions(state).filter(({ id }) => id !== state.session);
  // With no process to ask, one that is in the middle of a turn may be dead. It is saved, and left open.
  const doubtful = others.filter(
    (other) => other.status === "busy" && !canSeeProcess(other) && other.checkout === state.project.root,
  );
  if (doubtful.length === 0 && others.every(isRunning)) return;
  const failures = await closeDeadSessions(await openToWrite(state, state));
  for (const { id, seat } of doubtful)
    failures.push(...(await checkpoint(stateAt(state, { seat, session: id }))).failures);
  if (failures.length > 0) throw new Error(failures.join(" "));
}

/** Checkpoints at a stop, a failure, a compaction or the end. */
export async function pauseSession(unchecked: State, event: AgentEvent): Promise<Reply | undefined> {
  const state = await openToWrite(unchecked, unchecked);
  const { sessions, failures } = await checkpoint(state, { atStop: event.type === "stop" || event.type === "end" });
  for (const failure of failures) logHookError(state, "checkpoint", failure);
  const own = sessions.find(({ id }) => id === state.session);
  const live = own && liveSession(state, own.id);
  // Where the client does not say, a person may be there.
  const unattended = live?.attended === undefined ? Boolean(process.env.AGENTSTATE_RUN) : !live.attended;
  if (event.type !== "stop" || event.deaf || !live || !unattended || !leftNoNextAction(state, own)) return undefined;
  if (!setFlag(state, own.id, "asked-for-next")) return undefined;
  saveLiveSession(state, { ...live, status: "busy" });
  return { block: readPrompt(state, "ask-for-next").trim() };
}

function leftNoNextAction(state: State, session: Session): boolean {
  // The runner picks what follows a task that its worker has finished or blocked.
  if (session.did !== "changes" || (process.env.AGENTSTATE_RUN && !heldTask(state))) return false;
  return (nextActionOf(state)?.created ?? "") < session.created;
}
