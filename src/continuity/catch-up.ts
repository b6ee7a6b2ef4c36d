// What only the client's transcript tells. It is read at a checkpoint, so that the tool hooks stay quick.
import type { Aside } from "../agents/events.ts";
import { allAdapters } from "../agents/registry.ts";
import type { LiveSession } from "../records/live-session.ts";
import type { State } from "../records/state.ts";
import { oneLine } from "../system/text.ts";
import { callsIn } from "./activity.ts";
import { abridge, addToJournal, type Fact, type JournalEntry, readJournal, storable } from "./journal.ts";
import { retractUntypedPrompts } from "./prompt-origin.ts";
import { LIMITS } from "./recorder.ts";

function promptOf({ text, question }: Aside & { type: "prompt" }): (Fact & { text: string }) | undefined {
  const said = abridge(storable(text), LIMITS.prompt);
  if (!said) return undefined;
  if (question === undefined) return { type: "prompt", text: said };
  const asked = abridge(oneLine(storable(question)), LIMITS.call);
  return { type: "prompt", text: `[Asked: ${asked}] ${said}`, isAnswer: true };
}

function journalAsides(state: State, session: LiveSession, asides: Aside[]): void {
  // A forked session's transcript begins with a copy of another's.
  const own = asides.filter(({ at }) => at >= session.started);
  if (own.length === 0) return;
  const journal = readJournal(state, session.id);
  const unsettled = new Set(callsIn(journal).flatMap(({ id, outcome }) => (outcome ? [] : id)));
  for (const aside of own) {
    if (aside.type === "prompt") {
      const fact = promptOf(aside);
      // Only the time is compared, so that text which was purged from the journal does not come back.
      const isKnown = ({ type, at }: JournalEntry): boolean => type === "prompt" && at === aside.at;
      if (fact && !journal.some(isKnown)) addToJournal(state, session.id, fact, aside.at);
    } else if (aside.type === "outcome" && unsettled.delete(aside.id)) {
      const { type, id, outcome, gist } = aside;
      addToJournal(state, session.id, { type, id, outcome, gist: gist && abridge(storable(gist), LIMITS.gist) });
    }
  }
}

export function catchUpWithTranscript(state: State, session: LiveSession): void {
  const { id, client, transcript, lastWords } = session;
  const adapter = allAdapters().find((candidate) => candidate.id === client);
  if (!transcript || !adapter) return;
  const asides = adapter.asides?.(transcript) ?? [];
  retractUntypedPrompts(state, id, asides);
  journalAsides(state, session, asides);
  if (lastWords !== undefined) return;
  // A turn that was cut off never gave its last words to a hook.
  for (const said of adapter.recentWords?.(transcript) ?? []) {
    const text = abridge(storable(said), LIMITS.words);
    if (text) addToJournal(state, id, { type: "words", text });
  }
}
