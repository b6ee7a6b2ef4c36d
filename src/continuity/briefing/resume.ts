// The parts that say where the work was left.
import { join } from "node:path";
import { sectionItems } from "../../markdown/document.ts";
import { capsuleIn, FACT_HEADINGS } from "../../records/handoff.ts";
import { quoteBlock, quoteInline } from "../../records/quote.ts";
import { readDoc } from "../../records/read.ts";
import type { Activity } from "../../records/session.ts";
import type { State } from "../../records/state.ts";
import { age } from "../../system/time.ts";
import { driftSince, labelled } from "../drift.ts";
import { abridge } from "../journal.ts";
import type { SeenSession } from "../selector.ts";
import type { Content, Sources } from "./part.ts";

const PROMPTS = { count: 10, characters: 2700, longest: 1200, shortest: 200, ofTalk: 300 };

/** A linked worktree does not hold the state's folder. */
const shownPath = ({ project, folder }: State, path: string): string =>
  project.worktree ? join(folder, path) : `.agentstate/${path}`;

export function prompts({ state, sessions, earlier }: Sources): Content {
  const said = (session: SeenSession): { session: SeenSession; text: string; index: number }[] => {
    const all = (session.activity()?.prompts ?? []).map((text, index) => ({ session, text, index }));
    // The last word, then the request that began it all, then back from the end.
    return [...all.slice(-1), ...all.slice(0, 1), ...all.toReversed()];
  };
  const [lead, ...others] = sessions.map(said);
  const ranked = [
    ...(lead ?? []).slice(0, 6),
    ...others.flatMap((list) => list.slice(0, 2)),
    ...(lead ?? []),
    ...others.flat(),
    ...earlier.flatMap(said),
  ];
  const chosen = new Map<string, (typeof ranked)[number]>();
  let room = PROMPTS.characters;
  for (const prompt of ranked) {
    if (chosen.size === PROMPTS.count || room < PROMPTS.shortest) break;
    if (chosen.has(prompt.text)) continue;
    const longest = prompt.session.did === "talk" && prompt.session !== sessions[0] ? PROMPTS.ofTalk : PROMPTS.longest;
    const text = quoteBlock(abridge(prompt.text, Math.min(longest, room)));
    chosen.set(prompt.text, { ...prompt, text });
    room -= text.length + 50;
  }
  return {
    heading: "The person's latest prompts, word for word (a higher number is later in its session)",
    entries: [...chosen.values()].map(
      ({ session, index, text }) => `Prompt ${index + 1} of ${session.id}, ${age(session.updated)}:\n${text}`,
    ),
    rest: shownPath(state, "sessions/"),
  };
}

export function handoff({ state, handoff, thin }: Sources): Content | undefined {
  const shown = handoff ?? thin;
  if (!shown) return undefined;
  const doc = readDoc(state, shown.path);
  const { did, open, next, deadEnds, notes } = capsuleIn(doc);
  const block = (label: string, items: string[], limit: number, numbered = false): string => {
    const lines = items.map((item, index) => `${numbered ? `${index + 1}.` : "-"} ${item}`);
    return items.length > 0 ? `${label}:\n${quoteBlock(lines.join("\n"), limit)}` : "";
  };
  const later =
    handoff &&
    thin &&
    Object.values(capsuleIn(readDoc(state, thin.path)))
      .flat()
      .filter(Boolean);
  return {
    heading: `Handoff ${shown.id}, written ${age(shown.created)}${handoff ? "" : " (too thin to rely on)"}`,
    entries: [
      shown.held ? "Part of it is held, and waits for the person in `agentstate review`." : "",
      block("Next steps", next, 1200, true),
      block("Dead ends", deadEnds, 600),
      block("Open", open, 600),
      block("Done", did, 800),
      notes && quoteBlock(notes, 600),
      block("Last failing command", sectionItems(doc, FACT_HEADINGS.failing), 400),
      labelled("Changed files", sectionItems(doc, FACT_HEADINGS.changed), 8),
      later ? `A later handoff, ${thin.id}, is too thin to rely on: ${quoteInline(later.join("; "))}` : "",
    ],
    rest: shownPath(state, shown.path),
  };
}

export async function drift({ state, handoff, head }: Sources): Promise<Content | undefined> {
  if (!handoff) return undefined;
  const changes = await driftSince(state, handoff, await head);
  return {
    heading: changes.length > 0 ? "Changed since that handoff: check it against the code" : "",
    entries: changes.length > 0 ? changes : ["The commit and the files that it names are as it left them."],
    rest: "`git log` and `git status`",
  };
}

function introduce({ state }: Sources, { id, updated, ended, running }: SeenSession): string {
  if (id === state.session) return `This session (${id}), so far:`;
  const how = [running && "still open in another terminal", ended && quoteInline(ended)].filter(Boolean).join(", ");
  return `Session ${id}, last active ${age(updated)}${how && ` (${how})`}:`;
}

function report(sources: Sources, session: SeenSession, activity: Activity, inFull: boolean): string[] {
  const { files, commits, calls, failures, unknown, lastWords, leftOut } = activity;
  const inFlight = session.running && session.id !== sources.state.session;
  const caution = inFlight ? "Running, or outcome unknown" : "Outcome unknown, so check before repeating";
  const succeeded = calls.flatMap((call) => call.match(/^ok: (.*)/s)?.[1] ?? []);
  const words = lastWords.slice(inFull ? 0 : -1).reverse();
  const [failure = "", ...otherFailures] = failures
    .slice(inFull ? -3 : -1)
    .reverse()
    .map((text) => `Failed:\n${quoteBlock(abridge(text, inFull ? 500 : 250))}`);
  const [last = "", ...before] = words.map(
    (text, index) =>
      `${index === 0 ? "Its last words" : "Before that"}:\n${quoteBlock(abridge(text, inFull && index === 0 ? 600 : 300))}`,
  );
  const lines = [
    labelled(caution, unknown.toReversed(), 5, 200),
    labelled("Edited", files.toReversed(), inFull ? 12 : 5),
    failure,
    last,
    labelled("Committed", commits.toReversed(), 3),
    ...before,
    ...otherFailures,
    labelled("Ran without error", succeeded.reverse(), inFull ? 5 : 2, 120),
    inFull && session.snapshot ? `Its uncommitted work is saved in the git tree ${quoteInline(session.snapshot)}.` : "",
    inFull ? labelled("Left out of that", leftOut, 3) : "",
  ].filter(Boolean);
  return lines.map((line, index) => (index === 0 ? `${introduce(sources, session)}\n${line}` : line));
}

export function record(sources: Sources): Content {
  return {
    heading: "What was recorded",
    entries: sources.sessions.flatMap((session, index) => {
      const activity = session.activity();
      return activity ? report(sources, session, activity, index === 0) : [];
    }),
    rest: shownPath(sources.state, "sessions/"),
  };
}
