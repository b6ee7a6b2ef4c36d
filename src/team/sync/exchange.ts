// One round is fetch, merge, push. The remote takes a push only on top of what was fetched, which orders all machines.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { State } from "../../records/state.ts";
import type { Transaction } from "../../records/transaction.ts";
import { write } from "../../records/write.ts";
import { historyGit, historyHead } from "../../store/history.ts";
import { withLock } from "../../store/lock.ts";
import { UserError } from "../../system/errors.ts";
import { ifPresent } from "../../system/files.ts";
import { sleep } from "../../system/time.ts";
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
const MAX_PAUSE_MS = 15_000;
const PATIENCE_MS = 30 * 60_000;

interface Exchanged extends Received {
  ref: string;
  sent: boolean;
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
  const places = { hidden: HIDDEN_REF, branch: BRANCH };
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
    ...names.filter((name) => name.endsWith(".lock")).map((name) => `${FETCHED}/${name}`),
  ])
    rmSync(join(history, ref), { force: true });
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
    await write(state, "sync", async (tx, assertHeld) => {
      if (tip) {
        const { files, conflicts } = await receive(tx, tip, steps.isTentative, assertHeld);
        received.files = [...new Set([...received.files, ...files])];
        received.conflicts.push(...conflicts);
      }
      steps.beforePush(tx);
    });
    const head = await historyHead(state);
    if (head !== tip) await refuseUnsafe(state, await differences(state, tip ?? EMPTY_TREE, head), "local");
    await historyGit(state, ["update-ref", SHARED_REF, head]);
    const complaint = head === tip ? undefined : await pushRefs(remote, state.history, [`${head}:${ref}`]);
    if (!complaint) return { ...received, ref, sent: head !== tip };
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
