import type { Command } from "commander";
import { reviewQueue, rule, type Waiting } from "../../evaluate/review.ts";
import { indent } from "../../system/text.ts";
import { withState } from "../action.ts";
import { styled } from "../output.ts";

const view = ({ id, topic, title, detail }: Waiting): object => ({ id, topic, title, detail });

export function register(program: Command): void {
  const review = program
    .command("review")
    .description("Show what waits for your approval")
    .action(
      withState(async (state) => {
        const queue = await reviewQueue(state);
        const items = queue.map(
          ({ id, topic, title, detail }) => `${id}  ${styled("bold", topic)}: ${title}\n${indent(detail)}`,
        );
        const text = [...items, "Rule with `agentstate review approve ID` or `agentstate review reject ID`."].join(
          "\n\n",
        );
        return { json: queue.map(view), text: queue.length > 0 ? text : "Nothing waits for you." };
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
        withState(async (state, ids: string[]) => {
          const items = await rule(state, ids, ruling);
          return { json: items.map(view), text: items.map(({ id, title }) => `${id}  ${ruling}: ${title}`).join("\n") };
        }),
      );
  }
}
