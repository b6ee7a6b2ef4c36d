import { bodyText } from "../markdown/document.ts";
import { textField } from "../markdown/fields.ts";
import type { DraftSection } from "../markdown/render.ts";
import { isRunning, type LiveSession } from "../records/live-session.ts";
import { readStoredDoc, readText } from "../records/read.ts";
import { ACTIVITY_HEADINGS, type Activity, activityIn, type Session, sessionKind } from "../records/session.ts";
import { taskOfSession } from "../records/session-task.ts";
import { create, pathOf, type Transaction } from "../records/transaction.ts";
import { clip, oneLine } from "../system/text.ts";
import { activityOf, effortOf } from "./activity.ts";
import { startOf } from "./code-changes.ts";
import { readJournal, storable } from "./journal.ts";
import type { KeptSnapshot } from "./snapshots.ts";

const LISTS: (keyof Activity)[] = ["files", "commits", "calls", "leftOut"];

const sectionsOf = (activity: Activity, prefix = ""): DraftSection[] =>
  (Object.keys(ACTIVITY_HEADINGS) as (keyof Activity)[]).map((key) => ({
    heading: prefix + ACTIVITY_HEADINGS[key],
    [LISTS.includes(key) ? "items" : "verbatim"]: activity[key],
  }));

export const endingOf = (session: LiveSession): string | undefined =>
  isRunning(session) ? undefined : (session.ending ?? "died without warning");

/** Writes a session's record from its journal. Fields, notes and sections that someone added to the file stay. */
export function putSessionRecord(
  tx: Transaction,
  session: LiveSession,
  code: { snapshot?: KeptSnapshot; branch?: string },
): Session {
  const { snapshot, branch } = code;
  const journal = readJournal(tx, session.id);
  const path = pathOf(sessionKind, session.id);
  const old = readText(tx, path) === undefined ? undefined : readStoredDoc(tx, path);
  const leftOut = snapshot?.skipped.slice(0, 50).map(({ path, reason }) => storable(`${path}: ${reason}`)) ?? [];
  const activity: Activity = { ...activityOf(journal), leftOut };
  const sections = sectionsOf(activity);
  const fields = {
    ...old?.fields,
    seat: session.seat,
    client: session.client,
    task: taskOfSession(tx, session.seat, session.started) ?? old?.fields.task,
    did: effortOf(journal),
    created: session.started,
    updated: session.lastActive,
    ended: endingOf(session),
    tokens: session.context?.tokens,
    "start-commit": startOf(journal).commit,
    ...(snapshot && {
      branch,
      "end-commit": snapshot.head,
      snapshot: snapshot.changed.length > 0 ? snapshot.tree : undefined,
    }),
  };
  const title = clip(oneLine(activity.prompts[0] ?? `Session of ${session.seat}`), 80);
  const body = old && bodyText(old, ...Object.values(ACTIVITY_HEADINGS));
  // Resumed after its journal was pruned, or on another machine: the record is all that is left of the first part.
  if (old && textField(old, "created") !== session.started)
    sections.unshift(...sectionsOf({ ...activityIn(old), briefings: [] }, `Until ${textField(old, "updated")}: `));
  return create(tx, sessionKind, { fields, title, body, sections }, session.id);
}
