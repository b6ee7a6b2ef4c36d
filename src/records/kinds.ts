import { artifactKind } from "./artifact.ts";
import { commitKind } from "./commit-link.ts";
import { decisionKind } from "./decision.ts";
import { frozenKind } from "./frozen.ts";
import { handoffKind } from "./handoff.ts";
import type { Kind } from "./kind.ts";
import { messageKind } from "./message.ts";
import { nextActionKind } from "./next-action.ts";
import { noteKind } from "./note.ts";
import { approvalKind } from "./review.ts";
import { ruleKind } from "./rule.ts";
import { runKind } from "./run.ts";
import { seatKind } from "./seat.ts";
import { sessionKind } from "./session.ts";
import { taskKind } from "./task.ts";
import { verdictKind } from "./verdict.ts";

/** Every kind of record, in the order in which `diff` shows them. */
export const KINDS: Kind[] = [
  taskKind,
  verdictKind,
  decisionKind,
  nextActionKind,
  handoffKind,
  sessionKind,
  runKind,
  noteKind,
  ruleKind,
  messageKind,
  artifactKind,
  seatKind,
  approvalKind,
  commitKind,
  frozenKind,
];

export const kindAt = (path: string): Kind | undefined => {
  const folder = path.match(/^([^/]+)\/[^./][^/]*\.md$/)?.[1];
  return KINDS.find((kind) => kind.folder === folder);
};
