import { heldText } from "../memory/held.ts";
import { changedProviders } from "../records/providers.ts";
import { matchId } from "../records/read.ts";
import { approvalKind, type ReviewItem, type ReviewSource, type Ruling } from "../records/review.ts";
import { waitingRules } from "../records/rule.ts";
import type { State } from "../records/state.ts";
import { create } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { UserError } from "../system/errors.ts";
import { checksum } from "../system/ids.ts";
import { conflictsToReview } from "../team/merge/conflicts.ts";
import { waitingPasswords } from "../team/passwords/waiting.ts";
import { refuseUnlessPerson } from "./overrule.ts";
import { changedCriteria, changedRules, droppedTasks, foreignCommands, openVerdicts } from "./review-sources.ts";

const SOURCES: ReviewSource[] = [
  conflictsToReview,
  openVerdicts,
  changedCriteria,
  changedRules,
  droppedTasks,
  foreignCommands,
  changedProviders,
  waitingRules,
  heldText,
  waitingPasswords,
];

export type Waiting = ReviewItem & { id: string };

export async function reviewQueue(state: State): Promise<Waiting[]> {
  const items: ReviewItem[] = [];
  for (const source of SOURCES) items.push(...(await source(state)));
  return items.map((item) => ({ id: `r-${checksum(item.subject).slice(-8)}`, ...item }));
}

/** Records the person's ruling on items of the queue, and carries it out. */
export function rule(state: State, ids: string[], ruling: Ruling): Promise<Waiting[]> {
  refuseUnlessPerson(state);
  return write(state, "review", async (tx) => {
    const queue = await reviewQueue(tx);
    const items = new Set(
      ids.map((id) => {
        const [item, other] = matchId(queue, id);
        if (!item || other)
          throw new UserError(
            "unknown-item",
            `"${id}" does not name one item in review.`,
            "Run `agentstate review` to see the ids.",
          );
        return item;
      }),
    );
    for (const item of items) {
      const title = `${ruling === "approved" ? "Approved" : "Rejected"}: ${item.title}`;
      create(tx, approvalKind, { fields: { subject: item.subject, ruling, topic: item.topic }, title });
      await item.apply?.(tx, ruling);
      tx.subject = title;
    }
    return [...items];
  });
}
