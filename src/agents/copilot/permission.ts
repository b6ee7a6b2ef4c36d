// Copilot's rules know the subcommands of a few programs only. A rule for `agentstate` would also allow `agentstate exec`,
// and so anything, so allowed commands are granted by the hook before each call.
import type { AgentEvent } from "../events.ts";

/** The variables that hold them, one a line: those of every session, and a worker's. */
export const SAFE_COMMANDS = "AGENTSTATE_SAFE_COMMANDS";
export const ALLOWED_COMMANDS = "AGENTSTATE_ALLOWED_COMMANDS";

/** Quoted text that the shell expands nothing in. */
const QUOTED = /'[^']*'|"[^"$`\\!]*"/g;
const PLAIN_WORDS = /^[\w@%+=:,./' -]+$/;

/** Whatever is more than plain words, quotes and `&&` is left to the client's own rules. */
export function permissionFor(event: AgentEvent): string | undefined {
  if (event.type !== "tool-start" || event.call.name !== "Bash") return undefined;
  const allowed = [SAFE_COMMANDS, ALLOWED_COMMANDS].flatMap((name) => process.env[name]?.match(/.+/g) ?? []);
  const bare = (event.call.detail ?? "").replace(QUOTED, "''");
  const isAllowed = (part: string): boolean =>
    PLAIN_WORDS.test(part) && allowed.some((command) => `${part} `.startsWith(`${command} `));
  const commands = bare.split("&&").map((part) => part.trim());
  return commands.every(isAllowed) ? JSON.stringify({ permissionDecision: "allow" }) : undefined;
}
