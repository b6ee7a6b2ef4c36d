// A contained program has a process group of its own, so it would outlive a command that gets `kill -9`.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, readCache, writeCache } from "../system/files.ts";
import { executable } from "../system/package.ts";
import { endJob, type Job, startWatchdog, watchJobs } from "../system/process.ts";
import { isAlive, processInfo } from "../system/process-table.ts";
import type { Location } from "./location.ts";

/** Beside the history: an agent that could write here could have any process ended. */
const jobsFolder = ({ history }: Location): string => join(history, "jobs");

/** Ends the programs of commands that are dead. Each file is named for its command's process. */
export async function endOrphans(location: Location): Promise<void> {
  const folder = jobsFolder(location);
  for (const name of ifPresent(() => readdirSync(folder)) ?? []) {
    const [, pid, started] = name.match(/^(\d+)-(\d+)\.json$/) ?? [];
    if (!pid || isAlive(Number(pid), Number(started))) continue;
    await Promise.all((readCache<Job[]>(join(folder, name)) ?? []).map(endJob));
    rmSync(join(folder, name), { force: true });
  }
}

/** If this process is killed, a watchdog ends its programs at once; failing that, the next caller of this does. */
export async function guardJobs(location: Location): Promise<void> {
  await endOrphans(location);
  const file = join(jobsFolder(location), `${process.pid}-${processInfo(process.pid)?.started ?? 0}.json`);
  let dismiss: (() => void) | undefined;
  watchJobs((jobs) => {
    if (jobs.length > 0) {
      writeCache(file, jobs);
      dismiss ??= startWatchdog(process.execPath, [executable, "doctor", "--clean-up"], { cwd: location.project.root });
      return;
    }
    rmSync(file, { force: true });
    dismiss?.();
    dismiss = undefined;
  });
}
