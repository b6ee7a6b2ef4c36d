import { sectionText } from "../markdown/document.ts";
import { listField, textField } from "../markdown/fields.ts";
import { clip, oneLine } from "../system/text.ts";
import type { Entry, Kind } from "./kind.ts";

export interface DecisionSummary {
  /** The start of the reason. */
  why: string;
  supersedes: string[];
  task?: string;
  session?: string;
  created?: string;
}

export type Decision = Entry<DecisionSummary>;

export const decisionKind: Kind<DecisionSummary> = {
  name: "decision",
  folder: "decisions",
  prefix: "d",
  listCommand: "decisions",
  summarize: (doc) => ({
    why: clip(oneLine(sectionText(doc, "Why") || doc.body), 200),
    supersedes: listField(doc, "supersedes"),
    task: textField(doc, "task"),
    session: textField(doc, "session"),
    created: textField(doc, "created"),
  }),
};
