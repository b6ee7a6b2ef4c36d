import { setFields, setSectionText } from "../markdown/edit.ts";
import { dropWaits, frozenKind, newestFrozen } from "../records/frozen.ts";
import { list } from "../records/read.ts";
import { type Ending, type RunTotals, runKind } from "../records/run.ts";
import type { State } from "../records/state.ts";
import type { Task } from "../records/task.ts";
import { byUrgency } from "../records/task-graph.ts";
import { create, edit } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { redactDeep } from "../system/redact.ts";
import { compareText, plural } from "../system/text.ts";
import { timestamp } from "../system/time.ts";
import type { Run, SavedRun } from "./context.ts";
import type { Halt } from "./decide.ts";
import { standingOf } from "./standing.ts";
import { describeShelved, readShelf } from "./workspace/shelf.ts";
import { type WaitingWork, waitingText } from "./workspace/target.ts";

export const EXIT_CODES: Record<Ending, number> = {
  finished: 0,
  failed: 1,
  stalled: 4,
  blocked: 5,
  "out-of-budget": 6,
  stopped: 7,
};

interface OpenTask {
  id: string;
  title: string;
  status: string;
  /** What it needs, where that is more than its turn. */
  why?: string;
}

export interface RunSummary extends RunTotals, Halt {
  id: string;
  exitCode: number;
  unpriced: number;
  open: OpenTask[];
  /** Finished work that could not land on the person's branch. */
  waiting?: WaitingWork;
  notices: string[];
}

const AGENTS_DROP = "You have not agreed to that. Rule on it with `agentstate review`.";

/** All that keeps the run from being finished. */
export function openTasks(state: State, saved: SavedRun): OpenTask[] {
  const { graph, isOwed, isUnlanded } = standingOf(state, saved);
  const need = (task: Task): string | undefined => {
    const { id, stored, why, seat, assignee, after } = task;
    if (stored === "blocked") return `${why ?? "No reason was given."} Answer with \`agentstate answer ${id} TEXT\`.`;
    if (stored === "dropped") return AGENTS_DROP;
    if (stored === "doing" && task.once)
      return `It was begun, and must happen only once. Settle it with \`agentstate task done ${id}\` or \`task reopen\`.`;
    if (stored === "doing") return `The seat ${seat ?? state.seat} holds it.`;
    if (stored === "done")
      return isOwed(task)
        ? `It is not verified. \`agentstate evaluate ${id}\` says what it needs.`
        : "It has not landed yet.";
    if (assignee) return `It is in the queue of the seat ${assignee}.`;
    return after.length > 0 ? `It comes after ${after.join(", ")}.` : undefined;
  };
  const isOpen = (task: Task): boolean =>
    task.stored === "done" ? isOwed(task) || isUnlanded(task) : task.stored !== "dropped" || graph.dropWaits(task);
  const shelf = readShelf(state);
  const inWorktree = (id: string): string => {
    const work = Object.values(saved.work).find(({ task }) => task === id);
    return work ? ` Its work is in ${work.folder}.` : "";
  };
  const open = graph.tasks
    .filter(isOpen)
    .sort((a, b) => Number(a.stored === "todo") - Number(b.stored === "todo") || byUrgency(a, b))
    .map((task) => {
      const kept = shelf.has(task.id) ? ` ${describeShelved(state.project, task.id)}` : inWorktree(task.id);
      return {
        id: task.id,
        title: task.title,
        status: graph.status(task),
        why: `${need(task) ?? ""}${kept}` || undefined,
      };
    });
  const deleted = list(state, frozenKind)
    .filter((record) => record.status === "deleted" && newestFrozen(state, String(record.task)) === record)
    .map(({ task = "", title }) => ({ id: task, title, status: "deleted", why: AGENTS_DROP }))
    .filter(({ id }) => !graph.get(id) && dropWaits(state, id));
  return [...deleted.sort((a, b) => compareText(a.id, b.id)), ...open];
}

export function summarise(run: Run, halt: Halt, open: OpenTask[], waiting?: WaitingWork): RunSummary {
  const { id, sessions, costUsd, notional, verified, unpriced } = run.saved;
  const totals = { sessions, costUsd, notional, verified, unpriced };
  return redactDeep({
    id,
    ...halt,
    exitCode: EXIT_CODES[halt.ending],
    ...totals,
    open,
    waiting,
    notices: [...run.notices],
  });
}

export const notionalText = (notional: boolean): string => (notional ? " (notional: you are on a subscription)" : "");

const SHOWN = 15;

export function summaryText(summary: RunSummary): string {
  const { ending, reason, verified, sessions, costUsd, notional, unpriced, open, waiting, notices } = summary;
  const estimated = unpriced > 0 ? `, with an estimate for ${plural(unpriced, "session")} that reported no cost` : "";
  const more = open.length > SHOWN ? [`… and ${open.length - SHOWN} more: \`agentstate task list\``] : [];
  return [
    `${ending.charAt(0).toUpperCase()}${ending.slice(1).replaceAll("-", " ")}. ${reason}`,
    `${plural(verified, "task")} verified in ${plural(sessions, "session")}, for $${costUsd.toFixed(2)}${notionalText(notional)}${estimated}.`,
    ...[
      ...open.slice(0, SHOWN).map(({ id, status, title, why }) => `${id} ${status}: ${title}${why ? `. ${why}` : ""}`),
      ...more,
      ...notices.slice(-SHOWN),
      ...(waiting ? [waitingText(waiting)] : []),
    ].map((line) => `- ${line}`),
  ].join("\n");
}

/** Makes the run's record, or brings it up to date. */
export const recordRun = (state: State, saved: SavedRun, summary?: RunSummary): Promise<void> =>
  write(state, "run", (tx) => {
    const { id, seat, sessions, verified, notional, costUsd, workers } = saved;
    const status = summary?.ending ?? "running";
    const fields = {
      status,
      sessions,
      verified,
      cost: Number(costUsd.toFixed(4)),
      notional,
      ended: summary && timestamp(),
    };
    tx.subject = `Run ${id}: ${status}`;
    const record =
      list(tx, runKind).find((known) => known.id === id) ??
      create(
        tx,
        runKind,
        { fields: { seat }, title: `Run with ${workers.map((worker) => worker.seat).join(", ")}` },
        id,
      );
    edit(tx, runKind, record, (text) =>
      setFields(summary ? setSectionText(text, "Summary", summaryText(summary)) : text, fields),
    );
  });
