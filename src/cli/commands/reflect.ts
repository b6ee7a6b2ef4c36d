import { type Command, InvalidArgumentError } from "commander";
import type { ReflectOptions } from "../../memory/reflect.ts";
import { withState } from "../action.ts";

function dollars(value: string): number {
  if (!(Number(value) > 0)) throw new InvalidArgumentError("It must be a number above 0.");
  return Number(value);
}

export function register(program: Command): void {
  program
    .command("reflect")
    .description("Have a fresh session propose notes from recent work; it calls a model, and says what that cost")
    .option("--agent <name>", "the client to use (default: the first one installed)")
    .option("--model <name>", "the model to use")
    .option("--max-usd <amount>", "the most to spend, where the client can enforce it (default: 1)", dollars)
    .option("--since <date>", "read from this day on (default: since the last reflection)")
    .action(
      withState(async (state, options: ReflectOptions) => {
        const { reflect, reflectionText } = await import("../../memory/reflect.ts");
        const reflection = await reflect(state, options);
        return { json: reflection, text: reflectionText(reflection) };
      }),
    );
}
