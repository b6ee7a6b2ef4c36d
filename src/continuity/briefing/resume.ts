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
import { onlyLooks } from "../looks.ts";
import type { SeenSession } from "../selector.ts";
import type { Content, Sources } from "./part.ts";

const PROMPTS = { count: 10, longest: 3000, shortest: 450, ofSideQuestion: 400 };

/** A linked worktree does not hold the state's folder. */
const shownPath = ({ project, folder }: State, path: string): string =>
  project.worktree ? join(folder, path) : `.agentstate/${path}`;

export function prompts({ state, sessions, earlier }: Sources): Content {
  const said = (session: SeenSession): { session: SeenSession; text: string; index: number }[] => {
    const all = (session.activity()?.prompts ?? []).map((text, index) => ({ session, text, index }));
    // The last word, then the request that began it all, then back from the end.
    return [...all.slice(-1), ...all.slice(0, 1), ...all.slice(-PROMPTS.count).reverse()];
  };
  // One that only talked, but is over and came last, may hold a new request that was cut off before its first edit.
  const isSideQuestion = (session: SeenSession): boolean =>
    session.did === "talk" &&
    session !== sessions[0] &&
    (session.running || sessions.some(({ updated }) => updated > session.updated));
  const [lead, ...others] = sessions.map(said);
  const ranked = [
    ...(lead ?? []).slice(0, 6),
    ...others.flatMap((list) => list.slice(0, 2)),
    ...(lead ?? []),
    ...others.flat(),
    ...earlier.flatMap(said),
  ];
  const chosen = ranked.filter(({ text }, index) => ranked.findIndex((other) => other.text === text) === index);
  return {
    heading: "The person's latest prompts, word for word (a higher number is later in its session)",
    entries: chosen.slice(0, PROMPTS.count).map(({ session, index, text }) => {
      const longest = isSideQuestion(session) ? PROMPTS.ofSideQuestion : PROMPTS.longest;
      const whole = text.length > longest ? ` (whole in \`agentstate show ${session.id}\`)` : "";
      return `Prompt ${index + 1} of ${session.id}, ${age(session.updated)}${whole}:\n${quoteBlock(abridge(text, longest))}`;
    }),
    shortest: PROMPTS.shortest,
    rest: shownPath(state, "sessions/"),
  };
}

export function handoff({ state, handoff, thin }: Sources): Content | undefined {
  const shown = handoff ?? thin;
  if (!shown) return undefined;
  const doc = readDoc(state, shown.path);
  const { did, open, next, deadEnds, notes } = capsuleIn(doc);
  const block = (label: string, items: string[], numbered = false): string => {
    const lines = items.map((item, index) => `${numbered ? `${index + 1}.` : "-"} ${item}`);
    return items.length > 0 ? `${label}:\n${quoteBlock(lines.join("\n"))}` : "";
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
      shown.held || thin?.held ? "Part of a handoff is held, and waits for the person in `agentstate review`." : "",
      shown.seat !== state.seat && shown.snapshot
        ? `The seat ${quoteInline(shown.seat, 64)} left it. If its uncommitted work is missing here, \`agentstate restore ${shown.id} --code\` makes this checkout's files as they were there.`
        : "",
      block("Next steps", next, true),
      block("Dead ends", deadEnds),
      block("Open", open),
      block("Done", did),
      notes && quoteBlock(notes),
      block("Last failing command", sectionItems(doc, FACT_HEADINGS.failing)),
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
  const { files, commits, calls, failures, lastWords, leftOut } = activity;
  // A call counts by how it went the last time.
  const outcomes = new Map(calls.map((call) => [call.slice(call.indexOf(": ") + 2), call.split(": ")[0]]));
  const having = (outcome: string): string[] =>
    [...outcomes].flatMap(([call, last]) => (last === outcome && !onlyLooks(call) ? call : [])).reverse();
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
    labelled("Edited", files.toReversed(), inFull ? 12 : 5),
    failure,
    last,
    labelled("Committed", commits.toReversed(), 3),
    ...before,
    ...otherFailures,
    labelled("Refused permission, so not run", having("refused"), inFull ? 3 : 1, 120),
    labelled("Ran without error", having("ok"), inFull ? 5 : 2, 120),
    inFull && session.snapshot
      ? `Its uncommitted work is saved in the snapshot ${quoteInline(session.snapshot)}, which \`agentstate snapshot show\` reads.`
      : "",
    inFull ? labelled("Left out of that", leftOut, 3) : "",
  ].filter(Boolean);
  return lines.length > 0 || session.did !== "talk" ? [introduce(sources, session), ...lines] : [];
}

export function record(sources: Sources): Content {
  const seen = sources.sessions.map((session) => ({ session, activity: session.activity() }));
  // These lead, whichever session they come from: repeating one can do harm.
  const cautions = seen.flatMap(({ session: { id, running }, activity }) => {
    const label = running && id !== sources.state.session ? "Outcome unknown, or still running" : "Outcome unknown";
    return labelled(`${label}, so check before repeating (${id})`, activity?.unknown.toReversed() ?? [], 5, 200);
  });
  const more = sources.hasUnreported ? "Earlier sessions did more: `agentstate log`." : "";
  const reports = seen.flatMap(({ session, activity }, index) =>
    activity ? report(sources, session, activity, index === 0) : [],
  );
  return {
    heading: "What was recorded",
    entries: [...cautions, ...reports, more],
    rest: shownPath(sources.state, "sessions/"),
  };
}
