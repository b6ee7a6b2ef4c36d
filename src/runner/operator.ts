// What a person, or a coordinating agent, can do to a run from outside it.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { appendItems } from "../markdown/edit.ts";
import { quoteBlock } from "../records/quote.ts";
import { find } from "../records/read.ts";
import { liveRuns, runFolder, runKind } from "../records/run.ts";
import type { State } from "../records/state.ts";
import { ANSWERS, type Task, taskKind } from "../records/task.ts";
import { edit } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import type { Location } from "../store/location.ts";
import { requireText, UserError, usageError } from "../system/errors.ts";
import { readIfPresent, replaceFile } from "../system/files.ts";
import { cleanTyped } from "../system/redact.ts";
import { timestamp } from "../system/time.ts";
import { refuseSecondGo, setStatus } from "../tasks/lifecycle.ts";
import { strandedTasks } from "../team/overview.ts";
import { leaveSteering, MAX_STEERING } from "./inbox.ts";
import { stopTmuxSeats } from "./refresh/seats.ts";

export interface Addressed {
  /** The id of the run, or "tmux" for seats that are open there. */
  run: string;
  seats: string[];
}

/** A worker that could steer, stop or answer would be its own operator. */
export function refuseWorker(command: string): void {
  if (!process.env.AGENTSTATE_RUN) return;
  throw new UserError(
    "operator-only",
    `A run's worker cannot use \`agentstate ${command}\`.`,
    "To ask the person something, use `agentstate task block ID --why QUESTION`.",
  );
}

/** Every worker; or, given a seat, that worker or the workers of the run that it started. */
function workersAt(state: State, seat: string | undefined): Addressed[] {
  return liveRuns(state).flatMap((run) => {
    const workers = run.workers.filter(
      (worker) => worker.phase !== "stopped" && (!seat || seat === run.seat || seat === worker.seat),
    );
    return workers.length > 0 ? { run: run.id, seats: workers.map((worker) => worker.seat) } : [];
  });
}

function addressed(state: State, seat: string | undefined): Addressed[] {
  const found = workersAt(state, seat);
  if (found.length > 0) return found;
  throw new UserError(
    "no-run",
    seat ? `No run is going at the seat ${seat}.` : "No run is going.",
    "`agentstate run --list` shows the workers, and `agentstate run` starts one.",
  );
}

const speaker = ({ byAgent, seat }: State): string => (byAgent ? `the agent at the seat ${seat}` : "the person");

/** Records the text with the run, and leaves it for each worker's next tool call. */
export async function steer(state: State, typed: string, { seat }: { seat?: string } = {}): Promise<Addressed[]> {
  refuseWorker("steer");
  const text = cleanTyped(requireText(typed, "The steering"));
  const message = `Steering from ${speaker(state)}, who is watching this run:\n${quoteBlock(text)}`;
  if (message.length > MAX_STEERING)
    throw usageError(
      `Steering has at most ${MAX_STEERING} characters.`,
      "Save longer text with `agentstate note add`, and point to it.",
    );
  const targets = addressed(state, seat);
  await write(state, "steer", (tx) => {
    tx.subject = `Steer: ${text}`;
    for (const { run, seats } of targets) {
      const line = `${timestamp()}, from ${speaker(tx)} to ${seats.join(", ")}: ${text}`;
      edit(tx, runKind, find(tx, runKind, run), (record) => appendItems(record, ["Steering"], [line]));
    }
  });
  for (const worker of targets.flatMap(({ seats }) => seats)) leaveSteering(state, worker, message);
  return targets;
}

const stopFile = (location: Location, seat: string): string => join(runFolder(location, seat), "stop");

export const stopRequest = (location: Location, seat: string): string | undefined =>
  readIfPresent(stopFile(location, seat));

export const clearStopRequest = (location: Location, seat: string): void =>
  rmSync(stopFile(location, seat), { force: true });

/** Asks workers to end after a handoff or, with `now`, at once. A run ends with its last worker. */
export function stopRuns(state: State, { now, seat }: { now?: boolean; seat?: string } = {}): Addressed[] {
  refuseWorker("stop");
  const inTmux = stopTmuxSeats(state, { now, seat });
  const targets = inTmux.length > 0 ? workersAt(state, seat) : addressed(state, seat);
  for (const worker of targets.flatMap(({ seats }) => seats)) {
    if (stopRequest(state, worker) !== "now") replaceFile(stopFile(state, worker), now ? "now" : "soon");
  }
  return inTmux.length > 0 ? [...targets, { run: "tmux", seats: inTmux }] : targets;
}

/** Writes the answer into a blocked or stranded task, where its next attempt reads it, and reopens the task. */
export function answerTask(state: State, id: string, typed: string): Promise<Task> {
  refuseWorker("answer");
  const answer = cleanTyped(requireText(typed, "The answer"));
  return write(state, "answer", (tx) => {
    const task = find(tx, taskKind, id);
    if (task.stored !== "blocked" && !strandedTasks(tx).includes(task))
      throw new UserError(
        "not-blocked",
        `${task.id} is not blocked, so it waits for no answer.`,
        "Use `agentstate steer` to tell a running agent something.",
      );
    refuseSecondGo(tx, task);
    tx.subject = `Answer ${task.id}: ${answer}`;
    const item = `${task.why ? `Blocked: ${task.why}\n` : ""}Answer from ${speaker(tx)}: ${answer}`;
    const answered = edit(tx, taskKind, task, (text) => appendItems(text, [ANSWERS], [item]));
    return setStatus(tx, answered, "todo", { seat: undefined });
  });
}
