import type { AgentEvent, Aside, ContextUsage, Payload, Reply } from "./events.ts";
import type { Headless } from "./headless.ts";
import type { Install } from "./install.ts";
import type { Interactive } from "./interactive.ts";

/** All that is particular to one client. */
export interface Adapter {
  id: string;
  name: string;
  /** The executable's name, or empty where there is none to look for. */
  program: string;
  /** Turns a hook's input into one of the tool's events, or nothing where the event is not this adapter's to handle. */
  readEvent(name: string, payload: Payload): AgentEvent | undefined;
  /** What the hook prints. */
  writeReply(name: string, reply: Reply, event: AgentEvent): string;
  /** The most text that the client takes whole at this event, where it has a limit. */
  contextBytes?(event: AgentEvent): number;
  /** How full the conversation is, from the client's own counts. It runs after every tool call, so it must be quick. */
  contextUsage(event: AgentEvent): ContextUsage | undefined;
  /** What the agent said last, the oldest first, for a turn that never reached its stop. */
  recentWords?(transcript: string): string[];
  /** The latest that no hook was told of. */
  asides?(transcript: string): Aside[];
  headless?: Headless;
  interactive?: Interactive;
  /** For a client that also runs Claude Code's hooks: whether it sent this payload, and the file of its own hooks. */
  runsClaudeHooks?: { sent(payload: Payload): boolean; ownHooks: string };
  install: Install;
}
