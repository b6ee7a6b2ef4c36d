import { type Doc, sectionItems } from "../markdown/document.ts";
import { choiceField, numberField, textField } from "../markdown/fields.ts";
import type { Entry, Kind } from "./kind.ts";
import { DEFAULT_SEAT } from "./state.ts";

/** The most that a session did: nothing, only talk and look, run things, or change the project. */
const EFFORTS = ["nothing", "talk", "calls", "changes"] as const;
export type Effort = (typeof EFFORTS)[number];

export interface SessionSummary {
  seat: string;
  client?: string;
  task?: string;
  did: Effort;
  /** When it started. */
  created: string;
  /** When it was last active. */
  updated: string;
  /** How it ended. Unset while it runs. */
  ended?: string;
  branch?: string;
  startCommit?: string;
  endCommit?: string;
  /** The tree of the uncommitted work at its last checkpoint, in the project's repository. Unset where there was none. */
  snapshot?: string;
  tokens?: number;
}

export type Session = Entry<SessionSummary>;

/** What a session was seen to do. Each list has the oldest first. */
export interface Activity {
  /** The person's own words. */
  prompts: string[];
  files: string[];
  /** A hash and a subject each. */
  commits: string[];
  /** Commands and MCP calls, each after its outcome. */
  calls: string[];
  /** Calls whose last run failed: the call on the first line, then the gist. */
  failures: string[];
  /** Calls that began and never reported back. */
  unknown: string[];
  lastWords: string[];
  /** Uncommitted files that the snapshot does not hold, and why. */
  leftOut: string[];
  /** Exactly what it was told: at its start, then after its latest compactions. */
  briefings: string[];
}

export const ACTIVITY_HEADINGS: Record<keyof Activity, string> = {
  prompts: "Prompts",
  files: "Files",
  commits: "Commits",
  calls: "Calls",
  failures: "Failing",
  unknown: "Outcome unknown",
  lastWords: "Last words",
  leftOut: "Left out of the snapshot",
  briefings: "Briefing",
};

export const activityIn = (doc: Doc): Activity =>
  Object.fromEntries(
    Object.entries(ACTIVITY_HEADINGS).map(([key, heading]) => [key, sectionItems(doc, heading)]),
  ) as Record<keyof Activity, string[]>;

export const sessionKind: Kind<SessionSummary> = {
  name: "session",
  folder: "sessions",
  prefix: "s",
  listCommand: "log",
  recency: ({ seat, did, updated }) => ({ group: `${seat} ${did}`, time: updated }),
  summarize: (doc) => ({
    seat: textField(doc, "seat") ?? DEFAULT_SEAT,
    client: textField(doc, "client"),
    task: textField(doc, "task"),
    did: choiceField(doc, "did", EFFORTS) ?? "talk",
    created: textField(doc, "created") ?? "",
    updated: textField(doc, "updated") ?? textField(doc, "created") ?? "",
    ended: textField(doc, "ended"),
    branch: textField(doc, "branch"),
    startCommit: textField(doc, "start-commit"),
    endCommit: textField(doc, "end-commit"),
    snapshot: textField(doc, "snapshot"),
    tokens: numberField(doc, "tokens"),
  }),
};
