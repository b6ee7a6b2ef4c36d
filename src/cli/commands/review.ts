import { createInterface } from "node:readline/promises";
import type { Command } from "commander";
import { acceptChanges, overrule } from "../../grading/overrule.ts";
import { reviewQueue, rule, type Waiting } from "../../grading/review.ts";
import type { Ruling } from "../../records/review.ts";
import type { State } from "../../records/state.ts";
import { tasksIn } from "../../records/task-graph.ts";
import { commitHandEdits } from "../../records/write.ts";
import { indent, plural } from "../../system/text.ts";
import { withWrite } from "../action.ts";
import { isTerminal, print, styled } from "../output.ts";

const view = ({ id, topic, title, detail }: Waiting): object => ({ id, topic, title, detail });

const itemText = ({ id, topic, title, detail }: Waiting): string =>
  `${id}  ${styled("bold", topic)}: ${title}\n${indent(detail)}`;

/** `digest` and a run's summary say that blocked tasks wait for the person, who then looks here. */
function emptyText(state: State): string {
  const { length } = tasksIn(state, "blocked");
  if (length === 0) return "Nothing waits for you.";
  return `Nothing waits for your approval. ${plural(length, "task is", "tasks are")} blocked: see \`agentstate task list\`.`;
}

const ANSWERS: Record<string, Ruling | undefined> = { a: "approved", r: "rejected" };

/** The queue is read again after each ruling, since one can settle others. */
async function walkThrough(state: State): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const ended = new Promise<string>((resolve) => terminal.once("close", () => resolve("q")));
  const skipped = new Set<string>();
  try {
    for (;;) {
      const queue = await reviewQueue(state);
      const item = queue.find(({ id }) => !skipped.has(id));
      const left = queue.length > 0 ? `${plural(queue.length, "item")} still waiting.` : emptyText(state);
      if (!item) return left;
      print(`${itemText(item)}\n`);
      const typed = await Promise.race([
        terminal.question("[a]pprove, [r]eject, [s]kip or [q]uit? ").catch(() => "q"),
        ended,
      ]);
      const answer =
        typed
          .trim()
          .toLowerCase()
          .match(/^(?:a(?:pprove)?|r(?:eject)?|q(?:uit)?)$/)?.[0][0] ?? "s";
      const ruling = ANSWERS[answer];
      if (answer === "q") return left;
      if (ruling) await rule(state, [item.id], ruling);
      skipped.add(item.id);
    }
  } finally {
    terminal.close();
  }
}

export function register(program: Command): void {
  const review = program
    .command("review")
    .description("Show what waits for your approval; on a terminal, go through it")
    .action(
      withWrite(async (state, _, command: Command) => {
        // A task that was dropped or deleted by hand joins the queue when that is committed.
        await commitHandEdits(state);
        const isAttended = !command.optsWithGlobals().json && !state.byAgent && isTerminal(0) && isTerminal(1);
        if (isAttended) return { json: null, text: await walkThrough(state) };
        const queue = await reviewQueue(state);
        const hint = "Rule with `agentstate review approve ID` or `agentstate review reject ID`.";
        const text = queue.length > 0 ? [...queue.map(itemText), hint].join("\n\n") : emptyText(state);
        return { json: queue.map(view), text };
      }),
    );

  for (const [verb, ruling] of [
    ["approve", "approved"],
    ["reject", "rejected"],
  ] as const) {
    review
      .command(`${verb} <ids...>`)
      .description(`Mark items as ${ruling}; refused inside an agent's session`)
      .action(
        withWrite(async (state, ids: string[]) => {
          const items = await rule(state, ids, ruling);
          return { json: items.map(view), text: items.map(({ id, title }) => `${id}  ${ruling}: ${title}`).join("\n") };
        }),
      );
  }

  review
    .command("accept [task]")
    .description("Sign a task off yourself, whatever its verdict; with no task, the changes that were last graded")
    .option("--why <text>", "your reason")
    .action(
      withWrite(async (state, id: string | undefined, { why }: { why?: string }) => {
        const verdict = await (id === undefined ? acceptChanges(state, why) : overrule(state, id, "accepted", why));
        const text = verdict.task ? `${verdict.task} is accepted: ${verdict.title}` : "The changes are accepted.";
        return { json: verdict, text };
      }),
    );

  review
    .command("fail <task>")
    .description("Send a finished task back, even if it is verified")
    .requiredOption("--why <text>", "what is wrong; the next session is told")
    .action(
      withWrite(async (state, id: string, { why }: { why: string }) => {
        const verdict = await overrule(state, id, "fail", why);
        return { json: verdict, text: `${verdict.task} is open again: ${verdict.title}` };
      }),
    );
}
