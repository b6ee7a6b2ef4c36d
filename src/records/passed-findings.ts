// What the evaluator found in work that it passed. Nothing reopens for it, so briefings and `status` pass it on.
import { compareText } from "../system/text.ts";
import { list } from "./read.ts";
import type { State } from "./state.ts";
import type { TaskGraph } from "./task-graph.ts";
import { type Verdict, verdictKind, verdictsOf } from "./verdict.ts";

const MOST_VERDICTS = 3;
const SHOWN_FOR_MS = 7 * 86_400_000;

/** The latest passes that have findings and that no verdict has replaced, the newest first. */
export function listPassesWithFindings(state: State, graph: TaskGraph): Verdict[] {
  const stands = (verdict: Verdict): boolean => {
    if (!verdict.task)
      return verdict === verdictsOf(state, undefined).findLast(({ worktree }) => worktree === verdict.worktree);
    const task = graph.get(verdict.task);
    return task !== undefined && task.stored !== "dropped" && verdict === graph.newestVerdict(task);
  };
  return list(state, verdictKind)
    .filter((verdict) => verdict.passedWithFindings && stands(verdict))
    .sort((a, b) => compareText(b.created, a.created))
    .slice(0, MOST_VERDICTS);
}

/** Findings are passed on for a week. Those on changes with no task concern only the checkout that had the changes. */
export function isWorthTelling(state: State, { task, worktree, created }: Verdict): boolean {
  const isHere = task !== undefined || worktree === state.project.worktree;
  return isHere && Date.now() - Date.parse(created) < SHOWN_FOR_MS;
}
