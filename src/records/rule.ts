// Any agent can write a file in rules/, so a rule binds only where a sealed approval names its exact text.
import { textField } from "../markdown/fields.ts";
import { compareText, oneLine } from "../system/text.ts";
import type { Entry, Kind } from "./kind.ts";
import { list } from "./read.ts";
import { type ReviewItem, rulingOn } from "./review.ts";
import type { State } from "./state.ts";

export interface RuleSummary {
  text: string;
  /** The session in which the person typed it. */
  heardIn?: string;
  created: string;
}

export type Rule = Entry<RuleSummary> & { status: "pinned" | "waiting" | "rejected" };

export const ruleKind: Kind<RuleSummary> = {
  name: "rule",
  folder: "rules",
  prefix: "o",
  listCommand: "rule list",
  summarize: (doc) => ({
    text: oneLine(`${doc.title} ${doc.body}`),
    heardIn: textField(doc, "heard-in"),
    created: textField(doc, "created") ?? "",
  }),
};

/** The text itself, where a digest would make every briefing load node:crypto. */
export const ruleSubject = ({ text }: { text: string }): string => `rule:${text}`;

const STATUS = { approved: "pinned", rejected: "rejected", none: "waiting" } as const;

export const withStatus = (state: State, rule: Entry<RuleSummary>): Rule => ({
  ...rule,
  status: STATUS[rulingOn(state, ruleSubject(rule)) ?? "none"],
});

/** The newest first. */
export const listRules = (state: State): Rule[] =>
  list(state, ruleKind)
    .filter(({ text }) => text)
    .map((rule) => withStatus(state, rule))
    .sort((a, b) => compareText(b.created, a.created));

export const waitingRules = (state: State): ReviewItem[] =>
  listRules(state)
    .filter(({ status }) => status === "waiting")
    .map((rule) => ({
      subject: ruleSubject(rule),
      topic: "rule",
      title: rule.text,
      detail: `Nothing shows that you wrote ${rule.path}. Approve it, and it heads every briefing as your order.`,
    }));
