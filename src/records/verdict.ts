import { choiceField, listField, textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";

export interface VerdictSummary {
  task?: string;
  result: "pass" | "fail" | "ungraded" | "accepted";
  /** The keys of the criteria that it covers. */
  criteria: string[];
  created: string;
}

export type Verdict = Entry<VerdictSummary>;

export const verdictKind: Kind<VerdictSummary> = {
  name: "verdict",
  folder: "evaluations",
  prefix: "e",
  listCommand: "log",
  summarize: (doc) => ({
    task: textField(doc, "task"),
    result: choiceField(doc, "result", ["pass", "fail", "ungraded", "accepted"]) ?? "ungraded",
    criteria: listField(doc, "criteria"),
    created: textField(doc, "created") ?? "",
  }),
};
