import { setFields } from "../markdown/edit.ts";
import { KINDS } from "../records/kinds.ts";
import { noteKind } from "../records/note.ts";
import { PROGRESS_FILE, storedProgress } from "../records/progress.ts";
import { quoteBlock } from "../records/quote.ts";
import { list, orReport, readStoredDoc, rulingsOf } from "../records/read.ts";
import { type ReviewItem, rulingOn } from "../records/review.ts";
import { screenDoc, type Withheld } from "../records/screen.ts";
import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { edit, remove } from "../records/transaction.ts";
import { timestamp } from "../system/time.ts";
import { ownText } from "./readable.ts";

/** What the guard holds, for `review`. A passage that stands in several records is one item. */
export function heldText(state: State): ReviewItem[] {
  const items = new Map<string, ReviewItem>();
  const add = (
    { subject, text, reason }: Withheld,
    path: string,
    effects: string,
    more?: Partial<ReviewItem>,
  ): void => {
    if (items.has(subject) || rulingOn(state, subject)) return;
    const shown = state.byAgent ? "Its text is shown only in the person's own terminal." : quoteBlock(text);
    items.set(subject, {
      subject,
      topic: "held passage",
      title: `${path} ${reason}`,
      detail: `${shown}\n${effects}`,
      ...more,
    });
  };
  const ofPassage = "Approve to let agents read it; reject to keep it from them for good.";

  for (const kind of KINDS) {
    for (const entry of list(state, kind).filter(({ held }) => held)) {
      const stored = readStoredDoc(state, entry.path);
      const own = kind === sessionKind ? ownText(state, kind, entry, stored) : undefined;
      for (const withheld of screenDoc(entry.path, stored, rulingsOf(state)).withheld) {
        if (own?.includes(withheld.text) === false) continue;
        if (kind !== noteKind) add(withheld, entry.path, ofPassage);
        else
          add(withheld, entry.path, "Approve to let agents read it; reject to remove it.", {
            topic: stored.fields.proposed ? "proposed note" : "held note",
            apply(tx, ruling) {
              if (ruling === "rejected") remove(tx, kind, entry);
              // A proposal is private until now, and `sync` sends only files that change.
              else if (stored.fields.proposed)
                edit(tx, kind, entry, (text) => setFields(text, { changed: timestamp() }));
            },
          });
      }
    }
  }
  for (const withheld of orReport(state, () => storedProgress(state).suspect) ?? [])
    add(withheld, PROGRESS_FILE, ofPassage);
  return [...items.values()];
}
