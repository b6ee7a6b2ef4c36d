import type { Command } from "commander";
import { addRule, removeRule } from "../../continuity/rules.ts";
import { absolutePath } from "../../records/read.ts";
import { listRules, type Rule } from "../../records/rule.ts";
import type { State } from "../../records/state.ts";
import { textOrStdin, withState } from "../action.ts";

const NOTES = { pinned: "", waiting: " (waits in `agentstate review`)", rejected: " (rejected)" };

const view = (state: State, rule: Rule): object => ({ ...rule, file: absolutePath(state, rule) });

export function register(program: Command): void {
  const rule = program.command("rule").description("The person's standing orders, which head every briefing");

  rule
    .command("add")
    .description("Pin an order; an agent must quote the person exactly, or it waits in review")
    .argument("<text>", "the order; - reads stdin", textOrStdin)
    .action(
      withState(async (state, text: string) => {
        const added = await addRule(state, text);
        const waits = `${added.id} is not pinned: these are not the person's exact words. It waits in \`agentstate review\`.`;
        return {
          json: view(state, added),
          text: added.status === "pinned" ? `${added.id}  pinned: ${added.text}` : waits,
        };
      }),
    );

  rule
    .command("list", { isDefault: true })
    .description("List the rules, the newest first")
    .action(
      withState((state) => {
        const rules = listRules(state);
        const lines = rules.map(({ id, text, status }) => `${id}  ${text}${NOTES[status]}`);
        return { json: rules.map((one) => view(state, one)), text: lines.join("\n") || "No rules yet." };
      }),
    );

  rule
    .command("remove <id>")
    .description("Remove a rule; refused inside an agent's session")
    .action(
      withState(async (state, id: string) => {
        const removed = await removeRule(state, id);
        return { json: view(state, removed), text: `${removed.id}  removed: ${removed.text}` };
      }),
    );
}
