import { short } from "../history/commits.ts";
import type { RecordChange, StateDiff } from "../history/diff.ts";
import type { Digest, DigestItem } from "../history/digest.ts";
import type { Restored } from "../history/restore.ts";
import type { TimelineEvent } from "../history/timeline.ts";
import type { Origin } from "../history/why.ts";
import { clip, oneLine, plural } from "../system/text.ts";
import { age } from "../system/time.ts";
import { styled } from "./output.ts";

type Line = string | false | undefined;

const joined = (lines: Line[]): string => lines.filter((line) => typeof line === "string").join("\n");

function firstFew<Item>(items: Item[], limit: number, show: (item: Item) => string): string[] {
  const more = items.length - limit;
  return [...items.slice(0, limit).map(show), ...(more > 0 ? [`  and ${more} more, which --json lists`] : [])];
}

/** Day and minute in the user's zone. */
function localTime(time: string): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "undated";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export function timelineText(events: TimelineEvent[]): string {
  let day = "";
  const width = events.reduce((most, { id }) => Math.max(most, id.length), 0);
  return joined(
    events.flatMap(({ kind, id, time, title, outcome, seat, task }) => {
      const [date = "", minute = "     "] = localTime(time).split(" ");
      const heading = date !== day && styled("bold", date);
      day = date;
      const notes = [outcome, task && !title.includes(task) && task, seat !== "main" && seat]
        .filter(Boolean)
        .join(", ");
      const line = `  ${minute}  ${kind.padEnd(8)}  ${styled("cyan", id.padEnd(width))}  ${clip(title, 100)}`;
      return [heading, line + (notes && styled(outcome === "fail" ? "red" : "dim", ` (${notes})`))];
    }),
  );
}

const SIGNS = { added: ["green", "+"], removed: ["red", "-"], changed: ["yellow", "~"] } as const;

export const changeLines = (changes: RecordChange[]): string[] =>
  firstFew(changes, 100, ({ kind, id, title, change, details }) => {
    const [colour, sign] = SIGNS[change];
    return joined([
      `${styled(colour, sign)} ${kind} ${id}  ${title}`.trimEnd(),
      ...details.map((line) => `    ${line}`),
    ]);
  });

export const diffText = ({ from, to, changes, code }: StateDiff): string =>
  joined([
    styled(
      "dim",
      `From ${short(from.commit)} (${localTime(from.time)}) to ${short(to.commit)} (${localTime(to.time)})`,
    ),
    ...changeLines(changes),
    changes.length === 0 && "The state did not change.",
    !!code?.length && styled("bold", "\nCode"),
    ...firstFew(
      code ?? [],
      50,
      ({ path, added, removed }) => `  ${path}  ${added === null ? "binary" : `+${added} -${removed}`}`,
    ),
  ]);

export function restoredText({ state, code, wayBack, dryRun }: Restored): string {
  const verb = dryRun ? "Would restore" : "Restored";
  return joined([
    state &&
      (state.changes.length > 0 ? `${verb} the state to ${short(state.commit)}:` : "The state is as it was then."),
    ...changeLines(state?.changes ?? []),
    code &&
      `${verb} the code: ${plural(code.written.length, "file")} written, ${code.removed.length} removed. The branch and the index stay as they are.`,
    ...firstFew(code?.written ?? [], 20, (path) => `  ${styled("yellow", "~")} ${path}`),
    ...firstFew(code?.removed ?? [], 20, (path) => `  ${styled("red", "-")} ${path}`),
    code?.missingCommit &&
      `This clone lacks the commit ${short(code.missingCommit)} that the snapshot sat on, so only the snapshot's own files were taken.`,
    !!code?.left.length && "Left untouched, because no snapshot could bring them back:",
    ...firstFew(code?.left ?? [], 20, (path) => `  ${path}`),
    wayBack.length > 0 && `To go back: ${wayBack.join(" && ")}`,
  ]);
}

export const originsText = (origins: Origin[]): string =>
  origins
    .map(({ commit, tasks, sessions, decisions }) =>
      joined([
        commit
          ? `${styled("cyan", short(commit.commit))}  ${commit.subject}${styled("dim", ` (${commit.author}, ${age(commit.time)})`)}`
          : "Not committed yet",
        ...tasks.map(({ id, title, status }) => `  Task      ${id}  ${title} (${status})`),
        ...sessions.flatMap(({ id, seat, client, prompts }) => [
          `  Session   ${id}  ${[client, seat && `seat ${seat}`].filter(Boolean).join(", ")}`.trimEnd(),
          ...[...prompts.slice(0, 1), ...prompts.slice(1).slice(-2)].map(
            (prompt, index) => `  ${index === 0 ? "Request" : "Later  "}   ${clip(oneLine(prompt), 300)}`,
          ),
        ]),
        ...decisions.map(
          ({ id, title, why, superseded }) => `  Decision  ${id}  ${title}: ${why}${superseded ? " (superseded)" : ""}`,
        ),
        tasks.length + sessions.length === 0 && "  No task or session is known for it.",
      ]),
    )
    .join("\n\n");

/** A terminal's 24 lines, less the first two and the prompt. */
const SCREEN = 21;

export function digestText(digest: Digest): string {
  const { sessions, commits, minutes, costUsd } = digest;
  const all: [heading: string, colour: Parameters<typeof styled>[0], items: DigestItem[]][] = [
    ["Waiting for you", "bold", digest.waiting],
    ["Regressions", "red", digest.regressions],
    ["Failed", "red", digest.failed],
    ["Verified", "green", digest.verified],
    ["Done, not verified", "yellow", digest.done],
    ["Decisions", "bold", digest.decisions],
  ];
  const parts = all.filter(([, , items]) => items.length > 0);
  const shown = Math.floor(SCREEN / parts.length) - 1;
  const time = minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
  const cost = `$${costUsd.toFixed(2)}${digest.notional ? " at API prices" : ""} on runs and grading`;
  return joined([
    styled(
      "bold",
      `Since ${localTime(digest.since)}: ${digest.verified.length} verified, ${digest.done.length} only done, ${digest.left} left`,
    ),
    `${plural(sessions, "session")}, ${time}, ${plural(commits, "commit")}, ${cost}`,
    ...parts.flatMap(([heading, colour, items]) => [
      styled(colour, `${heading} (${items.length > shown ? `${shown} of ` : ""}${items.length})`),
      ...items
        .slice(0, shown)
        .map(
          ({ id, title, detail }) =>
            `  ${clip(oneLine(`${id} ${detail ? `${clip(title, 40)}: ${detail}` : title}`), 98)}`,
        ),
    ]),
  ]);
}
