// Which client takes the next session, given their usage limits.
import { sleep } from "../system/time.ts";
import { type Client, isStopping, type Run, setPhase, type Worker } from "./context.ts";
import { restUntil } from "./decide.ts";

export const POLL_MS = 200;

/** Waits by the wall clock, which goes on while a laptop sleeps. */
export async function waitUntil(run: Run, worker: Worker, until: number): Promise<void> {
  run.emit({ type: "waiting", seat: worker.seat, until });
  setPhase(run, worker, "waiting");
  while (Date.now() < until && !isStopping(run, worker)) await sleep(POLL_MS);
}

/** Returns false if the run should end instead. */
export async function waitOutLimit(run: Run, worker: Worker, until: number): Promise<boolean> {
  if (until >= run.saved.limits.until) {
    const reason = `The client is out of use until ${new Date(until).toLocaleString()}, past the run's time. Give it longer with --until.`;
    run.halt ??= { ending: "out-of-budget", reason };
    return false;
  }
  await waitUntil(run, worker, until);
  return !isStopping(run, worker);
}

export const restedClient = ({ clients }: Run): Client | undefined =>
  clients.find(({ restsUntil }) => restsUntil <= Date.now());

/** The first client that is under no limit, waiting for one if need be. */
export async function nextClient(run: Run, worker: Worker): Promise<Client | undefined> {
  while (!restedClient(run)) {
    const soonest = Math.min(...run.clients.map(({ restsUntil }) => restsUntil));
    if (!(await waitOutLimit(run, worker, soonest))) return undefined;
  }
  return restedClient(run);
}

export function noteLimit(client: Client, { outcome, resetsAt }: { outcome: string; resetsAt?: number }): void {
  if (outcome === "usage-limit") client.restsUntil = restUntil(resetsAt, client.limitsInARow++, Date.now());
  else client.limitsInARow = 0;
}
