import { unapprovedCheck } from "../../records/foreign-checks.ts";
import type { State } from "../../records/state.ts";
import { gist } from "../../system/gist.ts";
import { randomToken } from "../../system/ids.ts";
import { type RunOptions, runShell } from "../../system/process.ts";
import { plural } from "../../system/text.ts";
import type { Rules } from "../rules.ts";
import type { Scrub } from "./evidence.ts";

export interface Watching {
  signal?: AbortSignal;
  /** Told of each command before it runs, and of each question to the evaluator. */
  onProgress?: (line: string) => void;
}

export interface Outcome {
  passed: boolean;
  timedOut: boolean;
  /** "exited 1", or "ran out of time after 15 minutes". */
  ending: string;
  output: string;
}

/** A command could not be given its chance, which says nothing about the work. */
export class CannotRun extends Error {}

/** The tree's dependencies could not be installed, even afresh. That may be the fault of the work or of the machine. */
export class InstallFailed extends CannotRun {}

export function unlessCannotRun(error: unknown): undefined {
  if (!(error instanceof CannotRun)) throw error;
}

const MAX_OUTPUT_BYTES = 8 * 2 ** 20;

function describeLimit(ms: number): string {
  return ms % 60_000 === 0 ? plural(ms / 60_000, "minute") : plural(Math.ceil(ms / 1000), "second");
}

/** Runs the project's commands in a checkout, and keeps what set-up starts alive until tear-down. */
export class Shell {
  private services?: { stop: AbortController; ended: Promise<unknown>[] };

  constructor(
    private readonly state: State,
    private readonly rules: Rules,
    private readonly checkout: { folder: string; env: NodeJS.ProcessEnv; scrub: Scrub },
    private readonly watching: Watching,
  ) {}

  refuseForeign(command: string): void {
    const foreign = unapprovedCheck(this.state, command);
    if (!foreign) return;
    const state = foreign.ruling ? "was rejected" : "needs your approval";
    throw new CannotRun(`\`${command}\` came by ${foreign.origin} and ${state} in \`agentstate review\`.`);
  }

  async execute(command: string, why: string, options: RunOptions = {}, script = command): Promise<Outcome> {
    const { folder, env, scrub } = this.checkout;
    this.refuseForeign(command);
    this.watching.onProgress?.(scrub(`${why}: ${command}`));
    const chunks: Buffer[] = [];
    let size = 0;
    const timeoutMs = options.timeoutMs ?? this.rules.checkMinutes * 60_000;
    const { code, timedOut } = await runShell(script, {
      cwd: folder,
      env,
      timeoutMs,
      signal: this.watching.signal,
      ...options,
      onOutput(chunk, stream) {
        size += chunk.length;
        chunks.push(chunk);
        while (size > MAX_OUTPUT_BYTES) size -= chunks.shift()?.length ?? size;
        options.onOutput?.(chunk, stream);
      },
    });
    const output = scrub(Buffer.concat(chunks).toString()).replaceAll(`${folder}/`, "");
    const ending = timedOut ? `ran out of time after ${describeLimit(timeoutMs)}` : `exited ${code}`;
    return { passed: code === 0 && !timedOut, timedOut, ending, output };
  }

  async install(command: string): Promise<void> {
    const outcome = await this.execute(command, "install");
    this.watching.signal?.throwIfAborted();
    if (!outcome.passed) throw new InstallFailed(describeFailure("Installing", command, outcome));
  }

  /** Once a command has succeeded its shell stays, and with it whatever was started in the background. */
  async setUp(): Promise<void> {
    const services = { stop: new AbortController(), ended: [] as Promise<unknown>[] };
    this.services = services;
    const stop = (): void => services.stop.abort();
    for (const command of this.rules.setUp) {
      const mark = `ready-${randomToken(12)}`;
      const timer = setTimeout(stop, this.rules.checkMinutes * 60_000);
      this.watching.signal?.addEventListener("abort", stop);
      const outcome = await new Promise<Outcome>((resolve, reject) => {
        const onOutput = (chunk: Buffer): void => {
          if (chunk.includes(mark)) resolve({ passed: true, timedOut: false, ending: "", output: "" });
        };
        const script = `(\n${command}\n) || exit\necho ${mark}\nexec sleep 2147483`;
        const options = { signal: services.stop.signal, timeoutMs: undefined, onOutput };
        services.ended.push(this.execute(command, "set-up", options, script).then(resolve, reject));
      }).finally(() => {
        clearTimeout(timer);
        this.watching.signal?.removeEventListener("abort", stop);
      });
      this.watching.signal?.throwIfAborted();
      const ending = services.stop.signal.aborted ? "ran out of time" : outcome.ending;
      if (!outcome.passed) throw new CannotRun(describeFailure("Set-up", command, { ...outcome, ending }));
    }
  }

  /** Runs after an interrupt too. Gives a warning for each command that failed. */
  async tearDown(): Promise<string[]> {
    const { services } = this;
    if (!services) return [];
    this.services = undefined;
    const warnings: string[] = [];
    for (const command of this.rules.tearDown.filter((command) => !unapprovedCheck(this.state, command))) {
      const { passed, ending } = await this.execute(command, "tear-down", { signal: undefined });
      if (!passed) warnings.push(this.checkout.scrub(`Tear-down failed: \`${command}\` ${ending}.`));
    }
    services.stop.abort();
    await Promise.all(services.ended);
    return warnings;
  }
}

function describeFailure(step: string, command: string, { ending, output }: Outcome): string {
  return `${step} failed: \`${command}\` ${ending}.\n${gist(output, 600)}`.trim();
}
