// The values that stopped the last `sync` or `ui --html`, and their items in `review`.
import { join } from "node:path";
import type { ReviewItem } from "../../records/review.ts";
import type { Location } from "../../store/location.ts";
import { readCache, readPlainFile, writeCache } from "../../system/files.ts";
import { clip, lineAt, oneLine } from "../../system/text.ts";
import { type Audience, fingerprintOf, isApproved, readRulings, saveRuling } from "./rulings.ts";
import { encodingOf, findSuspects, type Sighting } from "./scan.ts";

/** Where the text was about to go. */
export type Destination = "remote" | "private remote" | "page" | "snapshot" | "private snapshot";

/** A snapshot holds the project's files, and all else holds the state's. */
export const isSnapshot = (destination: Destination): boolean =>
  destination === "snapshot" || destination === "private snapshot";

export interface WaitingValue {
  /** It is random, because the record of a ruling names it and is shared. */
  id: string;
  destination: Destination;
  fingerprint: string;
  sightings: Sighting[];
}

export const audienceOf = (destination: Destination): Audience =>
  destination === "private remote" || destination === "private snapshot" ? "self" : "others";

/** The next attempt to send makes this list again. */
const waitingFile = ({ history }: Location): string => join(history, "cache", "waiting-passwords.json");

export const readWaiting = (location: Location): WaitingValue[] => readCache(waitingFile(location)) ?? [];

export const saveWaiting = (location: Location, waiting: WaitingValue[]): void =>
  writeCache(waitingFile(location), waiting);

export interface Place {
  /** Such as ".agentstate/init.sh:3". */
  name: string;
  /** The line itself or, where the file no longer has it, the command that shows it. */
  excerpt: string;
}

/** The person looks in the file as it is now, so the line is counted there. */
function describeSighting(location: Location, waiting: WaitingValue, { object, path, line }: Sighting): Place {
  const isInProject = isSnapshot(waiting.destination);
  const inHistory = isInProject
    ? "Find it with `agentstate snapshot list` and `agentstate snapshot show`."
    : `See it with \`git -C .agentstate show ${object.slice(0, 12)}\`.`;
  if (!path) return { name: "a commit's message", excerpt: inHistory };
  const shownPath = isInProject ? path : `.agentstate/${path}`;
  const content = readPlainFile(join(isInProject ? location.project.root : location.folder, path)) ?? Buffer.alloc(0);
  const text = content.toString(encodingOf(content));
  const suspect = findSuspects(text).find(({ value }) => fingerprintOf(value) === waiting.fingerprint);
  if (!suspect) return { name: `${shownPath}:${line} (an earlier version)`, excerpt: inHistory };
  const start = Math.max(text.lastIndexOf("\n", suspect.start) + 1, suspect.start - 80);
  return {
    name: `${shownPath}:${lineAt(text, suspect.start)}`,
    excerpt: clip(oneLine(text.slice(start, suspect.end)), 200),
  };
}

export const describePlaces = (location: Location, waiting: WaitingValue): Place[] =>
  waiting.sightings.map((sighting) => describeSighting(location, waiting, sighting));

const SNAPSHOT_CHOICES =
  "Approve to let it leave this machine. A snapshot holds the files as they are, so none is sent until you approve it or take it out.";

const CHOICES: Record<Audience, string> = {
  others:
    "Approve to let it leave this machine. Reject to send [redacted] in its place: your files stay as they are, but a command that holds it will not work for others.",
  self: "Approve to send it to your private remote. That remote gets your history as it is, so it is not synced until you do.",
};

function toReviewItem(location: Location, waiting: WaitingValue): ReviewItem {
  const { id, destination, fingerprint } = waiting;
  const audience = audienceOf(destination);
  const places = describePlaces(location, waiting);
  // The title is shared with the ruling's record, and a file for the private remote may be a personal one.
  const where = audience === "self" ? "for your private remote" : `in ${places[0]?.name}`;
  const choices = isSnapshot(destination) ? SNAPSHOT_CHOICES : CHOICES[audience];
  return {
    subject: `send ${id}`,
    topic: "password",
    title: `Text ${where} looks like a password`,
    detail: [...places.map(({ name, excerpt }) => `${name}  ${excerpt}`), choices].join("\n"),
    apply(tx, ruling) {
      saveRuling(tx, audience, fingerprint, ruling);
      const rest = readWaiting(tx).filter((other) => other.id !== id);
      saveWaiting(tx, rest);
    },
  };
}

export function waitingPasswords(location: Location): ReviewItem[] {
  // A value that stopped both the remote and the page is listed twice, with one id.
  const waiting = new Map(readWaiting(location).map((value) => [value.id, value]));
  if (waiting.size === 0) return [];
  const rulings = readRulings(location);
  return [...waiting.values()]
    .filter(({ destination, fingerprint }) => !isApproved(rulings, audienceOf(destination), fingerprint))
    .map((value) => toReviewItem(location, value));
}
