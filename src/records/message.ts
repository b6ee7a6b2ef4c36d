import { textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";

export interface MessageSummary {
  to: string;
  /** The sending seat; unset where the person sent it. */
  from?: string;
  created: string;
  delivered?: string;
}

export type Message = Entry<MessageSummary>;

export const messageKind: Kind<MessageSummary> = {
  name: "message",
  folder: "messages",
  prefix: "g",
  listCommand: "messages --all",
  summarize: (doc) => ({
    to: textField(doc, "to") ?? "",
    from: textField(doc, "by") === "person" ? undefined : textField(doc, "seat"),
    created: textField(doc, "created") ?? "",
    delivered: textField(doc, "delivered"),
  }),
};
