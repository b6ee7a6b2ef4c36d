import { keepRefs } from "../project/kept-refs.ts";
import { heldAs } from "../records/freeze.ts";
import { newestFrozen } from "../records/frozen.ts";
import { list } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { create, type Transaction } from "../records/transaction.ts";
import { type Verdict, type VerdictDraft, verdictKind } from "../records/verdict.ts";
import { verdictDocument } from "../records/verdict-report.ts";
import { setStatus } from "../tasks/lifecycle.ts";
import type { Grade } from "./evaluation.ts";
import { redactVerdict } from "./redact-verdict.ts";

/** The `evaluator` of a verdict that a person gave in `review`. */
export const PERSON = "a person";

export const ungraded = ({ kind, text }: Pick<Grade, "kind" | "text">, key: string, reason = ""): Grade => ({
  key,
  kind,
  text,
  result: "ungraded",
  reason,
  evidence: [],
});

export function resultOf(grades: Grade[]): "pass" | "fail" | "ungraded" {
  if (grades.some(({ result }) => result === "fail")) return "fail";
  return grades.every(({ result }) => result === "pass") ? "pass" : "ungraded";
}

/** Adds verdicts. A failure reopens its task, unless the task moved on meanwhile or must not be done twice. */
export function putVerdicts(tx: Transaction, drafts: VerdictDraft[], { reopensOnce = false } = {}): Verdict[] {
  const newest = list(tx, verdictKind).reduce((most, { sequence }) => Math.max(most, sequence), 0);
  const failed = new Set(drafts.flatMap(({ task, result }) => (result === "fail" && task) || []));
  const tasks = failed.size > 0 ? list(tx, taskKind).filter(({ id }) => failed.has(id)) : [];
  return drafts.map((draft, index) => {
    const task = tasks.find(({ id }) => id === draft.task);
    const isAsGraded = task?.stored === "done" && (newestFrozen(tx, task.id)?.sequence ?? 0) === draft.frozen;
    if (isAsGraded && draft.result === "fail" && (reopensOnce || !task.once))
      setStatus(tx, task, "todo", task.once ? { seat: undefined } : {});
    // A person's verdict holds their own words, and copies from a verdict that is already stored.
    const stored = draft.evaluator === PERSON ? draft : redactVerdict(draft);
    return create(tx, verdictKind, verdictDocument(stored, newest + index + 1));
  });
}

/** Keeps git from collecting the trees that later evaluations compare with. */
export async function holdTrees({ project }: State, drafts: VerdictDraft[]): Promise<void> {
  const refs = drafts.flatMap(({ task, code, base }) => {
    const id = task ?? `changes-${project.worktree ?? ""}`;
    const held = { graded: code, start: task ? undefined : base };
    return (["graded", "start"] as const).flatMap((role) => (held[role] ? [[heldAs(role, id), held[role]]] : []));
  });
  await keepRefs(project, Object.fromEntries(refs));
}
