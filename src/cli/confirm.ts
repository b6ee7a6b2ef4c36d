import { createInterface } from "node:readline";
import { sessionFromEnvironment } from "../agents/presence.ts";
import { oneLine } from "../system/text.ts";
import { isTerminal } from "./output.ts";

/** Asks the person a question. Off a terminal, or inside an agent's session, it asks nothing and the answer is no. */
export async function confirm(question: string): Promise<boolean> {
  if (!isTerminal(0) || !isTerminal(2) || sessionFromEnvironment().byAgent) return false;
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    // Left to itself, readline takes Ctrl-C for the end of the input, and the command would carry on.
    lines.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    lines.on("close", () => resolve("")).question(`${oneLine(question)} [y/N] `, resolve);
  });
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
