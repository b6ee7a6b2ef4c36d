// One event can reach agentstate twice: Copilot and Cursor also run Claude Code's hooks, and so does its plugin.
import { join } from "node:path";
import { readIfPresent } from "../system/files.ts";
import type { Adapter } from "./adapter.ts";
import { SETTINGS } from "./claude/settings.ts";
import { copilot } from "./copilot/adapter.ts";
import { cursor } from "./documented/cursor.ts";
import type { Payload } from "./events.ts";
import { adapterNamed } from "./registry.ts";

/** The last word of the plugin's hook commands. */
export const FROM_PLUGIN = "plugin";

const holdsHooks = (root: string, file: string): boolean =>
  /set -- \w+ SessionStart;/.test(readIfPresent(join(root, file)) ?? "");

/** The adapter of the client that is really there, or nothing where another hook in `root` gets the same event. */
export function senderOf(client: string, payload: Payload, root: string, via?: string): Adapter | undefined {
  const named = adapterNamed(client);
  if (named.id !== "claude") return named;
  if (via === FROM_PLUGIN && holdsHooks(root, SETTINGS)) return undefined;
  const guest = [copilot, cursor].find(({ runsClaudeHooks }) => runsClaudeHooks?.sent(payload));
  if (!guest?.runsClaudeHooks) return named;
  return holdsHooks(root, guest.runsClaudeHooks.ownHooks) ? undefined : guest;
}
