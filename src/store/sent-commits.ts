// Remembers which shared commit stands for which of the state's own, so that a sync copies only what is new. If the
// file is lost, the next sync makes the same copies again.
import { join } from "node:path";
import { readSaved, replaceFile } from "../system/files.ts";
import { isAncestor } from "./history.ts";
import type { Location } from "./location.ts";

/** How a stretch of the state's history maps onto the shared history. */
export interface SharedHistory {
  /** The newest of the state's own commits that it covers. */
  head: string;
  /** The shared commit that stands for `head`. */
  sharedHead: string;
  /** By the id of one of the state's commits, its copy. */
  copies: Record<string, string>;
  /** By the id of a commit that changed nothing shared, the shared commit before it. */
  skipped: Record<string, string>;
}

const sentFile = ({ history }: Location): string => join(history, "sent-commits.json");

/** All that earlier pushes sent, and then what the last one tried to send. */
const readAttempts = (location: Location): SharedHistory[] => readSaved<SharedHistory[]>(sentFile(location)) ?? [];

/** What a remote with this tip has received. A push may have failed, and the remote may be another one. */
export async function readSent(location: Location, tip: string | undefined): Promise<SharedHistory[]> {
  const attempts = tip ? readAttempts(location) : [];
  for (let last = attempts.at(-1); tip && last; last = attempts.at(-1)) {
    if (await isAncestor(location, last.sharedHead, tip)) break;
    attempts.pop();
  }
  return attempts;
}

/** Call it before the push, which may land even if this process is killed. */
export function saveAttempt(location: Location, sent: SharedHistory[], attempt: SharedHistory): void {
  const last = sent.at(-1);
  if (last?.head === attempt.head) return;
  const earlier = last && {
    ...last,
    copies: Object.assign({}, ...sent.map(({ copies }) => copies)),
    skipped: Object.assign({}, ...sent.map(({ skipped }) => skipped)),
  };
  replaceFile(sentFile(location), JSON.stringify(earlier ? [earlier, attempt] : [attempt]));
}

/** By the id of a copy, the commit that it was made from. Copies come back as ancestors of what teammates push. */
export function readOriginals(location: Location): Map<string, string> {
  const pairs = readAttempts(location).flatMap(({ copies }) => Object.entries(copies));
  return new Map(pairs.map(([original, copy]) => [copy, original]));
}

/** Follows a rewrite of the state's history, so that commits which were sent are not taken for new ones. */
export function renameSentCommits(location: Location, newIds: Map<string, string>): void {
  const rename = (id: string): string => newIds.get(id) ?? id;
  const renameKeys = (map: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(map).map(([id, shared]) => [rename(id), shared]));
  const attempts = readAttempts(location).map(({ head, sharedHead, copies, skipped }) => ({
    head: rename(head),
    sharedHead,
    copies: renameKeys(copies),
    skipped: renameKeys(skipped),
  }));
  if (attempts.length > 0) replaceFile(sentFile(location), JSON.stringify(attempts));
}
