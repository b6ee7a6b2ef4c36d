// With no task marked done, the work is all that changed since the last evaluation.
import { closeDeadSessions } from "../continuity/checkpoint.ts";
import { capsuleIn, handoffKind } from "../records/handoff.ts";
import { list, readDoc } from "../records/read.ts";
import { activityIn, sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import type { Criterion } from "../records/task.ts";
import { isPassed, newestVerdictHere } from "../records/verdict.ts";
import { clip, compareText } from "../system/text.ts";
import { emptyTree, firstTree, type Job, projectCommitOf } from "./jobs.ts";

const REQUESTS_SHOWN = 20;
const CLAIMS_SHOWN = 15;

const oldestFirst = <Made extends { created: string }>(records: Made[]): Made[] =>
  records.toSorted((a, b) => compareText(a.created, b.created));

/** Undefined where nothing changed. */
export async function changesJob(state: State, code: string, head: string | undefined): Promise<Job | undefined> {
  const last = newestVerdictHere(state);
  // What failed, or was not graded, is still to be answered for.
  if (last?.code === code && (last.task || isPassed(last))) return undefined;
  const since = last && isPassed(last) ? [last.code, last.commit] : [last?.base];
  await closeDeadSessions(state);
  const ofSeat = <Made extends { seat: string; created: string }>(records: Made[]): Made[] =>
    oldestFirst(records.filter(({ seat }) => seat === state.seat || !state.project.worktree));
  const sessions = ofSeat(list(state, sessionKind));
  const base =
    (await firstTree(state, [...since, sessions[0]?.startCommit])) ??
    (await firstTree(state, [await projectCommitOf(state, []), head])) ??
    (await emptyTree(state));
  if (base === code) return undefined;

  const passedAt = newestVerdictHere(state, isPassed)?.created ?? "";
  const requests = sessions
    .filter(({ updated }) => updated > passedAt)
    .slice(-REQUESTS_SHOWN)
    .flatMap(({ path }) => activityIn(readDoc(state, path)).prompts)
    .slice(-REQUESTS_SHOWN);
  const claims = ofSeat(list(state, handoffKind))
    .filter(({ created }) => created > passedAt)
    .slice(-CLAIMS_SHOWN)
    .flatMap(({ path }) => capsuleIn(readDoc(state, path)).did);
  const criteria = [
    requests.length > 0 &&
      `The code does what the person asked for, where they asked for a change and did not take it back. Their words, oldest first: ${quoted(requests)}`,
    claims.length > 0 &&
      `What the builder's handoffs claim about the code is true of it, unless later work replaced it. They claim: ${quoted(claims.slice(-CLAIMS_SHOWN))}`,
  ].flatMap((text): Criterion[] => (text ? [{ kind: "prose", text }] : []));
  const context = "All that changed since the last evaluation. No task describes it.";
  return { title: "Changes since the last evaluation", context, criteria, frozen: 0, base };
}

const quoted = (texts: string[]): string => texts.map((text) => JSON.stringify(clip(text, 900))).join("; ");
