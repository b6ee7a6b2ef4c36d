// The door for `agentstate hook CLIENT EVENT`. It never fails the client's turn or a git command.
import { readFileSync, writeFileSync, writeSync } from "node:fs";
import { sessionId } from "../agents/presence.ts";
import { senderOf } from "../agents/sender.ts";
import { stateAt } from "../records/state.ts";
import { noteCommits, savePendingLinks } from "../setup/git/link-commits.ts";
import { setUpWorktrees } from "../setup/installation.ts";
import { logHookError } from "../store/hook-log.ts";
import { findLocation, type Location } from "../store/location.ts";
import { syncIfAutomatic } from "../team/sync/auto.ts";
import { handleEvent } from "./handlers.ts";

const [, client = "", name = "", via] = process.argv.slice(2);
let location: Location | undefined;

const MAX_INPUT_BYTES = 32 * 1024 * 1024;

/** Git waits for its hooks. What is not saved by then is saved by the next hook. */
const GIT_PATIENCE_MS = 3000;

async function handleGitEvent(at: Location): Promise<void> {
  if (name === "post-checkout") return setUpWorktrees(at);
  if (name === "pre-push") return void (await syncIfAutomatic(stateAt(at)));
  await noteCommits(at, name);
  setTimeout(() => process.exit(), GIT_PATIENCE_MS).unref();
  await savePendingLinks(at);
}

async function main(): Promise<void> {
  if (process.env.AGENTSTATE === "off") return;
  // The launcher names its own project, since a hook's folder follows the agent's `cd`.
  const home = process.env.AGENTSTATE_PROJECT;
  location = findLocation(home ?? process.cwd());
  // `doctor` fires the hooks to see that they get this far.
  if (process.env.AGENTSTATE_PROBE) return writeFileSync(process.env.AGENTSTATE_PROBE, location?.history ?? "");
  if (client === "git") return location && handleGitEvent(location);
  const input = readFileSync(0);
  if (input.length > MAX_INPUT_BYTES) throw new Error("Its input is over the limit of 32 MB, and was not recorded.");
  const payload = JSON.parse(input.toString());
  const adapter = senderOf(client, payload, location?.project.root ?? "", via);
  const event = adapter?.readEvent(name, payload);
  if (!adapter || !event) return;
  const here = event.cwd === location?.project.root ? location : findLocation(event.cwd);
  if (here && (!location || here.history === location.history)) location = here;
  if (!location) return;
  const state = stateAt(location, { session: sessionId(event.clientSession), byAgent: true });
  const reply = adapter.writeReply(name, await handleEvent({ state, adapter, event }), event);
  if (reply) writeSync(1, `${reply}\n`);
}

main().catch((error) => logHookError(location, `${client} ${name}`, error));
