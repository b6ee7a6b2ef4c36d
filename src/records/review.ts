import { choiceField, textField } from "../markdown/fields.ts";
import { compareText } from "../system/text.ts";
import type { Kind } from "./kind.ts";
import { list } from "./read.ts";
import type { State } from "./state.ts";
import type { Transaction } from "./transaction.ts";

export type Ruling = "approved" | "rejected";

/** Something that waits for the person. Items are derived from the records, so the queue itself is never stored. */
export interface ReviewItem {
  /** Names exactly what is ruled on, a fingerprint of its content included, so that changed content waits again. */
  subject: string;
  /** A word or two: "criterion", "held note", "conflict". */
  topic: string;
  title: string;
  /** What the person needs in order to decide, and what each ruling does. */
  detail: string;
  /** Whatever must happen besides recording the ruling. */
  apply?(tx: Transaction, ruling: Ruling): void | Promise<void>;
}

/** Gives what waits, leaving out what has been ruled on. */
export type ReviewSource = (state: State) => ReviewItem[] | Promise<ReviewItem[]>;

export const approvalKind: Kind<{ subject: string; ruling: Ruling; created: string }> = {
  name: "approval",
  folder: "approvals",
  prefix: "a",
  listCommand: "log",
  summarize: (doc) => ({
    subject: textField(doc, "subject") ?? "",
    ruling: choiceField(doc, "ruling", ["approved", "rejected"]) ?? "rejected",
    created: textField(doc, "created") ?? "",
  }),
};

const rulingsByList = new WeakMap<object, Map<string, Ruling>>();

/** The person's newest ruling on a subject. */
export function rulingOn(state: State, subject: string): Ruling | undefined {
  const approvals = list(state, approvalKind);
  let rulings = rulingsByList.get(approvals);
  if (!rulings) {
    const oldestFirst = approvals.toSorted((a, b) => compareText(a.created, b.created));
    rulings = new Map(oldestFirst.map((approval) => [approval.subject, approval.ruling]));
    rulingsByList.set(approvals, rulings);
  }
  return rulings.get(subject);
}
