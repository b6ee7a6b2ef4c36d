import type { Command } from "commander";
import { type ReflectOptions, reflect, reflectionText } from "../../memory/reflect.ts";
import { guardJobs } from "../../store/jobs.ts";
import { dollars, withState } from "../action.ts";

export function register(program: Command): void {
  program
    .command("reflect")
    .description("Have a fresh session propose notes from recent work; it calls a model, and says what that cost")
    .option("--agent <name>", "the client to use (default: the project's usual one)")
    .option("--model <name>", "the model to use")
    .option("--max-usd <amount>", "the most to spend, where the client can enforce it (default: 1)", dollars)
    .option("--since <date>", "read from this day on (default: since the last reflection)")
    .action(
      withState(async (state, options: ReflectOptions) => {
        await guardJobs(state);
        const reflection = await reflect(state, options);
        return { json: reflection, text: reflectionText(reflection) };
      }),
    );
}
