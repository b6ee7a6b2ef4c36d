// Boils a journal down to what its record says.
import type { Activity, Effort } from "../records/session.ts";
import type { JournalEntry, Outcome } from "./journal.ts";

interface Call {
  id: string;
  text: string;
  looks?: boolean;
  outcome?: Outcome;
  gist?: string;
  /** When it ran, in milliseconds. One that never reported back is taken to have run until its turn was over. */
  from: number;
  to: number;
}

const KEPT = {
  calls: 30,
  looks: 8,
  failures: 5,
  lastWords: 5,
  files: 200,
  commits: 50,
  briefings: 3,
  promptCharacters: 60_000,
};

const LONGEST_CALL_MS = 3_600_000;

/** In the order in which they began. */
export function callsIn(journal: JournalEntry[]): Call[] {
  const calls: Call[] = [];
  const latest = new Map<string, Call>();
  const unfinished: Call[] = [];
  let previous = 0;
  for (const entry of journal) {
    const at = Date.parse(entry.at);
    if (entry.type === "call") {
      const { id, text, looks, outcome, gist } = entry;
      const key = id || text;
      let call = latest.get(key);
      // An event that is fired twice repeats its id. Where there are no ids, a finished call is simply run again.
      if (!call || (call.outcome && (!id || call.text !== text))) {
        // Some clients tell only of a call's end.
        call = { id, text, looks, from: outcome ? previous || at : at, to: at + LONGEST_CALL_MS };
        unfinished.push(call);
        latest.set(key, call);
        calls.push(call);
      }
      if (outcome) Object.assign(call, { outcome, gist, to: at });
    } else if (entry.type === "outcome") {
      const { id, outcome, gist } = entry;
      const call = latest.get(id);
      if (call) Object.assign(call, { outcome, gist, to: Math.min(call.to, at) });
    } else if (entry.type === "prompt" || entry.type === "words") {
      for (const call of unfinished.splice(0)) call.to = Math.min(call.to, at);
    }
    previous = at;
  }
  return calls;
}

/** Each text once, where it last appeared. */
const distinct = (texts: string[]): string[] => [...new Set(texts.toReversed())].reverse();

/** The first, which is the request, and as many of the latest as fit. */
function keptPrompts([first, ...later]: string[]): string[] {
  let room = KEPT.promptCharacters;
  const fits = (text: string): boolean => {
    room -= text.length + 20;
    return room > 0;
  };
  return first
    ? [
        first,
        ...distinct(later)
          .reverse()
          .filter(fits)
          .reverse()
          .filter((text) => text !== first),
      ]
    : [];
}

/** A search that found nothing, or a refusal by this tool, is not what the work is stuck on. */
const isFailure = ({ outcome, looks, text }: Call): boolean =>
  outcome === "failed" && !(looks && /\b(?:e?grep|rg|diff|which|agentstate) /.test(text));

/** `npm test 2>&1 | tail -20` is another run of `npm test`. */
const withoutTrimming = (command: string): string => command.replace(/(?: 2>&1)?(?: ?\| ?(?:tail|head)[ \w-]*)?$/, "");

export function activityOf(journal: JournalEntry[]): Activity {
  const texts = (type: string): string[] =>
    journal.flatMap((entry) => (entry.type === type && "text" in entry ? entry.text : []));
  const changes = journal.filter((entry) => entry.type === "changes");
  const calls = callsIn(journal).filter(({ text }) => text);
  const lastLooks = calls.filter(({ looks }) => looks).slice(-KEPT.looks);
  const listed = calls.filter((call) => !call.looks || lastLooks.includes(call));
  const runs = calls.filter(({ outcome }) => outcome !== "refused");
  const lastRuns = [...new Map(runs.map((call) => [withoutTrimming(call.text), call])).values()].sort(
    (a, b) => a.from - b.from,
  );
  const briefings = texts("briefing");
  return {
    prompts: keptPrompts(texts("prompt")),
    files: distinct(changes.flatMap(({ files }) => files)).slice(-KEPT.files),
    commits: distinct(changes.flatMap(({ commits = [] }) => commits)).slice(-KEPT.commits),
    calls: distinct(listed.map(({ outcome = "outcome unknown", text }) => `${outcome}: ${text}`)).slice(-KEPT.calls),
    failures: lastRuns
      .filter(isFailure)
      .slice(-KEPT.failures)
      .map(({ text, gist = "" }) => `${text}\n${gist}`.trim()),
    unknown: lastRuns.flatMap(({ outcome, looks, text }) => (outcome || looks ? [] : text)).slice(-KEPT.calls),
    lastWords: distinct(texts("words")).slice(-KEPT.lastWords),
    leftOut: [],
    briefings: [...briefings.slice(0, 1), ...briefings.slice(1).slice(-KEPT.briefings)],
  };
}

/** Files outside the project, such as a client's own plans, and the state's files are not the project's work. */
export const isProjectFile = (path: string): boolean => !/^(?:\/|[A-Za-z]:|\.agentstate\/)/.test(path);

export function effortOf(journal: JournalEntry[]): Effort {
  const changes = journal.filter((entry) => entry.type === "changes");
  if (changes.some(({ files, commits }) => files.some(isProjectFile) || commits?.length)) return "changes";
  if (changes.length > 0 || journal.some((entry) => entry.type === "call" && !entry.looks)) return "calls";
  return journal.some(({ type }) => type !== "start" && type !== "briefing") ? "talk" : "nothing";
}
