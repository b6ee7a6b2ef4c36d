import { currentBranch } from "../project/repository.ts";
import { uncommitted } from "../project/snapshot.ts";
import {
  CAPSULE_HEADINGS,
  type Capsule,
  capsuleIn,
  FACT_HEADINGS,
  type Handoff,
  handoffKind,
} from "../records/handoff.ts";
import { putNextAction } from "../records/next-action.ts";
import { heldTask } from "../records/overview.ts";
import { readDoc } from "../records/read.ts";
import { HELD } from "../records/screen.ts";
import type { State } from "../records/state.ts";
import { whatIsMissing } from "../records/substance.ts";
import { authorship, create } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { usageError } from "../system/errors.ts";
import { withoutPrivate } from "../system/private-text.ts";
import { clip, oneLine } from "../system/text.ts";
import { activityOf, isProjectFile } from "./activity.ts";
import { readCapsule } from "./capsule-text.ts";
import { fingerprints } from "./drift.ts";
import { readJournal } from "./journal.ts";
import { saveSnapshot } from "./snapshots.ts";

export interface HandoffInput extends Partial<Omit<Capsule, "notes">> {
  /** A capsule as markdown, with a heading for each part. The lists are added to it. */
  markdown?: string;
}

export interface SavedHandoff {
  handoff: Handoff;
  /** What it lacks. Only where this is empty may a door print `ackLine`. */
  missing: string[];
}

const MAX_CHARACTERS = 100_000;
const FILES_LISTED = 50;
const HELD_STEP = "a next step that its reader may see: one reads as an attempt to command it, and waits in `review`";

function capsuleFrom(input: HandoffInput): Capsule {
  if (JSON.stringify(input).length > MAX_CHARACTERS)
    throw usageError(
      `A handoff has at most ${MAX_CHARACTERS} characters.`,
      "Save the bulk with `agentstate note add`.",
    );
  const read = input.markdown ? readCapsule(withoutPrivate(input.markdown)) : undefined;
  const part = (key: keyof typeof CAPSULE_HEADINGS): string[] =>
    [...(read?.[key] ?? []), ...(input[key] ?? [])].map((text) => withoutPrivate(text).trim()).filter(Boolean);
  const capsule = {
    did: part("did"),
    open: part("open"),
    next: part("next").map((step) => step.replace(/^\d{1,2}[.)] +/, "")),
    deadEnds: part("deadEnds"),
    notes: read?.notes ?? "",
  };
  if (Object.values(capsule).some(({ length }) => length > 0)) return capsule;
  throw usageError(
    "The handoff is empty.",
    "Give --did TEXT and --next TEXT, or markdown with those headings on stdin.",
  );
}

/** Stores a capsule with the facts that the tool knows. If it can be acted on, its first step becomes the next action. */
export async function saveHandoff(state: State, input: HandoffInput): Promise<SavedHandoff> {
  const capsule = capsuleFrom(input);
  const { files, failures } = activityOf(state.session ? readJournal(state, state.session) : []);
  // In a sandbox no snapshot can be written, and the capsule matters more.
  const snapshot = await saveSnapshot(state).catch(() => undefined);
  const dirty = snapshot?.changed ?? (await uncommitted(state.project).catch(() => [])).map(({ path }) => path);
  const changed = [...new Set([...files.filter(isProjectFile), ...dirty])];
  const more = changed.length > FILES_LISTED ? [`and ${changed.length - FILES_LISTED} more`] : [];
  const branch = await currentBranch(state.project);
  const { did, open, next, deadEnds, notes } = capsule;
  const named = fingerprints(state, Object.values(capsule).flat().join("\n"), changed);

  return write(state, "handoff", (tx) => {
    const handoff = create(tx, handoffKind, {
      fields: {
        ...authorship(tx),
        task: heldTask(tx)?.id,
        commit: tx.projectHead,
        branch,
        snapshot: snapshot?.ref && snapshot.tree,
        files: named,
      },
      title: clip(oneLine(did[0] ?? next[0] ?? "Handoff"), 80),
      body: notes,
      sections: [
        { heading: CAPSULE_HEADINGS.did[0], items: did },
        { heading: CAPSULE_HEADINGS.open[0], items: open },
        { heading: CAPSULE_HEADINGS.next[0], items: next, numbered: true },
        { heading: CAPSULE_HEADINGS.deadEnds[0], items: deadEnds },
        { heading: FACT_HEADINGS.changed, items: [...changed.slice(0, FILES_LISTED).map(oneLine), ...more] },
        { heading: FACT_HEADINGS.failing, verbatim: failures.slice(-1) },
      ],
    });
    const asRead = capsuleIn(readDoc(tx, handoff.path));
    const missing = asRead.next.some((step) => step.includes(HELD)) ? [HELD_STEP] : whatIsMissing(asRead);
    if (missing.length === 0 && asRead.next[0]) putNextAction(tx, asRead.next[0]);
    tx.subject = `Hand off ${handoff.id}: ${handoff.title}`;
    return { handoff, missing };
  });
}
