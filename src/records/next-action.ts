import { textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";
import { list } from "./read.ts";
import { refuseTwin } from "./seat.ts";
import type { State } from "./state.ts";
import { authorship, create, type Transaction } from "./transaction.ts";

export interface NextActionSummary {
  text: string;
  session?: string;
  created?: string;
}

/** Its id is its seat's name. */
export type NextAction = Entry<NextActionSummary>;

const TITLE = "Next action";

export const nextActionKind: Kind<NextActionSummary> = {
  name: "next action",
  folder: "next",
  prefix: "",
  listCommand: "status",
  summarize: (doc) => ({
    text: [doc.title.toLowerCase() === TITLE.toLowerCase() ? "" : doc.title, doc.body.trim()]
      .filter(Boolean)
      .join("\n\n"),
    session: textField(doc, "session"),
    created: textField(doc, "created"),
  }),
};

export const nextActionOf = (state: State, seat: string = state.seat): NextAction | undefined =>
  list(state, nextActionKind).find(({ id, text }) => id === seat && text);

export function putNextAction(tx: Transaction, text: string): NextAction {
  refuseTwin(list(tx, nextActionKind), tx.seat);
  return create(tx, nextActionKind, { fields: authorship(tx), title: TITLE, body: text }, tx.seat);
}
