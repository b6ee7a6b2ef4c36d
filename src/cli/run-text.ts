// How a run looks in a terminal, or in a log.
import type { Fullness } from "../records/fullness.ts";
import type { LiveRun } from "../records/run.ts";
import type { State } from "../records/state.ts";
import { COMMAND_WORKER } from "../runner/command-worker.ts";
import type { RunEvent } from "../runner/context.ts";
import type { RunSetup } from "../runner/prepare.ts";
import { contextOf } from "../runner/session.ts";
import { notionalText } from "../runner/summary.ts";
import { redact } from "../system/redact.ts";
import { clip, indent, oneLine, plural } from "../system/text.ts";
import { emit, isTerminal, print, styled, warn } from "./output.ts";

const when = (time: number): string => new Date(time).toLocaleString();

export function setupText(setup: RunSetup): string {
  const { clients, seats, unseen, limits, profile, branch, maxAttempts, evaluator, countsCost, notional } = setup;
  const isProgram = clients[0]?.adapter.id === COMMAND_WORKER;
  const hours = Number(((limits.until - Date.now()) / 3_600_000).toFixed(1));
  const budget = countsCost
    ? `, $${limits.budgetUsd}${notionalText(notional)} ${isProgram ? "for" : "with"} evaluation`
    : "";
  const bound =
    limits.budgetGiven && !isProgram
      ? "the budget is charged an estimate for its time"
      : "only the caps on sessions and time bound it";
  const permitted = [
    "edits in the project",
    "agentstate's safe commands",
    `git ${profile.git.map((command) => command.slice("git ".length)).join("/")}`,
    ...profile.project,
    "each task's checks",
    ...profile.allowed,
  ];
  const boxed = clients.filter(({ adapter }) => adapter.headless?.sandboxed);
  const profiles = [
    ...(boxed.length < clients.length ? [[...new Set(permitted)].join(", ")] : []),
    ...boxed.map(({ adapter }) => `${adapter.name} runs any command, inside its own sandbox`),
  ];
  const rows = {
    Worker: clients.map(({ adapter, login }) => adapter.name + (login ? " (logged in)" : "")).join(", then "),
    Grader: evaluator === "none" ? "checks alone; a task with prose criteria cannot be verified" : evaluator,
    Billing: clients
      .flatMap(({ adapter, login }) => [
        login?.keyVariable && `${login.keyVariable} is set, so that key is billed, not a subscription`,
        !adapter.headless?.reportsCost && `${isProgram ? "a program" : adapter.name} reports no cost, so ${bound}`,
      ])
      .filter(Boolean)
      .join("; "),
    Seats: `${seats.join(", ")}, ${seats.length > 1 ? "each " : ""}in its own worktree; work lands on ${branch ?? "the detached HEAD"}`,
    Unseen:
      unseen.length > 0 &&
      `uncommitted changes are not seen by workers, and stay as they are: ${clip(oneLine(unseen.join(", ")), 200)}`,
    Limits: `${plural(limits.maxSessions, "session")}, ${plural(hours, "hour")} (until ${when(limits.until)})${budget}, ${plural(maxAttempts, "attempt")} a task`,
    Profile: isProgram ? "none: a worker command runs with your own rights" : profiles.join("; "),
  };
  return redact(
    Object.entries(rows)
      .flatMap(([name, value]) => (value ? `${`${name}:`.padEnd(9)}${value}` : []))
      .join("\n"),
  );
}

const contextText = ({ percent, tokens }: Fullness): string =>
  `context ${percent === undefined ? `${Math.round(tokens / 1000)}k tokens` : `${percent}%`}`;

export function liveLines(state: State, run: LiveRun): string[] {
  const workers = run.workers.map(({ seat, phase, task, stopping }) => {
    const context = phase === "working" ? contextOf(state, run.id, seat) : undefined;
    const doing = `${seat}: ${phase}${task ? ` ${task.id} ${clip(oneLine(task.title), 40)}` : ""}`;
    return [doing, context && contextText(context), stopping && phase !== "stopped" && "stopping"]
      .filter(Boolean)
      .join(", ");
  });
  const cost = `$${run.costUsd.toFixed(2)} of $${run.limits.budgetUsd}${run.notional ? " (notional)" : ""}`;
  return [`${run.verified} verified, ${cost}`, ...workers];
}

function eventText(event: Exclude<RunEvent, { type: "tick" }>): string {
  const name = "task" in event ? `${event.task.id} ${event.task.title}` : "";
  switch (event.type) {
    case "started":
      return `${event.resumed ? "Resuming the run that was killed.\n" : ""}${setupText(event.setup)}`;
    case "session":
      return `${styled("cyan", `Session ${event.number}`)} (${event.client}): ${name}`;
    case "progress":
      return styled("dim", indent(event.text));
    case "landed": {
      const label = event.verified ? styled("green", "Verified") : styled("yellow", "Not fully graded");
      const commit = event.commit ? `, committed as ${event.commit.slice(0, 7)}` : "";
      const waits = event.waitsBecause ? `. It waits on the runner's branch, because ${event.waitsBecause}` : "";
      return `${label}: ${name}${commit}${waits}`;
    }
    case "waiting":
      return `Waiting until ${when(event.until)}.`;
    case "notice":
      return event.text;
    default: {
      const label = { failed: "Not verified", blocked: "Blocked", question: "Question", regressed: "Reopened" };
      return `${styled("red", label[event.type])}: ${name}\n${indent(event.text)}`;
    }
  }
}

const CLEAR_LINE = "\r\x1b[2K";

/** Prints events as lines, on stderr under `--json`. A terminal also gets a live line below them. */
export function runPrinter(
  state: State,
  { json, seats }: { json: boolean; seats: boolean },
): { show(event: RunEvent): void; end(): void } {
  const isLive = isTerminal(2) && process.env.TERM !== "dumb";
  let shown = "";
  const showLive = (line: string): void => {
    if (line !== shown) emit(2, CLEAR_LINE + line);
    shown = line;
  };
  return {
    show(event) {
      try {
        if (event.type === "tick") {
          if (isLive) showLive(clip(liveLines(state, event.run).join(" | "), (process.stderr.columns || 80) - 1));
          return;
        }
        showLive("");
        (json ? warn : print)(redact(`${seats && "seat" in event ? `[${event.seat}] ` : ""}${eventText(event)}`));
      } catch {
        // A terminal that has gone must not cost the run its checkpoint.
      }
    },
    end: () => showLive(""),
  };
}
