// The set-up's own small part in a client's hooks.

import { appendFileSync, existsSync, statSync } from "node:fs";
import type { Adapter } from "../agents/adapter.ts";
import type { AgentEvent } from "../agents/events.ts";
import { firedFile } from "../records/clients.ts";
import type { State } from "../records/state.ts";
import type { Location } from "../store/location.ts";
import { touch } from "../system/files.ts";
import { shellQuote } from "../system/text.ts";
import { savePendingLinks } from "./git/link-commits.ts";
import { choicesOf, installContext, setUpWorktrees, wasChangedByOthers } from "./installation.ts";
import { binFolder, markProjectHooked } from "./launcher.ts";
import { projectEntry } from "./launcher-files.ts";
import { upgradeInstallation } from "./upgrade.ts";

/** When a client last started a session with the hooks in place. */
export const lastFired = (location: Location, client: string): string | undefined =>
  statSync(firedFile(location, client), { throwIfNoEntry: false })?.mtime.toISOString();

/** A client that runs the hooks from its plugin may have had its sandbox turned on since `init`. */
function needsSandboxFiles(location: Location, { id, install }: Adapter): boolean {
  const choices = choicesOf(location);
  if (!choices || choices.agents.includes(id)) return false;
  return Boolean(install.sandboxFiles?.(installContext(location, location.project.root, choices)).length);
}

export async function keepSetUp({
  state,
  adapter,
  event,
}: {
  state: State;
  adapter: Adapter;
  event: AgentEvent;
}): Promise<undefined> {
  if (event.type === "stop") {
    await savePendingLinks(state);
    // This comes before the checkpoint, which saves only what git sees.
    if (wasChangedByOthers(state)) await setUpWorktrees(state);
  }
  if (event.type !== "start") return;
  touch(firedFile(state, adapter.id), new Date());
  const exports = process.env[adapter.install.environmentFile ?? ""];
  // After `npx agentstate init`, the agent's shell would not have the command. One that it has still comes first.
  if (exports) {
    appendFileSync(exports, `export PATH="$PATH":${shellQuote(binFolder())}\n`);
  }
  await upgradeInstallation(state);
  // Sandboxes are given absolute paths, which a move outdates.
  const hasMoved = choicesOf(state) !== undefined && !existsSync(projectEntry(state));
  if (hasMoved || wasChangedByOthers(state) || needsSandboxFiles(state, adapter)) await setUpWorktrees(state);
  if (hasMoved) markProjectHooked(state);
}
