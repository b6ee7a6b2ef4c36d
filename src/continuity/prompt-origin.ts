// A client's prompt hook also fires for prompts that no person typed. Those must not become the session's request, nor
// the evidence for a rule.
import type { Aside } from "../agents/events.ts";
import { allAdapters } from "../agents/registry.ts";
import { storedSession } from "../records/live-session.ts";
import type { State } from "../records/state.ts";
import { abridge, addToJournal, type JournalEntry, readJournal, storable } from "./journal.ts";
import { LIMITS } from "./recorder.ts";

/** How far the time of a prompt's hook can lie before and after that of its row in the transcript. */
const HOOK_WINDOW_MS = { before: 2000, after: 60_000 };

function isSamePrompt(entry: JournalEntry, aside: Aside): boolean {
  if (entry.type !== "prompt" || aside.type !== "untyped-prompt") return false;
  const delay = Date.parse(entry.at) - Date.parse(aside.at);
  if (!(delay >= -HOOK_WINDOW_MS.before && delay <= HOOK_WINDOW_MS.after)) return false;
  return entry.text === abridge(storable(aside.text), LIMITS.prompt);
}

/** Takes back the journal's prompts that the transcript shows to be untyped. It has no such row yet when the hook runs. */
export function retractUntypedPrompts(state: State, session: string, asides: Aside[]): void {
  if (!asides.some(({ type }) => type === "untyped-prompt")) return;
  for (const entry of readJournal(state, session)) {
    if (asides.some((aside) => isSamePrompt(entry, aside)))
      addToJournal(state, session, { type: "retraction", promptAt: entry.at });
  }
}

/** Asks the transcript about one prompt, for a turn that has not reached its checkpoint yet. */
export function wasTyped(state: State, session: string, entry: JournalEntry): boolean {
  const { client, transcript } = storedSession(state, session) ?? {};
  const adapter = allAdapters().find(({ id }) => id === client);
  const asides = (transcript && adapter?.asides?.(transcript)) || [];
  return !asides.some((aside) => isSamePrompt(entry, aside));
}
