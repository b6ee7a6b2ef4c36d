// Text that looks like a password is stored as it was written, and leaves the machine only on the person's say.
import { PROGRESS_FILE } from "../../records/progress.ts";
import type { Location } from "../../store/location.ts";
import { isSealedPath } from "../../store/sealed.ts";
import { UserError } from "../../system/errors.ts";
import { randomToken } from "../../system/ids.ts";
import { REDACTED } from "../../system/redact.ts";
import { replaceSpans } from "../../system/spans.ts";
import { listed } from "../../system/text.ts";
import { fingerprintOf, isApproved, readRulings } from "./rulings.ts";
import { encodingOf, findAlreadySent, type Sighting, scanHistory, suspectsIn } from "./scan.ts";
import {
  audienceOf,
  type Destination,
  describePlaces,
  readWaiting,
  saveWaiting,
  type WaitingValue,
} from "./waiting.ts";

export const WAITS_FOR_APPROVAL = "unapproved-password";

const PLACES_SHOWN = 3;

const OUTCOMES: Record<Destination, string> = {
  remote: "Nothing was sent to the remote",
  "private remote": "Nothing was sent to the private remote",
  page: "The page was not written",
  snapshot: "The state was synced, but no snapshot was exchanged",
  "private snapshot": "The state was synced, but no snapshot was exchanged",
};

export interface Departure {
  destination: Destination;
  /** The commit that is about to leave. Its history leaves with it, so earlier versions of files count too. */
  outgoing: string;
  /** The newest commit that the destination already has. */
  tip?: string;
  /** The repository that holds `outgoing`, where that is not the state's own. */
  source?: Location;
  /** More commits that leave with it and, each after a `^`, the trees whose files need no approval. */
  otherRevisions?: string[];
}

/** The file that someone wrote comes before the tool's copies of it. */
function writtenFirst(sightings: Sighting[]): Sighting[] {
  const isCopy = ({ path }: Sighting): boolean => !path || path === PROGRESS_FILE || isSealedPath(path);
  return sightings.toSorted((a, b) => Number(isCopy(a)) - Number(isCopy(b)));
}

async function findUnapproved(state: Location, departure: Departure): Promise<Map<string, Sighting[]>> {
  const { destination, outgoing, tip, source = state, otherRevisions = [] } = departure;
  if (outgoing === tip) return new Map();
  const found = await scanHistory(source, [outgoing, ...otherRevisions, ...(tip ? [`^${tip}`] : [])]);
  const rulings = readRulings(state);
  for (const value of found.keys()) {
    if (isApproved(rulings, audienceOf(destination), fingerprintOf(value))) found.delete(value);
  }
  for (const value of await findAlreadySent(source, tip, [...found.keys()])) found.delete(value);
  return found;
}

/** Call it last before anything is sent. What it refuses waits in `review`. */
export async function refuseUnapprovedPasswords(state: Location, departure: Departure): Promise<void> {
  const { destination } = departure;
  const found = await findUnapproved(state, departure);
  const earlier = readWaiting(state);
  const alike = earlier.filter((value) => audienceOf(value.destination) === audienceOf(destination));
  const ids = new Map(alike.map(({ fingerprint, id }) => [fingerprint, id]));
  const waiting = [...found].map(([value, sightings]): WaitingValue => {
    const fingerprint = fingerprintOf(value);
    const id = ids.get(fingerprint) ?? randomToken(12);
    return { id, destination, fingerprint, sightings: writtenFirst(sightings).slice(0, PLACES_SHOWN) };
  });
  if (earlier.length > 0 || waiting.length > 0) {
    saveWaiting(state, [...earlier.filter((value) => value.destination !== destination), ...waiting]);
  }
  if (waiting.length === 0) return;
  const places = waiting.flatMap((value) => describePlaces(state, value).slice(0, 1)).map(({ name }) => name);
  throw new UserError(
    WAITS_FOR_APPROVAL,
    `${OUTCOMES[destination]}, because text that looks like a password waits for approval in ${listed(places)}.`,
    "The person can approve or reject it with `agentstate review`. Then try again.",
  );
}

export const hasRejectedPasswords = (state: Location): boolean =>
  Object.values(readRulings(state).others).includes("rejected");

/**
 * Gives the function that takes the rejected values out of the copy that others get, for any of `contents`. A value
 * that the remote has from someone else stays, since hiding it now would rewrite their text.
 */
export async function createPasswordMask(
  state: Location,
  tip: string | undefined,
  contents: Buffer[],
): Promise<(content: Buffer) => Buffer> {
  const { others } = readRulings(state);
  const values = contents.flatMap(suspectsIn).map(({ value }) => value);
  const rejected = new Set(values.filter((value) => others[fingerprintOf(value)] === "rejected"));
  for (const value of await findAlreadySent(state, tip, [...rejected])) rejected.delete(value);
  return (content) => {
    const spans = rejected.size > 0 ? suspectsIn(content).filter(({ value }) => rejected.has(value)) : [];
    if (spans.length === 0) return content;
    const encoding = encodingOf(content);
    return Buffer.from(replaceSpans(content.toString(encoding), spans, REDACTED), encoding);
  };
}
