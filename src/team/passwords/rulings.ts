// The person's rulings on text that looks like a password. They are kept beside the history, where neither a sandboxed
// agent nor a sync can change them.
import { join } from "node:path";
import type { Ruling } from "../../records/review.ts";
import type { Location } from "../../store/location.ts";
import { digest } from "../../system/digest.ts";
import { readSaved, replaceFile } from "../../system/files.ts";

/** Who would get the text: other people, or only the person's own private remote. */
export type Audience = "others" | "self";

/** Names a value without holding it. A weak password can be guessed from it, so it must stay on this machine. */
export const fingerprintOf = (value: string): string => digest(value);

type Rulings = Record<Audience, Record<string, Ruling>>;

const rulingsFile = ({ history }: Location): string => join(history, "password-rulings.json");

export const readRulings = (location: Location): Rulings =>
  readSaved<Rulings>(rulingsFile(location)) ?? { others: {}, self: {} };

/** What other people may have, the person's own remote may have too. */
export const isApproved = (rulings: Rulings, audience: Audience, fingerprint: string): boolean =>
  rulings.others[fingerprint] === "approved" || rulings[audience][fingerprint] === "approved";

/** The caller holds the write lock. */
export function saveRuling(location: Location, audience: Audience, fingerprint: string, ruling: Ruling): void {
  const rulings = readRulings(location);
  rulings[audience][fingerprint] = ruling;
  replaceFile(rulingsFile(location), JSON.stringify(rulings), { durable: true });
}
