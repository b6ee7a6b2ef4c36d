import { PROGRESS_FILE, typedPart } from "../../records/progress.ts";
import { orReport, readSource } from "../../records/read.ts";
import { putSetting } from "../../records/settings/setting.ts";
import { remoteSetting } from "../../records/settings/team.ts";
import type { State } from "../../records/state.ts";
import { cycleIn, taskGraph } from "../../records/task-graph.ts";
import type { Transaction } from "../../records/transaction.ts";
import { refuseReadOnlyHistory, write } from "../../records/write.ts";
import { UserError } from "../../system/errors.ts";
import { tryGit } from "../../system/git.ts";
import { redact } from "../../system/redact.ts";
import { describeFirstSync, type FirstSync } from "../sharing/first-sync.ts";
import { exchange, withSyncLock } from "./exchange.ts";
import { recordPresence } from "./presence.ts";
import { rebuildProgress } from "./receive.ts";
import { absoluteUrl, findRemotes, type Remote } from "./remote.ts";
import { exchangeSnapshots, type MovedSnapshots } from "./snapshots.ts";

export interface SyncResult {
  remote: string;
  ref: string;
  /** How many files changed here. */
  received: number;
  sent: boolean;
  /** The files whose losing side now waits in review. */
  conflicts: string[];
  /** Tasks that wait on each other, which neither side could have known. */
  cycle?: string[];
  snapshots?: MovedSnapshots;
  /** Set the first time that this remote is synced with. */
  first?: FirstSync;
  /** The sync with the private remote, where there are two. */
  privateSync?: SyncResult;
}

interface SyncOptions {
  /** Also exchange the snapshots of uncommitted code. */
  snapshots?: boolean;
  /** How long to wait for another sync on this machine. */
  patienceMs?: number;
  /** Nobody reads the result, so the account of a first sync is kept for one that somebody does read. */
  isAutomatic?: boolean;
}

/** What is written before every push. The write also commits hand edits. */
export function prepareToSend(tx: Transaction): void {
  tx.subject = `Bring ${PROGRESS_FILE} and this machine's holds up to date`;
  recordPresence(tx);
  // A sync that was killed straight after its merge left the generated lines out.
  const progress = orReport(tx, () => readSource(tx, PROGRESS_FILE));
  if (progress && typedPart(progress) === progress) rebuildProgress(tx);
}

/** A cycle that a merge made runs through a task that it changed. */
function cycleThrough(state: State, paths: Set<string>): string[] | undefined {
  if (paths.size === 0) return undefined;
  const graph = taskGraph(state);
  const merged = graph.tasks.filter(({ path }) => paths.has(path));
  return cycleIn(graph, merged);
}

async function syncWith(state: State, remote: Remote, { patienceMs, isAutomatic }: SyncOptions): Promise<SyncResult> {
  const steps = { beforePush: prepareToSend };
  const { ref, files, conflicts, sent, commit } = await withSyncLock(state, () => exchange(state, remote, steps), {
    patienceMs,
  });
  const cycle = cycleThrough(state, new Set(files));
  const first = isAutomatic ? undefined : await describeFirstSync(state, remote, commit);
  return { remote: redact(remote.url), ref, received: files.length, sent, conflicts, cycle, first };
}

export async function sync(state: State, options: SyncOptions = {}): Promise<SyncResult> {
  const remotes = await findRemotes(state);
  const remote = remotes.pop();
  if (!remote)
    throw new UserError(
      "no-remote",
      "No remote is set, so nothing left this machine.",
      "The person can set one: `agentstate sync --remote URL`, or `--remote origin` for the project's own.",
    );
  refuseReadOnlyHistory(state, "sync");
  // The private remote goes first, so that the person's own changes arrive whole before their shared copies do. If it
  // is out of reach, the team still gets its sync.
  const [own] = await Promise.allSettled(remotes.map((other) => syncWith(state, other, options)));
  const result = await syncWith(state, remote, options);
  const snapshots = options.snapshots ? await exchangeSnapshots(state, remote) : undefined;
  if (own?.status === "rejected") throw own.reason;
  return { ...result, snapshots, privateSync: own?.value };
}

/** Sets the remote as typed in `cwd`. Only the person can. */
export async function setRemote(state: State, typed: string, cwd: string, setting = remoteSetting): Promise<void> {
  const names = (await tryGit(["remote"], { cwd: state.project.root })).stdout.toString().split("\n");
  const remote = names.includes(typed) || /^-|^\s*$/.test(typed) ? typed : absoluteUrl(typed, cwd);
  await write(state, "config", (tx) => putSetting(tx, setting, remote));
}
