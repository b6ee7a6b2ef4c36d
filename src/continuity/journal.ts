// A session's journal: one JSON line for each thing that happened. Hooks append to it as they run, with no lock.

import { appendFileSync } from "node:fs";
import { sessionFile } from "../records/live-session.ts";
import type { Location } from "../store/location.ts";
import { readIfPresent } from "../system/files.ts";
import { withoutPrivate } from "../system/private-text.ts";
import { redact } from "../system/redact.ts";
import { compareText, jsonLines, mapStrings, printable } from "../system/text.ts";
import { timestamp } from "../system/time.ts";

export type Outcome = "ok" | "failed" | "refused";

export type Fact =
  | { type: "start"; commit?: string; branch?: string }
  | { type: "briefing" | "words"; text: string }
  /** An answer to the agent's question may be in words that the agent offered. */
  | { type: "prompt"; text: string; isAnswer?: boolean }
  /** Takes back the prompt that was journalled at this time, which turned out not to be the person's. */
  | { type: "retraction"; promptAt: string }
  /** Without an outcome, the call has only begun. `looks` marks a command that only looks around. */
  | { type: "call"; id: string; text: string; looks?: boolean; outcome?: Outcome; gist?: string }
  /** How a call turned out, where that was learned later. */
  | { type: "outcome"; id: string; outcome: Outcome; gist?: string }
  | { type: "changes"; files: string[]; commits?: string[] };

export type JournalEntry = Fact & { at: string };

const journalFile = (location: Location, session: string): string => sessionFile(location, session, "journal.jsonl");

/**
 * Everything in a journal was captured, so it is redacted here whatever the caller did. The line break comes first, so
 * that a line torn by a crash does not take the next one with it.
 */
export const addToJournal = (location: Location, session: string, fact: Fact, at: string = timestamp()): void =>
  appendFileSync(journalFile(location, session), `\n${JSON.stringify({ at, ...mapStrings(fact, redact) })}`, {
    mode: 0o600,
  });

/** In the order in which things happened, though some are learned late. */
export function readJournal(location: Location, session: string): JournalEntry[] {
  const entries = jsonLines<JournalEntry>(readIfPresent(journalFile(location, session)) ?? "");
  const retracted = new Set(entries.flatMap((entry) => (entry.type === "retraction" ? entry.promptAt : [])));
  return entries
    .filter(({ type, at }) => type !== "retraction" && !(type === "prompt" && retracted.has(at)))
    .sort((a, b) => compareText(a.at, b.at));
}

/** Text that is fit to be stored. Shorten it afterwards: a secret that was cut in two is no longer recognised. */
export const storable = (text: string): string => redact(withoutPrivate(printable(text))).trim();

/** Keeps both ends of a long text, since a request often follows a pasted log. */
export function abridge(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.max(0, (limit >> 1) - 3);
  const head = text
    .slice(0, half)
    .replace(/[\ud800-\udbff]$/, "")
    .trimEnd();
  return `${head} […] ${text.slice(text.length - half).replace(/^[\udc00-\udfff]/, "")}`;
}
