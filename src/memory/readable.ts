import { join } from "node:path";
import { bodyText, type Doc } from "../markdown/document.ts";
import { type Artifact, artifactKind, asText } from "../records/artifact.ts";
import { decisionKind } from "../records/decision.ts";
import { handoffKind } from "../records/handoff.ts";
import type { Entry, Kind } from "../records/kind.ts";
import { noteKind } from "../records/note.ts";
import { screened } from "../records/read.ts";
import { ACTIVITY_HEADINGS, sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { verdictKind } from "../records/verdict.ts";
import { readPlainFile } from "../system/files.ts";
import { hideUncommittable } from "../system/redact.ts";

export const SEARCHED_KINDS: Kind[] = [
  noteKind,
  decisionKind,
  taskKind,
  handoffKind,
  sessionKind,
  verdictKind,
  artifactKind,
];

function attachedText(state: State, { attachment }: Artifact): string | undefined {
  const bytes = attachment && readPlainFile(join(state.folder, attachment));
  const text = bytes && asText(bytes);
  return text ? screened(state, hideUncommittable(text)) : undefined;
}

/** What a record itself says: an artifact's attachment, and a session's record less its briefing, which repeats others. */
export function ownText(state: State, kind: Kind, entry: Entry, doc: Doc): string {
  if (kind === sessionKind) return bodyText(doc, ACTIVITY_HEADINGS.briefings);
  return (kind === artifactKind && attachedText(state, entry)) || doc.body.trim();
}
