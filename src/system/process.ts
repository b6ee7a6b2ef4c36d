import { spawn } from "node:child_process";
import { errorCode, UserError } from "./errors.ts";
import { findProgram } from "./files.ts";
import { randomToken } from "./ids.ts";
import { descendants, isAlive, processInfo } from "./process-table.ts";
import { sleep } from "./time.ts";

/** Names a contained program, so that `endJob` can end it even from a later process. */
export interface Job {
  pid: number;
  started: number;
  mark: string;
  /** When it began, by the clock, for a system that does not tell `started`. */
  began?: number;
}

export interface RunOptions {
  cwd?: string;
  /** Added to this process's environment. An undefined value removes the variable. */
  env?: NodeJS.ProcessEnv;
  input?: string | Uint8Array;
  /** Without `input`, the program reads this process's own standard input. */
  sharesStdin?: boolean;
  /** Receives output as it comes; the result's `stdout` and `stderr` then stay empty. */
  onOutput?: (chunk: Buffer, stream: "stdout" | "stderr") => void;
  /** Hands the program this process's terminal, or sends its output to an open file or nowhere. */
  stdio?: "inherit" | "ignore" | number;
  /** Leaves no descendant behind, however the program ends. Implied by `timeoutMs` and `signal`. */
  contained?: boolean;
  timeoutMs?: number;
  signal?: AbortSignal;
  /** At the time-out or the signal, the program gets SIGINT and a moment to end by itself. */
  interruptsFirst?: boolean;
  onStart?: (job: Job) => void;
}

export interface RunResult {
  /** The exit code, or 128 plus the number of the signal that ended the program. */
  code: number;
  stdout: Buffer;
  stderr: string;
  timedOut: boolean;
}

/** Git gives these to its hooks. Inherited, they point every git command at the hook's repository and index. */
const GIT_HOOK_VARIABLES =
  /^GIT_(DIR|COMMON_DIR|(IMPLICIT_)?WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|GRAFT_FILE|SHALLOW_FILE|(INTERNAL_SUPER_)?PREFIX|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|CONFIG|CONFIG_PARAMETERS|AUTHOR_\w+)$/;
const SIGNAL_NUMBERS: Record<string, number> = {
  SIGHUP: 1,
  SIGINT: 2,
  SIGABRT: 6,
  SIGKILL: 9,
  SIGSEGV: 11,
  SIGTERM: 15,
};
const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const GRACE_MS = 2000;

let inherited: NodeJS.ProcessEnv | undefined;

function environment(added: NodeJS.ProcessEnv | undefined): NodeJS.ProcessEnv {
  inherited ??= Object.fromEntries(Object.entries(process.env).filter(([name]) => !GIT_HOOK_VARIABLES.test(name)));
  return { ...inherited, ...added };
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** A living program and its descendants, where there is no /proc. Undefined if a later process has its pid. */
async function familyByPs({ pid, began = Date.now() }: Job): Promise<number[] | undefined> {
  const columns = ["pid=", "ppid=", "lstart="].flatMap((column) => ["-o", column]);
  const table = await run("ps", ["-A", ...columns], { env: { LC_ALL: "C", TZ: "UTC0" } }).catch(() => undefined);
  const rows = [...String(table?.stdout).matchAll(/^ *(\d+) +(\d+) +(.+)/gm)];
  if (rows.some(([, own, , start]) => Number(own) === pid && Date.parse(`${start} UTC`) > began + GRACE_MS))
    return undefined;
  const family = new Set([pid]);
  for (const member of family)
    for (const [, own, parent] of rows) if (Number(parent) === member) family.add(Number(own));
  return [...family];
}

/** Ends a contained program and all that it started: SIGTERM, then SIGKILL for what is left after a grace period. */
export async function endJob(job: Job): Promise<void> {
  const { pid, started, mark } = job;
  if (process.platform === "win32") {
    await run("taskkill", ["/pid", String(pid), "/t", "/f"]);
    return;
  }
  const family = started || !isAlive(pid) ? [] : await familyByPs(job);
  if (!family) return;
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    const members = started ? descendants(pid, started, mark) : family;
    const pidWasReused = isAlive(pid) && !isAlive(pid, started);
    const group = pidWasReused ? [] : [-pid];
    if (![...group, ...members].filter((target) => send(target, signal)).length) return;
    const anyLeft = (): boolean =>
      members.some((member) => isAlive(member)) || (!started && group.some((target) => send(target, 0)));
    for (let waited = 0; waited < GRACE_MS && anyLeft(); waited += 10) await sleep(10);
  }
}

const jobs = new Set<Job>();
let onJobsChange: ((running: Job[]) => void) | undefined;

/** For a process that saves its contained programs, so that another can end them if this one is killed. */
export function watchJobs(listener: typeof onJobsChange): void {
  onJobsChange = listener;
}

/** A contained program is outside the terminal's process group, so Ctrl-C has to be passed on. */
async function passOnInterrupt(signal: NodeJS.Signals): Promise<void> {
  const handledElsewhere = process.listenerCount(signal) > 1;
  if (handledElsewhere) return;
  interrupted = Promise.all([...jobs].map(endJob)).then(() => process.exit(128 + (SIGNAL_NUMBERS[signal] ?? 0)));
}
let interrupted: Promise<never> | undefined;

function track(job: Job): () => void {
  if (jobs.size === 0) for (const signal of INTERRUPTS) process.on(signal, passOnInterrupt);
  jobs.add(job);
  onJobsChange?.([...jobs]);
  return () => {
    jobs.delete(job);
    onJobsChange?.([...jobs]);
    if (jobs.size === 0) for (const signal of INTERRUPTS) process.off(signal, passOnInterrupt);
  };
}

/** Windows starts no `.cmd` file by itself. npm puts a shell script beside each, which Git's `sh` can run. */
function startable(command: string, args: string[]): [string, string[]] {
  if (process.platform !== "win32" || command === "git") return [command, args];
  const file = findProgram(command) ?? command;
  return file.endsWith(".cmd") ? startable("sh", ["-c", 'exec "$0" "$@"', command, ...args]) : [file, args];
}

/** The one place that starts programs. It is asynchronous because Codex's sandbox breaks Node's synchronous spawn. */
export async function run(command: string, args: string[], options: RunOptions = {}): Promise<RunResult> {
  const { cwd, input, onOutput, stdio, timeoutMs, signal } = options;
  const contained = options.contained ?? (timeoutMs !== undefined || signal !== undefined);
  const mark = `AGENTSTATE_JOB_${randomToken(12)}`;
  const stdin = options.sharesStdin ? "inherit" : "ignore";
  const child = spawn(...startable(command, args), {
    cwd,
    env: environment(contained ? { ...options.env, [mark]: "1" } : options.env),
    stdio: stdio === "inherit" ? stdio : [input === undefined ? stdin : "pipe", stdio ?? "pipe", stdio ?? "pipe"],
    detached: contained && stdio !== "inherit" && process.platform !== "win32",
    windowsHide: true,
  });
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.on("data", (chunk: Buffer) => (onOutput ? onOutput(chunk, name) : output[name].push(chunk)));
  }
  // A program may exit without reading its input; its exit code tells the story.
  child.stdin?.on("error", () => {}).end(input);
  const closed = new Promise<void>((resolve) => child.on("close", () => resolve()));
  const exited = new Promise<number>((resolve, reject) => {
    child.on("exit", (code, endedBy) => resolve(code ?? 128 + (SIGNAL_NUMBERS[endedBy ?? ""] ?? 0)));
    child.on("error", (error) => reject(errorCode(error) === "ENOENT" ? missingProgram(command) : error));
  });

  let timedOut = false;
  if (contained && child.pid) {
    const job = { pid: child.pid, started: processInfo(child.pid)?.started ?? 0, mark, began: Date.now() };
    const untrack = track(job);
    let grace: NodeJS.Timeout | undefined;
    const end = (): void => {
      if (options.interruptsFirst && send(job.pid, "SIGINT")) grace ??= setTimeout(() => endJob(job), 2 * GRACE_MS);
      else void endJob(job);
    };
    const onTimeout = (): void => {
      timedOut = true;
      end();
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(onTimeout, Math.min(timeoutMs, 2 ** 31 - 1));
    signal?.addEventListener("abort", end);
    if (signal?.aborted) end();
    options.onStart?.(job);
    await exited;
    clearTimeout(timer);
    clearTimeout(grace);
    signal?.removeEventListener("abort", end);
    await endJob(job);
    await interrupted;
    untrack();
    // A descendant that escaped may hold the pipes open for ever.
    setTimeout(() => child.stdio.map((stream) => stream?.destroy()), GRACE_MS).unref();
  }
  const code = await exited;
  await closed;
  return { code, stdout: Buffer.concat(output.stdout), stderr: Buffer.concat(output.stderr).toString(), timedOut };
}

export const runShell = (command: string, options?: RunOptions): Promise<RunResult> =>
  run("sh", ["-c", command], options);

/** Starts a program that outlives this one and its terminal, writing to the open file `log`. Returns its pid. */
export function startDetached(
  command: string,
  args: string[],
  log: number,
  options: RunOptions = {},
): number | undefined {
  const env = environment(options.env);
  const child = spawn(command, args, {
    cwd: options.cwd,
    env,
    stdio: ["ignore", log, log],
    detached: true,
    windowsHide: true,
  });
  child.unref();
  return child.pid;
}

/** Runs a program if this process dies, even by `kill -9`, which closes the pipe that it waits on. Returns its dismissal. */
export function startWatchdog(command: string, args: string[], { cwd, env }: RunOptions = {}): () => void {
  const child = spawn(...startable("sh", ["-c", 'read -r dismissed || exec "$@"', "sh", command, ...args]), {
    cwd,
    env: environment(env),
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    windowsHide: true,
  });
  // Without `sh` there is no watchdog, and the next process cleans up.
  for (const part of [child, child.stdin]) part.on("error", () => {});
  return () => child.stdin.end("\n");
}

const missingProgram = (command: string): UserError =>
  new UserError("missing-program", `\`${command}\` could not be started.`, "Install it, or add its folder to PATH.");
