import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { type LiveRun, lastRuns, runFolder } from "../records/run.ts";
import type { State } from "../records/state.ts";
import { UserError } from "../system/errors.ts";
import { readIfPresent } from "../system/files.ts";
import { gist } from "../system/gist.ts";
import { executable } from "../system/package.ts";
import { startDetached } from "../system/process.ts";
import { isAlive } from "../system/process-table.ts";
import { sleep } from "../system/time.ts";

/** Starts `agentstate` with these arguments apart from the terminal, and waits until its run can be steered. */
export async function detachRun(state: State, args: string[]): Promise<{ id: string; pid: number; log: string }> {
  const log = join(runFolder(state, state.seat), "log");
  mkdirSync(runFolder(state, state.seat), { recursive: true });
  const descriptor = openSync(log, "w", 0o600);
  const pid = startDetached(process.execPath, [executable, ...args], descriptor, { cwd: state.project.root });
  closeSync(descriptor);
  const started = (): LiveRun | undefined => lastRuns(state).find((run) => run.pid === pid);
  while (pid && isAlive(pid) && !started()) await sleep(50);
  const run = started();
  if (run) return { id: run.id, pid: run.pid, log };
  throw new UserError(
    "run-failed",
    `The run did not start: ${gist(readIfPresent(log) ?? "")}`,
    "Try it without --detach.",
  );
}
