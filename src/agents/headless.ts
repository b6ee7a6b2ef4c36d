import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "../system/errors.ts";
import { type RunOptions, type RunResult, run } from "../system/process.ts";
import { PRESENCE_VARIABLES, SESSION_VARIABLES } from "./presence.ts";
import type { ProviderSettings } from "./provider.ts";

/** The project's choice of provider and login, and the checkout in which it was found. */
export interface ProjectProvider {
  root: string;
  settings: ProviderSettings;
}

/** A fresh session with nobody at the terminal. */
export interface SessionRequest extends Pick<RunOptions, "env" | "timeoutMs" | "signal" | "onStart"> {
  /** A reader has read-only tools, and none of the project's hooks, instructions or memory. A worker has them all. */
  role: "reader" | "worker";
  cwd: string;
  prompt: string;
  /** From `approvedProvider`. */
  provider: ProjectProvider;
  /** A reader's system prompt. */
  instructions?: string;
  /** Gives a reader a shell as well, where the client can. */
  canRun?: boolean;
  /** JSON Schema, draft 7, of the answer wanted. */
  schema?: object;
  /** Commands that a worker may run without asking, each as the words that it starts with. */
  allowedCommands?: string[];
  /** Folders outside `cwd` that a worker may read and write. */
  folders?: string[];
  model?: string;
  maxUsd?: number;
}

export interface SessionResult {
  /** A service that is down or out of reach counts as a usage limit: both pass, and neither is the work's fault. */
  outcome: "finished" | "usage-limit" | "not-logged-in" | "out-of-budget" | "timed-out" | "failed";
  /** The last message, or what went wrong. */
  text: string;
  /** The answer to `schema`, not yet validated. */
  answer?: unknown;
  costUsd: number;
  /** A worker command failed because the shell could not find a program. */
  lacksProgram?: boolean;
  /** The model that wrote the last message, where the client's output names it. */
  model?: string;
  /** When a usage limit ends, in milliseconds since 1970, where the client says. */
  resetsAt?: number;
  /** What the agent tried and was not allowed to do. */
  denials: { tool: string; detail: string }[];
  clientSession?: string;
}

export interface Login {
  loggedIn: boolean;
  /** Costs are then notional. */
  subscription: boolean;
  /** The variable whose API key will be billed. */
  keyVariable?: string;
}

/** How one client is run headless. */
export interface Headless {
  /** `scratch` is an empty folder for files that the flags name. It is removed afterwards. */
  command(
    request: SessionRequest,
    scratch: string,
  ): { args: string[]; input?: string } & Pick<RunOptions, "env" | "cwd">;
  /** Reads the outcome from the client's structured output, never from the agent's words. */
  result(output: RunResult): SessionResult;
  /** Reads a checkout's settings that choose the provider and login, for a client that lets a project choose them. */
  readProvider?(root: string): ProviderSettings;
  /** Whether this process runs inside a session whose login a new session would not get. */
  withholdsLogin?(): boolean;
  /** Without this, `costUsd` is always 0, and no budget can hold. */
  reportsCost?: true;
  /** A worker runs the project's hooks even in a folder that the person has never trusted, such as a new worktree. */
  hooksNeedNoTrust?: true;
  /** A worker may run any command inside the client's sandbox, and `allowedCommands` means nothing. */
  sandboxed?: true;
  /** How to ask the client about its login without calling a model. `read` gives nothing where it cannot tell. */
  login?: { args: string[]; read(output: RunResult): Login | undefined };
}

export async function runHeadless(
  { program, name, headless }: { program: string; name: string; headless?: Headless },
  request: SessionRequest,
): Promise<SessionResult> {
  if (!headless)
    throw new UserError("no-headless", `agentstate cannot run ${name} unattended.`, "Choose another client.");
  const scratch = mkdtempSync(join(tmpdir(), "agentstate-session-"));
  try {
    const { args, input, env, cwd = request.cwd } = headless.command(request, scratch);
    // The new session must not be taken for the one that this command may be running in.
    const unset = Object.fromEntries(
      [...SESSION_VARIABLES, ...PRESENCE_VARIABLES].map((variable) => [variable, undefined]),
    );
    const silenced = request.role === "reader" ? { AGENTSTATE: "off" } : {};
    const output = await run(program, args, {
      ...request,
      cwd,
      input,
      contained: true,
      // On SIGINT a client still says what it has spent.
      interruptsFirst: headless.reportsCost,
      env: { ...unset, ...silenced, ...env, ...request.env },
    });
    const result = headless.result(output);
    return output.timedOut ? { ...result, outcome: "timed-out", text: `${name} ran out of time.` } : result;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
