// Has a fresh session distil recent records into notes. All that it proposes waits in `review`.

import { join } from "node:path";
import * as v from "valibot";
import { listOf, objectOf, TEXT } from "../agents/answer-schema.ts";
import { runHeadless, type SessionResult } from "../agents/headless.ts";
import { adapterNamed } from "../agents/registry.ts";
import { decisionKind } from "../records/decision.ts";
import { handoffKind } from "../records/handoff.ts";
import type { Entry, Kind } from "../records/kind.ts";
import { noteKind, startOf } from "../records/note.ts";
import { readPrompt } from "../records/prompts.ts";
import { approvedProvider, usualClient } from "../records/providers.ts";
import { quoteBlock } from "../records/quote.ts";
import { list, readDoc } from "../records/read.ts";
import { sessionKind } from "../records/session.ts";
import { reflectAfterRun } from "../records/settings/memory.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import { reopen, type State } from "../records/state.ts";
import type { Transaction } from "../records/transaction.ts";
import { verdictKind } from "../records/verdict.ts";
import { write } from "../records/write.ts";
import { errorMessage, UserError } from "../system/errors.ts";
import { readCache, writeCache } from "../system/files.ts";
import { redactDeep } from "../system/redact.ts";
import { clip, oneLine, plural } from "../system/text.ts";
import { age, timestamp } from "../system/time.ts";
import { putNote } from "./edit-notes.ts";
import { checkDate } from "./notes.ts";
import { insideProject } from "./project-files.ts";
import { ownText } from "./readable.ts";
import { currentNotes } from "./relevant.ts";

export interface ReflectOptions {
  agent?: string;
  model?: string;
  maxUsd?: number;
  /** By default, since the last reflection on this machine. */
  since?: string;
  signal?: AbortSignal;
  /** Told what the session cost, even where the reflection then fails. */
  onSpent?(usd: number): void;
}

interface Reflection {
  /** How many records the session was given. */
  read: number;
  proposed: { id: string; sources: string[]; supersedes: string[] }[];
  /** Proposals that cited nothing that the session was given. */
  dropped: number;
  costUsd: number;
}

const LIMITS = { records: 80_000, notes: 40_000, each: 4000, proposals: 20, usd: 1, minutes: 15 };

const ids = (): v.GenericSchema<unknown, string[]> => v.optional(v.array(v.string()), []);
const answerSchema = () =>
  v.object({
    notes: v.array(v.object({ title: v.string(), body: v.string(), sources: ids(), supersedes: ids(), files: ids() })),
    retire: v.optional(v.array(v.object({ id: v.string(), reason: v.string(), sources: ids() })), []),
  });
type Answer = v.InferOutput<ReturnType<typeof answerSchema>>;

const ANSWER_SCHEMA = objectOf({
  notes: listOf(
    objectOf({ title: TEXT, body: TEXT, sources: listOf(TEXT), supersedes: listOf(TEXT), files: listOf(TEXT) }),
  ),
  retire: listOf(objectOf({ id: TEXT, reason: TEXT, sources: listOf(TEXT) })),
});

type Source = { kind: Kind; entry: Entry<{ created?: string; updated?: string }> };

const lastActive = ({ entry }: Source): number => Date.parse(entry.updated ?? entry.created ?? "") || 0;

/** The first sources that fit in `room`, quoted, by id. */
function quoted(state: State, sources: Source[], room: number): Map<string, string> {
  const texts = new Map<string, string>();
  let left = room;
  for (const { kind, entry } of sources) {
    const text = `# ${entry.title}\n${ownText(state, kind, entry, readDoc(state, entry.path))}`;
    const block = `${kind.name} ${entry.id}, ${age(entry.created)}:\n${quoteBlock(text, LIMITS.each)}`;
    left -= block.length;
    if (left < 0) break;
    texts.set(entry.id, block);
  }
  return texts;
}

function readAnswer({ outcome, text, answer, costUsd }: SessionResult): Answer {
  const parsed = v.safeParse(answerSchema(), answer);
  if (outcome === "finished" && parsed.success) return parsed.output;
  const cause =
    outcome === "finished" ? "its answer was not in the form asked for" : `${outcome}: ${clip(oneLine(text), 300)}`;
  throw new UserError(
    "reflect-failed",
    `The reflection failed (${cause}). It cost $${costUsd.toFixed(2)}.`,
    "Nothing was saved. Try again.",
  );
}

function propose(tx: Transaction, answer: Answer, shown: Set<string>): Reflection["proposed"] {
  const notes = new Set(list(tx, noteKind).map(({ id }) => id));
  const isOldNote = (id: string): boolean => shown.has(id) && notes.has(id);
  // A retirement is a note that supersedes the old one and has itself expired, so it keeps the reason and shows nowhere.
  const retirements = answer.retire
    .filter(({ id }) => isOldNote(id))
    .map(({ id, reason, sources }) => ({
      title: `Retire ${id}`,
      body: reason,
      sources,
      supersedes: [id],
      files: [],
      until: timestamp(),
    }));
  return [...answer.notes, ...retirements].slice(0, LIMITS.proposals).flatMap((proposal) => {
    const sources = [...new Set(proposal.sources)].filter((id) => shown.has(id));
    if (sources.length === 0 || !proposal.title.trim()) return [];
    const supersedes = proposal.supersedes.filter(isOldNote);
    const files = proposal.files.map((file) => join(tx.project.root, file)).filter((file) => insideProject(tx, file));
    const { id } = putNote(
      tx,
      { ...redactDeep(proposal), supersedes, files },
      { by: "reflect", proposed: true, sources },
    );
    return { id, sources, supersedes };
  });
}

export async function reflect(state: State, options: ReflectOptions = {}): Promise<Reflection> {
  const marker = join(state.local, "reflected.json");
  const [since, started] = [checkDate(options.since), Date.now()];
  const from = since ? startOf(since) : (readCache<number>(marker) ?? 0);
  const recent = [sessionKind, handoffKind, decisionKind, verdictKind]
    .flatMap((kind: Kind) => list(state, kind).map((entry): Source => ({ kind, entry })))
    .filter((source) => lastActive(source) >= from)
    .sort((a, b) => lastActive(b) - lastActive(a));
  const records = quoted(state, recent, LIMITS.records);
  if (records.size === 0) return { read: 0, proposed: [], dropped: 0, costUsd: 0 };
  // What it proposes is shared, so it is not shown a seat's own notes.
  const shared = currentNotes(state).filter(({ personal }) => !personal);
  const notes = quoted(
    state,
    shared.map((entry) => ({ kind: noteKind, entry })),
    LIMITS.notes,
  );

  const adapter = options.agent ? adapterNamed(options.agent) : usualClient(state);
  if (!adapter)
    throw new UserError(
      "no-client",
      "No client that this project uses is on PATH.",
      "Install one, or name another with --agent.",
    );
  const result = await runHeadless(adapter, {
    role: "reader",
    provider: approvedProvider(state, adapter),
    cwd: state.project.root,
    instructions: readPrompt(state, "reflect"),
    prompt: ["## Current notes", ...notes.values(), "## Recent records, the newest first", ...records.values()].join(
      "\n\n",
    ),
    schema: ANSWER_SCHEMA,
    model: options.model,
    maxUsd: options.maxUsd ?? LIMITS.usd,
    timeoutMs: LIMITS.minutes * 60_000,
    signal: options.signal,
  });
  options.onSpent?.(result.costUsd);
  const answer = readAnswer(result);
  const proposed = await write(state, "reflect", (tx) => {
    const saved = propose(tx, answer, new Set([...records.keys(), ...notes.keys()]));
    tx.subject = `Propose ${plural(saved.length, "note")}`;
    tx.trailers.push(["Cost-Usd", result.costUsd.toFixed(4)]);
    return saved;
  });
  writeCache(marker, started);
  const dropped = answer.notes.length + answer.retire.length - proposed.length;
  return { read: records.size, proposed, dropped, costUsd: result.costUsd };
}

/** Reflects if the person has asked for that after each run. Gives what to tell them; a failure does not fail the run. */
export async function reflectIfConfigured(
  state: State,
  { maxUsd, ...options }: ReflectOptions & { maxUsd: number },
): Promise<{ text: string; costUsd: number } | undefined> {
  if (!settingOrFallback(state, reflectAfterRun)) return undefined;
  let costUsd = 0;
  const onSpent = (usd: number): void => {
    costUsd = usd;
  };
  const reflecting = reflect(await reopen(state), { ...options, maxUsd: Math.min(maxUsd, LIMITS.usd), onSpent });
  return { text: await reflecting.then(reflectionText, errorMessage), costUsd };
}

export function reflectionText({ read, proposed, dropped, costUsd }: Reflection): string {
  if (read === 0) return "Nothing was recorded since the last reflection, so no model was called.";
  return [
    `Read ${plural(read, "record")} and proposed ${plural(proposed.length, "note")}. It cost $${costUsd.toFixed(2)}.`,
    dropped > 0 && `Dropped ${plural(dropped, "proposal")} with no source, or past the limit of ${LIMITS.proposals}.`,
    proposed.length > 0 && "They count once you approve them in `agentstate review`.",
  ]
    .filter(Boolean)
    .join("\n");
}
