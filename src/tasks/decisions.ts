import { type Decision, decisionKind } from "../records/decision.ts";
import { heldTask } from "../records/overview.ts";
import { find, list } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { authorship, create } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { requireText } from "../system/errors.ts";
import { compareText } from "../system/text.ts";

export interface DecisionInput {
  title: string;
  why: string;
  rejected?: string[];
  supersedes?: string[];
  /** By default, the task that the seat is working on. */
  task?: string;
}

export const decide = (state: State, input: DecisionInput): Promise<Decision> =>
  write(state, "decide", (tx) => {
    const decision = create(tx, decisionKind, {
      fields: {
        task: (input.task ? find(tx, taskKind, input.task) : heldTask(tx))?.id,
        supersedes: input.supersedes?.map((id) => find(tx, decisionKind, id).id),
        ...authorship(tx),
      },
      title: requireText(input.title, "A decision's title"),
      sections: [
        { heading: "Why", text: requireText(input.why, "The reason") },
        { heading: "Rejected", items: input.rejected },
      ],
    });
    tx.subject = `Decide ${decision.id}: ${decision.title}`;
    return decision;
  });

/** The newest first. */
export function listDecisions(state: State): (Decision & { superseded: boolean })[] {
  const decisions = list(state, decisionKind);
  const superseded = new Set(decisions.flatMap(({ supersedes }) => supersedes));
  return decisions
    .map((decision) => ({ ...decision, superseded: superseded.has(decision.id) }))
    .sort((a, b) => compareText(b.created ?? "", a.created ?? ""));
}
