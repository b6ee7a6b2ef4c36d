import { bodyText, type Doc, sectionItems } from "../markdown/document.ts";
import { textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";
import { DEFAULT_SEAT } from "./state.ts";
import { whatIsMissing } from "./substance.ts";

/** What an agent passes on. */
export interface Capsule {
  did: string[];
  open: string[];
  next: string[];
  deadEnds: string[];
  /** Whatever stands under no known heading. */
  notes: string;
}

export interface HandoffSummary {
  seat: string;
  session?: string;
  task?: string;
  /** Whether it says enough to resume from. It follows from the text, so a hand edit can mend a thin one. */
  actionable: boolean;
  /** The code that it describes: the project's HEAD, its branch, and the tree of the uncommitted work. */
  commit?: string;
  branch?: string;
  snapshot?: string;
  created: string;
}

export type Handoff = Entry<HandoffSummary>;

/** The first of each is the one that is written. */
export const CAPSULE_HEADINGS = {
  did: ["Did", "Done", "What was done", "What I did", "Completed", "Work done", "Accomplished", "Progress", "Summary"],
  open: ["Open", "What is open", "Open questions", "Open issues", "Open items", "In progress", "Blockers"],
  next: [
    "Next",
    "Next steps",
    "Next step",
    "Next action",
    "Next actions",
    "What is next",
    "What's next",
    "Remaining work",
    "To do",
    "Todo",
  ],
  deadEnds: ["Dead ends", "Dead end", "Tried", "Failed approaches", "What did not work", "What didn't work"],
} as const;

/** The sections that the tool adds. */
export const FACT_HEADINGS = { changed: "Changed files", failing: "Last failing command" } as const;

export const capsuleIn = (doc: Doc): Capsule => ({
  did: sectionItems(doc, ...CAPSULE_HEADINGS.did),
  open: sectionItems(doc, ...CAPSULE_HEADINGS.open),
  next: sectionItems(doc, ...CAPSULE_HEADINGS.next),
  deadEnds: sectionItems(doc, ...CAPSULE_HEADINGS.deadEnds),
  notes: bodyText(doc, ...Object.values(CAPSULE_HEADINGS).flat(), ...Object.values(FACT_HEADINGS)),
});

/** The line that tells whoever drives the client that the capsule is stored. */
export const ackLine = (id: string): string => `AGENTSTATE-ACK ${id}`;

export const handoffKind: Kind<HandoffSummary> = {
  name: "handoff",
  folder: "handoffs",
  prefix: "h",
  listCommand: "log",
  recency: ({ seat, actionable, created }) => ({ group: `${seat} ${actionable}`, time: created }),
  summarize: (doc) => ({
    seat: textField(doc, "seat") ?? DEFAULT_SEAT,
    session: textField(doc, "session"),
    task: textField(doc, "task"),
    actionable: whatIsMissing(capsuleIn(doc)).length === 0,
    commit: textField(doc, "commit"),
    branch: textField(doc, "branch"),
    snapshot: textField(doc, "snapshot"),
    created: textField(doc, "created") ?? "",
  }),
};
