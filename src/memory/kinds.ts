import { artifactKind } from "../records/artifact.ts";
import { decisionKind } from "../records/decision.ts";
import { handoffKind } from "../records/handoff.ts";
import type { Kind } from "../records/kind.ts";
import { noteKind } from "../records/note.ts";
import { sessionKind } from "../records/session.ts";
import { taskKind } from "../records/task.ts";
import { verdictKind } from "../records/verdict.ts";

export const SEARCHED_KINDS: Kind[] = [
  noteKind,
  decisionKind,
  taskKind,
  handoffKind,
  sessionKind,
  verdictKind,
  artifactKind,
];
