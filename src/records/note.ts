import { textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";

export interface NoteSummary {
  created?: string;
}

export type Note = Entry<NoteSummary>;

export const noteKind: Kind<NoteSummary> = {
  name: "note",
  folder: "notes",
  prefix: "n",
  listCommand: "note list",
  summarize: (doc) => ({ created: textField(doc, "created") }),
};
