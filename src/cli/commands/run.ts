import { type Command, Option } from "commander";
import { PRESENCE_VARIABLES, SESSION_VARIABLES } from "../../agents/presence.ts";
import { adapterNamed } from "../../agents/registry.ts";
import { rehearseChecks } from "../../grading/rehearse.ts";
import { endingText, lastRuns, liveRuns } from "../../records/run.ts";
import type { State } from "../../records/state.ts";
import { tmuxSeats } from "../../records/tmux-seat.ts";
import { detachRun } from "../../runner/detach.ts";
import { rehearseWorktree } from "../../runner/dry-run.ts";
import { prepareRun, type RunOptions, type RunSetup } from "../../runner/prepare.ts";
import { cleanUpAfterRun } from "../../runner/recover.ts";
import { drive as driveSeat } from "../../runner/refresh/driver.ts";
import { attach, openSeat } from "../../runner/refresh/launch.ts";
import { runTasks } from "../../runner/run.ts";
import { EXIT_CODES, summaryText } from "../../runner/summary.ts";
import { landOnRequest } from "../../runner/waiting.ts";
import { waitingText } from "../../runner/workspace/target.ts";
import { guardJobs } from "../../store/jobs.ts";
import { usageError } from "../../system/errors.ts";
import { redact } from "../../system/redact.ts";
import { indent, plural } from "../../system/text.ts";
import { readyTasks } from "../../tasks/view.ts";
import { dollars, type Outcome, wholeNumber, withState } from "../action.ts";
import { isTerminal, warn } from "../output.ts";
import { liveLines, runPrinter, setupText } from "../run-text.ts";
import { watching } from "../watching.ts";

interface Flags extends RunOptions {
  dryRun?: boolean;
  detach?: boolean;
  list?: boolean;
  finish?: string | true;
  cleanUp?: boolean;
  tmux?: boolean;
  drive?: boolean;
}

const HELP = `
Examples:
  agentstate run --dry-run
  agentstate run --until 60h --budget 150 --detach
  agentstate run --agent claude,codex --seats 4
  agentstate run --tmux --seat api -- --permission-mode acceptEdits

Exit codes: 0 finished, 1 failed, 4 stalled, 5 blocked, 6 out of budget, time or sessions, 7 stopped.`;

const UNATTENDED = [
  "workerCommand",
  "seats",
  "until",
  "budget",
  "maxSessions",
  "evaluator",
  "evaluatorCommand",
  "dryRun",
];

function listing(state: State): Outcome {
  const runs = liveRuns(state);
  const lines = runs.map((run) => {
    const [totals, ...workers] = liveLines(state, run);
    return `${run.id} (process ${run.pid}): ${totals}\n${indent(workers.join("\n"))}`;
  });
  const seats = tmuxSeats(state);
  for (const { seat, client, refreshes, note } of seats)
    lines.push(`${seat} (${client} in tmux): ${plural(refreshes, "refresh", "refreshes")}${note && `; ${note}`}`);
  const text = lines.length > 0 ? lines : ["No run is going.", ...lastRuns(state).map(endingText)];
  return { json: [...runs, ...seats], text: text.join("\n") };
}

async function inTmux(state: State, { agent, model, detach, drive }: Flags, args: string[]): Promise<Outcome> {
  if (drive) {
    await driveSeat(state, adapterNamed(agent?.[0] ?? ""), args);
    return { json: {}, text: "" };
  }
  const seat = await openSeat(state, { agent, model, args });
  if (!detach && isTerminal(0) && isTerminal(1)) await attach(state, seat);
  const named = `--seat ${seat.seat}`;
  const text = tmuxSeats(state).some(({ pid }) => pid === seat.pid)
    ? `The seat ${seat.seat} ${seat.wasOpen ? "was already" : "is"} open in tmux. See it with \`agentstate run --tmux ${named}\`, and end it with \`agentstate stop ${named}\`.`
    : `The seat ${seat.seat} has ended.`;
  return { json: seat, text };
}

async function dryRun(state: State, setup: RunSetup): Promise<Outcome> {
  const watched = { ...watching(), onProgress: warn };
  const checks = [...(await rehearseChecks(state, watched)), ...(await rehearseWorktree(state, setup, watched))];
  const ready = readyTasks(state).length;
  const { limits, profile, seats, clients } = setup;
  const workers = clients.map(({ adapter, login }) => ({ id: adapter.id, ...login }));
  const commands = [...profile.git, ...profile.project, ...profile.allowed];
  return {
    json: { workers, seats, limits, profile: commands, ready, checks },
    text: [
      setupText(setup),
      `Tasks:   ${ready} ready`,
      ...checks.map(({ level, message }) => `Checks:  ${level === "ok" ? "" : `${level}: `}${redact(message)}`),
    ].join("\n"),
    exitCode: checks.some(({ level }) => level === "problem") ? 1 : 0,
  };
}

async function landed(state: State, branch: string | undefined): Promise<Outcome> {
  const waiting = await landOnRequest(state, branch, { ...watching(), onProgress: warn });
  if (!waiting) return { json: { landed: true }, text: "The work that waited has landed." };
  return { json: { landed: false, waiting }, text: waitingText(waiting), exitCode: EXIT_CODES.blocked };
}

async function detached(state: State, setup: RunSetup): Promise<Outcome> {
  const args = process.argv.slice(2).filter((word) => word !== "--detach" && word !== "--json");
  const run = await detachRun(state, args);
  const next = "Watch it with `agentstate run --list`, and end it with `agentstate stop`.";
  return {
    json: run,
    text: `${setupText(setup)}\n${run.id} is going as process ${run.pid}. Its log is ${run.log}.\n${next}`,
  };
}

async function attached(state: State, setup: RunSetup, json: boolean): Promise<Outcome> {
  // A run that a coordinating agent starts is no part of that agent's session.
  for (const name of [...SESSION_VARIABLES, ...PRESENCE_VARIABLES]) delete process.env[name];
  const printer = runPrinter(state, { json, seats: setup.seats.length > 1 });
  const summary = await runTasks(state, setup, { emit: printer.show, signal: watching().signal }).finally(printer.end);
  return { json: summary, text: summaryText(summary), exitCode: summary.exitCode };
}

export function register(program: Command): void {
  program
    .command("run")
    .description("Work through the tasks unattended: a fresh session for each, evaluated, then committed")
    .argument("[client-args...]", "with --tmux: arguments for the client, after --")
    .option("--agent <names>", "the clients to use; the next takes over at a usage limit", (names) => names.split(","))
    .option("--worker-command <command>", "use a program as the worker (default: the `worker-command` setting)")
    .option("--model <name>", "the workers' model")
    .option("--seats <n>", "this many workers at once, each in its own worktree", wholeNumber)
    .option("--until <time>", "when to end: 12h, 3d, 07:30 or a date (default: 8h)")
    .option("--budget <dollars>", "the most to spend, evaluation included (default: 20)", dollars)
    .option("--max-sessions <n>", "the most sessions to start (default: 200)", wholeNumber)
    .option("--evaluator <name>", "the client that judges prose criteria, or none")
    .option("--evaluator-command <command>", "a program that judges them")
    .option("--dry-run", "check the login, the profile, git and the project's checks, and start no session")
    .option("--detach", "go on in the background, after the terminal closes")
    .option("--list", "show the runs that are going, and their workers")
    .addOption(
      new Option(
        "--finish [branch]",
        "land the work that waits for a branch (default: the current one), and start no session",
      ).conflicts([...UNATTENDED, "detach", "list", "tmux"]),
    )
    .addOption(
      new Option("--tmux", "work in the client yourself, while it refreshes its own context").conflicts(UNATTENDED),
    )
    .addOption(new Option("--drive").hideHelp())
    .addOption(new Option("--clean-up").hideHelp())
    .addHelpText("after", HELP)
    .action(
      withState(async (state, args: string[], flags: Flags, command: Command) => {
        const { dryRun: rehearses, detach, list, finish, cleanUp, tmux, drive, ...options } = flags;
        if (list) return listing(state);
        if (tmux || drive) return inTmux(state, flags, args);
        if (args.length > 0)
          throw usageError("Only --tmux takes arguments for the client.", "Add --help to see how the command is used.");
        if (cleanUp) return { json: await cleanUpAfterRun(state), text: "" };
        await guardJobs(state);
        if (finish !== undefined) return landed(state, finish === true ? undefined : finish);
        const setup = await prepareRun(state, options);
        if (rehearses) return dryRun(state, setup);
        return detach ? detached(state, setup) : attached(state, setup, Boolean(command.optsWithGlobals().json));
      }),
    );
}
