// One round is fetch, merge, push. The remote takes a push only on top of what was fetched, which orders all machines.

import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { State } from "../../records/state.ts";
import type { Transaction } from "../../records/transaction.ts";
import { write } from "../../records/write.ts";
import { historyGit, historyHead } from "../../store/history.ts";
import { withLock } from "../../store/lock.ts";
import { readSent, type SharedHistory, saveAttempt } from "../../store/sent-commits.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent } from "../../system/files.ts";
import { sleep } from "../../system/time.ts";
import { refuseUnapprovedPasswords } from "../passwords/gate.ts";
import { noteUnreportedPush } from "../sharing/first-sync.ts";
import { buildSharedHistory } from "../sharing/shared-history.ts";
import { differences, EMPTY_TREE, refuseUnsafe } from "./inspect.ts";
import type { Meeting } from "./plan.ts";
import { type Received, receive } from "./receive.ts";
import { fetchRefs, pushRefs, type Remote, remoteFailure } from "./remote.ts";

/** Beside a project's code, the state is a ref that clones and branch lists do not show. */
const HIDDEN_REF = "refs/agentstate/state";
/** Never `main`, so that it cannot take the place of code in a repository that was not recognised as the project's. */
const BRANCH = "refs/heads/agentstate-state";
const FETCHED = "refs/agentstate/fetched";
/** The newest commit that may have left this machine. */
const SHARED_REF = "refs/agentstate/remote";
const PRIVATELY_SHARED_REF = "refs/agentstate/private-remote";
const MAX_PAUSE_MS = 15_000;
const PATIENCE_MS = 30 * 60_000;

interface Exchanged extends Received {
  ref: string;
  sent: boolean;
  /** The commit that the remote now has. */
  commit: string;
}

interface Steps {
  /** Runs in each round, in the merge's own write: a second wait for the lock would lose more races to the remote. */
  beforePush(tx: Transaction): void;
  isTentative?: Meeting["isTentative"];
}

/** How long to wait for another sync on this machine. */
interface Waiting {
  patienceMs?: number;
  givesUp?: () => boolean;
}

async function fetchTip(state: State, remote: Remote): Promise<{ ref: string; tip?: string }> {
  const prefix = remote.isPrivate ? "private-" : "";
  const places = { [`${prefix}hidden`]: HIDDEN_REF, [`${prefix}branch`]: BRANCH };
  // As patterns, since naming a ref that the remote lacks is an error.
  await fetchRefs(
    remote,
    state.history,
    Object.entries(places).map(([name, ref]) => `+${ref}*:${FETCHED}/${name}*`),
  );
  const listed = await historyGit(state, ["for-each-ref", "--format=%(refname) %(objecttype) %(objectname)", FETCHED]);
  for (const [name, ref] of Object.entries(places)) {
    const tip = listed.match(new RegExp(`^${FETCHED}/${name} commit (\\w+)$`, "m"))?.[1];
    if (tip) return { ref, tip };
  }
  return { ref: remote.isProjects ? HIDDEN_REF : BRANCH };
}

/** Only a sync moves these refs, so under its lock any lock of git's on them is a killed process's. */
function removeStaleLocks({ history }: State): void {
  const names = ifPresent(() => readdirSync(join(history, FETCHED))) ?? [];
  for (const ref of [
    `${SHARED_REF}.lock`,
    `${PRIVATELY_SHARED_REF}.lock`,
    ...names.filter((name) => name.endsWith(".lock")).map((name) => `${FETCHED}/${name}`),
  ])
    rmSync(join(history, ref), { force: true });
}

/**
 * The one way in which the state is sent. All that leaves the machine is in the commits `tip..outgoing`, and the
 * remote's files then differ as `outgoing` does from `tip`. Gives git's complaint, if there is one.
 */
async function send(
  state: State,
  remote: Remote,
  { ref, tip, outgoing }: { ref: string; tip?: string; outgoing: string },
): Promise<string | undefined> {
  if (outgoing !== tip) await refuseUnsafe(state, await differences(state, tip ?? EMPTY_TREE, outgoing), "local");
  const destination = remote.isPrivate ? "private remote" : "remote";
  await refuseUnapprovedPasswords(state, { destination, outgoing, tip });
  await historyGit(state, ["update-ref", remote.isPrivate ? PRIVATELY_SHARED_REF : SHARED_REF, outgoing]);
  return outgoing === tip ? undefined : pushRefs(remote, state.history, [`${outgoing}:${ref}`]);
}

/** The commit that a shared remote is to get. It and its history hold no private file that the remote lacks. */
async function prepareSharedHead(state: State, tip: string | undefined, sent: SharedHistory[]): Promise<string> {
  const shared = await buildSharedHistory(state, { tip, sent });
  saveAttempt(state, sent, shared);
  return shared.sharedHead;
}

/** Brings this state and the remote's level. The caller holds the sync lock. */
export async function exchange(state: State, remote: Remote, steps: Steps): Promise<Exchanged> {
  const received: Received = { files: [], conflicts: [] };
  const deadline = Date.now() + PATIENCE_MS;
  let refused: { tip?: string; complaint: string; times: number } | undefined;
  for (let round = 1; ; round++) {
    const began = Date.now();
    const { ref, tip } = await fetchTip(state, remote);
    // A push that lost a race finds the remote moved on, or about to. Any other refusal would only be repeated.
    const stalled = refused?.tip === tip ? refused : undefined;
    if (stalled && (stalled.times > 5 || !/lock/.test(stalled.complaint)))
      throw remoteFailure(remote, stalled.complaint);
    const sent = remote.isPrivate ? [] : await readSent(state, tip);
    await write(state, "sync", async (tx, assertHeld) => {
      if (tip) {
        const sharedHead = remote.isPrivate ? undefined : (await buildSharedHistory(tx, { tip, sent })).sharedHead;
        const arrival = { theirs: tip, sharedHead, isTentative: steps.isTentative };
        const { files, conflicts } = await receive(tx, arrival, assertHeld);
        received.files = [...new Set([...received.files, ...files])];
        received.conflicts.push(...conflicts);
      }
      steps.beforePush(tx);
    });
    const outgoing = remote.isPrivate ? await historyHead(state) : await prepareSharedHead(state, tip, sent);
    const complaint = await send(state, remote, { ref, tip, outgoing });
    if (!complaint) {
      noteUnreportedPush(state, remote, outgoing);
      return { ...received, ref, sent: outgoing !== tip, commit: outgoing };
    }
    if (Date.now() > deadline)
      throw new UserError(
        "remote-busy",
        "Other machines kept pushing first for half an hour.",
        "Sync again, or have them sync less often.",
      );
    refused = { tip, complaint, times: (stalled?.times ?? 0) + 1 };
    // Machines that retry at once only spoil each other's rounds.
    await sleep(Math.random() * Math.min((Date.now() - began) * Math.min(round / 2, 4), MAX_PAUSE_MS));
  }
}

/** Keeps out other syncs alone: writes go on meanwhile. */
export function withSyncLock<T>(state: State, action: () => Promise<T>, waiting: Waiting): Promise<T> {
  const run = (): Promise<T> => {
    removeStaleLocks(state);
    return action();
  };
  return withLock(join(state.history, "sync-lock"), run, waiting.patienceMs ?? PATIENCE_MS, waiting.givesUp);
}
