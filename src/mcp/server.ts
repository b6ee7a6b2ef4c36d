// The door for `agentstate mcp`.
import { describeProblem } from "../records/kind.ts";
import { isRunning, liveSessions } from "../records/live-session.ts";
import { openState } from "../records/state.ts";
import { locate } from "../store/location.ts";
import { asUserError } from "../system/errors.ts";
import { packageVersion } from "../system/package.ts";
import { redact } from "../system/redact.ts";
import { type Answer, serve } from "./sdk.lib.ts";
import { TOOLS } from "./tools.ts";

async function call(seat: string | undefined, name: string, input: object): Promise<Answer> {
  try {
    const location = locate(process.cwd());
    // The server outlives `/clear`, so the id in its environment may be of a session that has ended.
    const session = liveSessions(location).find((live) => isRunning(live) && live.pid === process.ppid)?.id;
    const state = await openState(location, { seat, session, byAgent: true });
    const text = await TOOLS.find(({ definition }) => definition.name === name)?.run(state, input as never);
    const skipped = [...state.problems.values()]
      .slice(0, 5)
      .map((problem) => `Skipped ${redact(describeProblem(problem))}`);
    return { text: [text, ...skipped].join("\n") };
  } catch (error) {
    const { message, hint } = asUserError(error);
    return { text: redact(`${message}\n${hint}`), isError: true };
  }
}

export const serveMcp = (seat?: string): Promise<void> =>
  serve(
    { name: "agentstate", version: packageVersion() },
    TOOLS.map(({ definition }) => definition),
    (name, input) => call(seat, name, input),
  );
