import { gradedCriteria, newestFrozen } from "../records/frozen.ts";
import { find } from "../records/read.ts";
import { snapshotOf } from "../records/snapshot.ts";
import { contentOf } from "../records/staleness.ts";
import type { State } from "../records/state.ts";
import { criterionKey, type Task, taskKind } from "../records/task.ts";
import type { Transaction } from "../records/transaction.ts";
import { openChangesVerdict, type Verdict, type VerdictDraft, verdictsOf } from "../records/verdict.ts";
import { readVerdict } from "../records/verdict-report.ts";
import { refuseReadOnlyHistory, write } from "../records/write.ts";
import { requireText, UserError } from "../system/errors.ts";
import { cleanTyped } from "../system/redact.ts";
import { setStatus } from "../tasks/lifecycle.ts";
import { holdTrees, PERSON, putVerdicts, ungraded } from "./verdicts.ts";

export function refuseUnlessPerson(state: State): void {
  if (state.byAgent)
    throw new UserError(
      "person-only",
      "Only the person can rule on what waits in review.",
      "Ask them to run `agentstate review` in their own terminal.",
    );
  refuseReadOnlyHistory(state, "review");
}

export function putPersonsVerdict(
  tx: Transaction,
  about: VerdictDraft,
  result: "accepted" | "fail",
  why?: string,
): Verdict {
  const said = why ? [cleanTyped(why)] : [];
  const [findings, notes] = result === "fail" ? [said, []] : [[], said];
  const draft = {
    ...about,
    result,
    findings,
    notes,
    evaluator: PERSON,
    model: undefined,
    question: undefined,
    costUsd: 0,
    seconds: 0,
  };
  return putVerdicts(tx, [draft], { reopensOnce: true })[0] as Verdict;
}

/** The person's own verdict on a task as the code stands, whatever the evaluator said or could not say. */
export async function overrule(state: State, id: string, result: "accepted" | "fail", why?: string): Promise<Verdict> {
  refuseUnlessPerson(state);
  if (result === "fail") requireText(why, "The reason");
  const { tree, head } = await snapshotOf(state);
  // Marking it done is a commit of its own, since that is what freezes the criteria that the verdict covers.
  await write(state, "review", (tx) => {
    const task = find(tx, taskKind, id);
    tx.subject = `Mark ${task.id} done: ${task.title}`;
    if (task.stored === "done") return;
    if (result === "fail")
      throw new UserError("not-done", `${task.id} is ${task.stored}.`, "Only finished work can be sent back.");
    setStatus(tx, task, "done");
  });
  return write(state, "review", async (tx) => {
    const task = find(tx, taskKind, id);
    tx.subject = `${result === "fail" ? "Send back" : "Accept"} ${task.id}: ${task.title}`;
    const draft = { ...lastKnown(tx, task), code: tree, commit: head, worktree: tx.project.worktree };
    await holdTrees(tx, [draft]);
    return putPersonsVerdict(tx, draft, result, why);
  });
}

/** Signs off the changes that the last evaluation graded with no task, so that the next one starts from them. */
export function acceptChanges(state: State, why?: string): Promise<Verdict> {
  refuseUnlessPerson(state);
  return write(state, "review", (tx) => {
    const last = openChangesVerdict(tx);
    if (!last)
      throw new UserError(
        "nothing-open",
        "No evaluation of changes is open.",
        "Name a task, or run `agentstate evaluate` first.",
      );
    tx.subject = `Accept the changes that ${last.id} graded`;
    return putPersonsVerdict(tx, readVerdict(tx, last), "accepted", why);
  });
}

function lastKnown(state: State, task: Task): VerdictDraft {
  const newest = verdictsOf(state, task.id).at(-1);
  const last = newest && readVerdict(state, newest);
  const graded = last?.criteria.filter(({ key }) => key !== "person") ?? [];
  const others = gradedCriteria(state, task)
    .map((criterion) => ungraded(criterion, criterionKey(criterion), "A person ruled on it."))
    .filter(({ key }) => !graded.some((grade) => grade.key === key));
  const files = last?.files ?? [];
  return {
    ...{ task: task.id, title: task.title, result: "ungraded", findings: [], notes: [], costUsd: 0, seconds: 0 },
    frozen: newestFrozen(state, task.id)?.sequence ?? 0,
    base: last?.base,
    criteria: [...graded, ...others],
    files,
    content: contentOf(state.project.root, files),
  };
}
