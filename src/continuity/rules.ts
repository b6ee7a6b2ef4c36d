import { liveSessions } from "../records/live-session.ts";
import { find, list } from "../records/read.ts";
import { approvalKind, type Ruling } from "../records/review.ts";
import { listRules, type Rule, ruleKind, ruleSubject, withStatus } from "../records/rule.ts";
import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { authorship, create, remove, type Transaction } from "../records/transaction.ts";
import { refuseReadOnlyHistory, write } from "../records/write.ts";
import { requireText, UserError, usageError } from "../system/errors.ts";
import { withoutPrivate } from "../system/private-text.ts";
import { compareText, oneLine } from "../system/text.ts";
import { readJournal, storable } from "./journal.ts";
import { wasTyped } from "./prompt-origin.ts";

const MAX_RULE = 500;
const SESSIONS_SEARCHED = 20;

/** A list stays with the line that leads into it, which may be "Never:". */
const SENTENCE_END = /(?<=[.!?])\s+(?![\s\-*•]|\d+[.)])|(?<=[。！？])|(?<![:\s])\s*\n\s*\n/;

/** The whole sentences of a prompt that hold a quote. Half of one could reverse it: "[never] push to main". */
function sentencesAround(prompt: string, quote: string): string | undefined {
  const text = oneLine(prompt);
  const start = text.indexOf(quote);
  if (start < 0) return undefined;
  const spans: [number, number][] = [];
  for (const sentence of prompt.split(SENTENCE_END).map(oneLine)) {
    const from = text.indexOf(sentence, spans.at(-1)?.[1]);
    spans.push([from, from + sentence.length]);
  }
  const touched = spans.filter(([from, to]) => from < start + quote.length && to > start);
  return text.slice(touched[0]?.[0], touched.at(-1)?.[1]);
}

/** Only journals are evidence: they lie beside the history, while an agent can edit a session's record. */
function findQuote(state: State, quote: string, sessions: string[]): { text: string; session: string } | undefined {
  for (const session of new Set(sessions)) {
    for (const entry of readJournal(state, session).reverse()) {
      const text = entry.type === "prompt" && !entry.isAnswer && sentencesAround(entry.text, quote);
      if (text && text.length <= MAX_RULE && wasTyped(state, session, entry)) return { text, session };
    }
  }
  return undefined;
}

const recentSessions = (state: State): string[] =>
  [...liveSessions(state), ...list(state, sessionKind).toSorted((a, b) => compareText(b.updated, a.updated))]
    .slice(0, SESSIONS_SEARCHED)
    .map(({ id }) => id);

function seal(tx: Transaction, rule: { text: string }, ruling: Ruling): void {
  const title = `${ruling === "approved" ? "Pinned" : "Removed"}: ${rule.text}`;
  create(tx, approvalKind, { fields: { subject: ruleSubject(rule), ruling, topic: "rule" }, title });
}

/** Pins a standing order. From an agent it must quote the person; otherwise it waits in `review`. */
export function addRule(state: State, given: string): Promise<Rule> {
  const quote = oneLine(requireText(withoutPrivate(given), "A rule"));
  if (quote.length > MAX_RULE)
    throw usageError(`A rule has at most ${MAX_RULE} characters.`, "Split it, or save it with `agentstate note add`.");
  if (!state.byAgent) refuseReadOnlyHistory(state, "rule add");
  const heard = state.byAgent ? findQuote(state, storable(quote), recentSessions(state)) : undefined;
  const text = heard?.text ?? quote;
  return write(state, "rule add", (tx) => {
    const same = listRules(tx).find((rule) => rule.text === text);
    const fields = { ...authorship(tx), "heard-in": heard?.session };
    const rule = withStatus(tx, same ?? create(tx, ruleKind, { fields, title: text }));
    if (tx.byAgent && rule.status === "rejected")
      throw new UserError("person-only", "The person has turned that rule down.", "Only they can add it again.");
    if (rule.status !== "pinned" && (heard || !tx.byAgent)) seal(tx, rule, "approved");
    tx.subject = `Rule ${rule.id}: ${text}`;
    return withStatus(tx, rule);
  });
}

/** A sandbox cannot seal, so a quote that was pinned inside one is checked again and sealed at the next checkpoint. */
export function sealQuotedRules(tx: Transaction): void {
  for (const rule of listRules(tx)) {
    const session = rule.status === "waiting" && rule.heardIn?.match(/^[\w-]+$/)?.[0];
    if (session && findQuote(tx, rule.text, [session])?.text === rule.text) seal(tx, rule, "approved");
  }
}

export function removeRule(state: State, id: string): Promise<Rule> {
  if (state.byAgent)
    throw new UserError(
      "person-only",
      "Only the person can remove a rule.",
      "Ask them to run this in their own terminal.",
    );
  refuseReadOnlyHistory(state, "rule remove");
  return write(state, "rule remove", (tx) => {
    const rule = find(tx, ruleKind, id);
    remove(tx, ruleKind, rule);
    // Otherwise the old approval would pin the same text again, whoever wrote it.
    seal(tx, rule, "rejected");
    tx.subject = `Remove rule ${rule.id}: ${rule.text}`;
    return withStatus(tx, rule);
  });
}
