// With no task marked done, the work is all that changed since the last evaluation.

import { checkpoint, closeDeadSessions } from "../continuity/checkpoint.ts";
import { treeOf } from "../project/trees.ts";
import { capsuleIn, handoffKind } from "../records/handoff.ts";
import { liveSessions } from "../records/live-session.ts";
import { list, readDoc } from "../records/read.ts";
import { activityIn, type Session, sessionKind } from "../records/session.ts";
import { type State, stateAt } from "../records/state.ts";
import { type Criterion, taskKind } from "../records/task.ts";
import {
  isPassed,
  newestVerdictHere,
  openChangesVerdict,
  type Verdict,
  type VerdictDraft,
  verdictsOf,
} from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { clip, compareText, oneLine } from "../system/text.ts";
import { findNewestOnBranch, onOtherBranches } from "./elsewhere.ts";
import type { Job } from "./jobs.ts";
import { firstStart, projectCommitOf } from "./starting-code.ts";

const TITLE = "Changes since the last evaluation";
const REQUESTS_SHOWN = 20;
const CLAIMS_SHOWN = 15;

const oldestFirst = <Made extends { created: string }>(records: Made[]): Made[] =>
  records.toSorted((a, b) => compareText(a.created, b.created));

/** A session in the middle of a turn has the latest request only in its journal. */
async function recordSessions(state: State): Promise<void> {
  await closeDeadSessions(state);
  for (const { id, seat, checkout } of liveSessions(state))
    if (checkout === state.project.root) await checkpoint(stateAt(state, { seat, session: id }));
}

/** A session can outlast many evaluations, and what they passed, or the person accepted, is not asked again. */
function promptsOf(state: State, { path, created }: Session): { text: string; isGraded: boolean }[] {
  const asked = verdictsOf(state, undefined)
    .filter((verdict) => isPassed(verdict) && verdict.created > created)
    .flatMap((verdict) => readVerdict(state, verdict).criteria.map(({ text }) => text))
    .join();
  const { prompts } = activityIn(readDoc(state, path));
  return prompts.map((text) => ({ text, isGraded: asked.includes(oneLine(quoted([text]))) }));
}

/** Undefined where nothing changed. */
export async function changesJob(state: State, code: string, head: string | undefined): Promise<Job | undefined> {
  // What failed, or was not graded, is still to be answered for, even if a task has passed since.
  const open = openChangesVerdict(state);
  // A task answers for its own changes, unless it has been dropped with them still in place.
  const hasOwner = ({ task }: Verdict): boolean =>
    list(state, taskKind).some(({ id, stored }) => id === task && stored !== "dropped");
  const settles = (verdict?: Verdict): boolean => verdict?.code === code && (isPassed(verdict) || hasOwner(verdict));
  if (settles(open ?? newestVerdictHere(state))) return undefined;
  // Against another branch's code, all that only that branch has would seem deleted.
  const away = await onOtherBranches(state.project, head);
  const isHere = (...objects: (string | undefined)[]): boolean => !objects.some((id) => id && away.has(id));
  const owed = open && isHere(open.code, open.commit) ? open : undefined;
  const last =
    owed ?? (await findNewestOnBranch(state, { head, tree: code }, (verdict) => isHere(verdict.code, verdict.commit)));
  if (settles(last)) return undefined;
  await recordSessions(state);
  const ofSeat = <Made extends { seat: string; created: string }>(records: Made[]): Made[] =>
    oldestFirst(records.filter(({ seat }) => seat === state.seat || !state.project.worktree));
  const sessions = ofSeat(list(state, sessionKind)).filter(({ endCommit, snapshot }) => isHere(endCommit, snapshot));
  const passed = newestVerdictHere(
    state,
    (verdict) => isPassed(verdict) && !(owed && verdict.sequence > owed.sequence),
  );
  const first = async (): ReturnType<typeof firstStart> => {
    const commits = [await projectCommitOf(state, []), head].filter((id) => isHere(id));
    return firstStart(
      state,
      [sessions[0]?.startCommit, ...commits].map((commit) => ({ commit })),
    );
  };
  const since = last && !isPassed(last) ? { code: last.base } : last;
  const start = (await firstStart(state, [since])) ?? (await first());
  const base = start?.base ?? (await treeOf(state.project, undefined));
  if (base === code) return undefined;
  // A verdict names the tree that it compared with, and not that tree's commit.
  const baseCommit = start?.baseCommit ?? passed?.commit ?? (await first())?.baseCommit;

  const passedAt = passed?.created ?? "";
  const prompts = sessions
    .filter(({ updated }) => updated > passedAt)
    .slice(-REQUESTS_SHOWN)
    .flatMap((session) => promptsOf(state, session));
  const textsOf = (graded: boolean): string[] =>
    prompts.flatMap(({ text, isGraded }) => (isGraded === graded ? text : [])).slice(-REQUESTS_SHOWN);
  const [fresh, earlier] = [textsOf(false), textsOf(true)];
  // The same words may have been said again.
  const requests = fresh.length > 0 ? fresh : earlier.splice(-1);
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
  const background = earlier.length > 0 ? ` Earlier requests, which are settled: ${quoted(earlier)}` : "";
  const context = `All that changed since the last evaluation. No task describes it.${background}`;
  return { title: TITLE, context, criteria, frozen: 0, base, baseCommit };
}

/** Closes a verdict on changes that are no longer there, which briefings and `status` would go on reporting. */
export function takenBack(state: State, code: string, commit: string | undefined): VerdictDraft[] {
  const last = openChangesVerdict(state);
  if (last?.base !== code) return [];
  const about = { title: TITLE, code, base: code, commit, worktree: last.worktree, frozen: 0, evaluator: "none" };
  const notes = [`The changes that ${last.id} graded were taken back.`];
  return [{ ...about, result: "pass", criteria: [], findings: [], notes, files: [], costUsd: 0, seconds: 0 }];
}

const quoted = (texts: string[]): string => texts.map((text) => JSON.stringify(clip(text, 900))).join("; ");
