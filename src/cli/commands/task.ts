import type { Command } from "commander";
import type { State } from "../../records/state.ts";
import type { Task } from "../../records/task.ts";
import { taskGraph } from "../../records/task-graph.ts";
import { usageError } from "../../system/errors.ts";
import { drawMermaid, drawTree } from "../../tasks/draw.ts";
import { addTask, editTask, type TaskEdit, type TaskInput } from "../../tasks/edit.ts";
import { blockTask, dropTask, finishTask, reopenTask } from "../../tasks/lifecycle.ts";
import { listTasks, readyTasks, showTask, type TaskView, viewTask } from "../../tasks/view.ts";
import { addTaskFor, assignTask, repeatTask } from "../../team/assign.ts";
import { claimTask, takeNextTask } from "../../team/sync/claim.ts";
import { type Outcome, repeatable, textOrStdin, wholeNumber, withTasks, withWrite } from "../action.ts";
import { taskDetailText, taskLine } from "../task-text.ts";

const withTaskOptions = (command: Command): Command =>
  command
    .option("--after <id>", "a task that must be finished first (repeatable)", repeatable)
    .option("--accept <text>", "a criterion for the evaluator to judge (repeatable)", repeatable)
    .option("--check <command>", "a command that must exit 0 (repeatable)", repeatable)
    .option("--priority <n>", "0 is the most urgent (default: 2)", wholeNumber)
    .option("--parent <id>", "the task that this one is part of")
    .option("--body <text>", "why, and anything the builder needs; - reads stdin", textOrStdin)
    .option("--once", "it can be started only once, and only a person can reopen it");

export function changedTask(state: State, task: Task, next = ""): Outcome {
  const view = viewTask(state, task);
  return { json: view, text: taskLine(view) + (next && `\n${next}`) };
}

/** Whoever takes a task needs all of it, above all what the person has answered since. */
const takenTask = (state: State, task: Task): Outcome => ({
  json: viewTask(state, task),
  text: () => taskDetailText(showTask(state, task.id)),
});

const listing = (tasks: TaskView[], whenEmpty: string): Outcome => ({
  json: tasks,
  text: () => tasks.map(taskLine).join("\n") || whenEmpty,
});

export function register(program: Command): void {
  const task = program.command("task").description("Add, take and finish tasks");

  withTaskOptions(task.command("add <title>").description("Add a task"))
    .option("--for <seat>", "put it in that seat's queue")
    .action(
      withWrite(async (state, title: string, { for: seat, ...options }: TaskInput & { for?: string }) => {
        const input = { ...options, title };
        return changedTask(state, await (seat === undefined ? addTask(state, input) : addTaskFor(state, seat, input)));
      }),
    );

  task
    .command("list")
    .description("List the tasks that are open or not yet verified")
    .option("--all", "include verified, accepted and dropped tasks")
    .action(
      withTasks((state, options: { all?: boolean }) =>
        listing(listTasks(state, options), "No open tasks. Add one with `agentstate task add TITLE`."),
      ),
    );

  task
    .command("ready")
    .description("List the tasks that can be started, the most urgent first")
    .action(
      withTasks((state) => listing(readyTasks(state), "No task is ready. `agentstate task list` shows the others.")),
    );

  task
    .command("graph")
    .description("Draw the tasks as a tree")
    .option("--mermaid", "print a Mermaid flowchart")
    .action(
      withTasks((state, { mermaid }: { mermaid?: boolean }) => {
        const tasks = listTasks(state, { all: true });
        return {
          json: tasks,
          text: () => (mermaid ? drawMermaid(tasks) : drawTree(tasks, taskLine) || "No tasks yet."),
        };
      }),
    );

  task
    .command("show <id>")
    .description("Show a task with its criteria")
    .action(
      withTasks((state, id: string) => {
        const detail = showTask(state, id);
        return { json: detail, text: taskDetailText(detail) };
      }),
    );

  withTaskOptions(
    task.command("edit <id>").description("Change a task; --after, --accept and --check add to what is there"),
  )
    .option("--title <text>", "a new title")
    .option("--no-once", "lift --once; only a person can")
    .option("--remove-after <id>", "stop waiting on a task (repeatable)", repeatable)
    .option(
      "--remove-criterion <n>",
      "remove a criterion, by its number in `task show` (repeatable)",
      (value: string, earlier: number[] = []) => [...earlier, wholeNumber(value)],
    )
    .action(
      withWrite(async (state, id: string, options: TaskEdit & { removeCriterion?: number[] }) => {
        if (Object.keys(options).length === 0)
          throw usageError("There is nothing to change.", "Run `agentstate task edit --help` to see the options.");
        return changedTask(state, await editTask(state, id, { ...options, removeCriteria: options.removeCriterion }));
      }),
    );

  task
    .command("assign <id> [seat]")
    .description("Put a task in a seat's queue; with no seat, in nobody's")
    .option("--force", "take it from the seat that holds it")
    .action(
      withTasks(async (state, id: string, seat: string | undefined, options: { force?: boolean }) =>
        changedTask(state, await assignTask(state, id, seat, options)),
      ),
    );

  task
    .command("repeat <id> [seat]")
    .description("Add a fresh copy of a task, in a seat's queue if one is given")
    .option("--chain", "repeat all that it comes after too, in the same order and queues")
    .action(
      withTasks(async (state, id: string, seat: string | undefined, options: { chain?: boolean }) => {
        const copy = await repeatTask(state, id, seat, options);
        const waiting = taskGraph(state).waitingOn(copy).join(", ");
        return changedTask(state, copy, waiting && `It waits on ${waiting}.`);
      }),
    );

  task
    .command("start <id>")
    .description("Take a task for this seat")
    .option("--force", "take it even if it is held, assigned to another seat, closed or waiting on others")
    .action(
      withWrite(async (state, id: string, options: { force?: boolean }) =>
        takenTask(state, await claimTask(state, id, options)),
      ),
    );

  task
    .command("take")
    .description("Take this seat's next task; with a remote, the hold is pushed first, so no other machine gets it")
    .action(
      withWrite(async (state) => {
        const taken = await takeNextTask(state);
        return taken ? takenTask(state, taken) : { json: null, text: "No task is free for this seat." };
      }),
    );

  task
    .command("done <id>")
    .description("Say that a task is finished; only `evaluate` can verify it")
    .action(
      withWrite(async (state, id: string) =>
        changedTask(state, await finishTask(state, id), "It counts as verified once `agentstate evaluate` passes it."),
      ),
    );

  task
    .command("block <id>")
    .description("Set a task aside until something is resolved")
    .requiredOption("--why <text>", "what it waits for, or the question to answer")
    .action(
      withWrite(async (state, id: string, { why }: { why: string }) =>
        changedTask(state, await blockTask(state, id, why)),
      ),
    );

  task
    .command("drop <id>")
    .description("Give a task up")
    .option("--why <text>", "the reason")
    .action(
      withWrite(async (state, id: string, { why }: { why?: string }) =>
        changedTask(state, await dropTask(state, id, why)),
      ),
    );

  task
    .command("reopen <id>")
    .description("Put a task back to todo")
    .action(withWrite(async (state, id: string) => changedTask(state, await reopenTask(state, id))));
}
