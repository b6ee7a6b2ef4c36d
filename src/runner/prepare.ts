// Settles what a run will do before anything is started, and refuses one that cannot work.
import type { Adapter } from "../agents/adapter.ts";
import type { Login } from "../agents/headless.ts";
import { adapterNamed, installedAdapters } from "../agents/registry.ts";
import { chooseEvaluator, type Evaluator } from "../grading/judge/evaluator.ts";
import { readRules } from "../grading/rules.ts";
import { resolveRevision } from "../project/repository.ts";
import { uncommitted } from "../project/snapshot.ts";
import { approvedProvider } from "../records/providers.ts";
import { isGoing, type Limits, lastRuns, liveRuns } from "../records/run.ts";
import * as settings from "../records/settings/runner.ts";
import { readSetting } from "../records/settings/setting.ts";
import { checkSeatName, DEFAULT_SEAT, type State } from "../records/state.ts";
import { tmuxSeats } from "../records/tmux-seat.ts";
import { refuseReadOnlyHistory } from "../records/write.ts";
import { clientsSetUp } from "../setup/installation.ts";
import { UserError, usageError } from "../system/errors.ts";
import { findProgram } from "../system/files.ts";
import { run } from "../system/process.ts";
import { COMMAND_WORKER, commandWorker } from "./command-worker.ts";
import type { SavedRun } from "./context.ts";
import { type LimitOptions, limitsFor } from "./limits.ts";
import { findMissingProgram, missingTool, refuseUnlessGitCanCommit } from "./obstacles.ts";
import { refuseWorker } from "./operator.ts";
import { type Profile, readProfile } from "./profile.ts";
import { readInitScript } from "./smoke.ts";
import { findBranchInUse } from "./workspace/git-state.ts";

export interface RunOptions extends LimitOptions {
  agent?: string[];
  workerCommand?: string;
  model?: string;
  /** How many workers there are. Without it there is one, at the seat that starts the run. */
  seats?: number;
  evaluator?: string;
  evaluatorCommand?: string;
}

export interface RunSetup {
  options: RunOptions;
  clients: { adapter: Adapter; login?: Login }[];
  /** Whether a coordinating agent started it, who may not choose how the work is graded. */
  byAgent: boolean;
  evaluator: string;
  /** Whether the budget can be used up at all. */
  countsCost: boolean;
  /** Every client is on a subscription. */
  notional: boolean;
  seats: string[];
  /** Where work lands. Unset on a detached HEAD. */
  branch?: string;
  /** The person's uncommitted paths, which no worker sees. */
  unseen: string[];
  limits: Limits;
  profile: Profile;
  initScript: string;
  notifyCommand: string;
  maxAttempts: number;
  breaker: number;
  sessionMs: number;
}

const MAX_SEATS = 64;
const LOGIN_MS = 30_000;

export const lastRunOf = (state: State): SavedRun | undefined =>
  lastRuns<SavedRun>(state).find(({ seat }) => seat === state.seat);

export const notLoggedIn = ({ name, program }: Adapter): UserError =>
  new UserError("not-logged-in", `${name} is not logged in.`, `Start \`${program}\`, log in, then try again.`);

/** The clients named or, with none, the first that is installed, preferring one that `init` has set up. */
export function chooseClients(names: string[] | undefined, setUp: string[]): Adapter[] {
  const installed = installedAdapters().filter(({ headless }) => headless);
  const usual = installed.find(({ id }) => setUp.includes(id)) ?? installed[0];
  const chosen = names?.length ? [...new Set(names.map(adapterNamed))] : usual ? [usual] : [];
  const missing = chosen.find(({ program }) => !findProgram(program));
  if (chosen.length > 0 && !missing) return chosen;
  throw new UserError(
    "no-client",
    missing
      ? `${missing.name} is not installed: \`${missing.program}\` is not on PATH.`
      : "No agent client is installed.",
    "Install one, such as Claude Code. `run` can also use any program: see `agentstate config worker-command`.",
  );
}

async function workersFor(state: State, options: RunOptions): Promise<RunSetup["clients"]> {
  if (options.workerCommand && options.agent)
    throw usageError("--agent and --worker-command each name the worker.", "Give one of them.");
  const template = options.workerCommand ?? (options.agent ? "" : readSetting(state, settings.workerCommand));
  if (template) {
    const program = await findMissingProgram(template);
    if (program) throw missingTool(program, "The worker command");
    return [{ adapter: commandWorker(template) }];
  }
  return Promise.all(
    chooseClients(options.agent, clientsSetUp(state)).map(async (adapter) => {
      const { program, headless } = adapter;
      // A provider that waits for approval ends the run before it has begun.
      approvedProvider(state, adapter);
      const asked = headless?.login;
      const login = asked?.read(await run(program, asked.args, { cwd: state.project.root, timeoutMs: LOGIN_MS }));
      if (login?.loggedIn === false) throw notLoggedIn(adapter);
      return { adapter, login };
    }),
  );
}

/** Unless the person has chosen the grader, it is the workers' client: they may have left another for its limit. */
function graderFor(state: State, options: RunOptions, [first]: RunSetup["clients"]): Evaluator {
  const rules = readRules(state);
  const { name, command, model } = rules.evaluator;
  const isOpen = !(name || command || model) && first?.adapter.id !== COMMAND_WORKER;
  return chooseEvaluator(state, rules, {
    ...options,
    evaluator: options.evaluator ?? (isOpen ? first?.adapter.id : undefined),
  });
}

/** A client's name is followed by its model, where one is set. */
const reportsCost = ({ name, command, ask }: Evaluator): boolean =>
  Boolean(command || (ask && adapterNamed(name.replace(/ .*/, "")).headless?.reportsCost));

export const budgetCannotHold = (worker: string, hint: string): UserError =>
  usageError(`${worker} reports no cost, so --budget cannot limit it.`, hint);

function seatNames({ seat }: State, count: number | undefined): string[] {
  if (count === undefined || (count === 1 && seat !== DEFAULT_SEAT)) return [seat];
  if (count < 1 || count > MAX_SEATS) throw usageError(`--seats takes 1 to ${MAX_SEATS}.`, "Give a number in between.");
  const stem = seat === DEFAULT_SEAT ? "worker" : seat;
  return Array.from({ length: count }, (_, index) => checkSeatName(`${stem}-${index + 1}`));
}

/** Two workers in one seat would share a task and a worktree. */
export function refuseClash(state: State, seats: string[]): void {
  const clash = liveRuns(state).find(
    ({ seat, workers }) => seat === state.seat || workers.some((worker) => seats.includes(worker.seat)),
  );
  if (!clash) return;
  throw new UserError(
    "run-going",
    `A run is already going here (process ${clash.pid}).`,
    "End it with `agentstate stop`, or add a worker beside it: `agentstate run --seat NAME --seats 1`.",
  );
}

/** A killed run goes on landing on its own branch, wherever the person has gone since. */
async function chooseBranch({ project }: State, killed: SavedRun | undefined): Promise<string | undefined> {
  const stillExists = killed?.branch && (await resolveRevision(project.root, `refs/heads/${killed.branch}`));
  return stillExists ? killed.branch : findBranchInUse(project);
}

export async function prepareRun(state: State, options: RunOptions): Promise<RunSetup> {
  refuseWorker("run");
  refuseReadOnlyHistory(state, "run");
  const last = lastRunOf(state);
  const killed = last && !last.ending && !isGoing(last) ? last : undefined;
  const limits = limitsFor(options, killed?.limits, Date.now());
  const seats = seatNames(state, options.seats);
  refuseClash(state, seats);
  const open = tmuxSeats(state).find(({ seat }) => seats.includes(seat));
  if (open)
    throw new UserError(
      "seat-open",
      `The seat ${open.seat} is open in tmux, and a run would take its task.`,
      "Give the run seats of its own with --seats N.",
    );
  const clients = await workersFor(state, options);
  const grader = graderFor(state, options, clients);
  const countsCost = clients.some(({ adapter }) => adapter.headless?.reportsCost) || reportsCost(grader);
  if (options.budget !== undefined && !countsCost)
    throw budgetCannotHold(String(clients[0]?.adapter.name), "Limit the run with --until and --max-sessions instead.");
  await refuseUnlessGitCanCommit(state.project);
  return {
    options,
    clients,
    byAgent: state.byAgent,
    evaluator: grader.name,
    countsCost: countsCost || Boolean(limits.budgetGiven),
    notional: clients.every(({ login }) => login?.subscription),
    seats,
    branch: await chooseBranch(state, killed),
    unseen: (await uncommitted(state.project)).map(({ path }) => path),
    limits,
    profile: readProfile(state),
    initScript: readInitScript(state),
    notifyCommand: readSetting(state, settings.notifyCommand),
    maxAttempts: readSetting(state, settings.runAttempts),
    breaker: readSetting(state, settings.runBreaker) * seats.length,
    sessionMs: readSetting(state, settings.runSessionMinutes) * 60_000,
  };
}
