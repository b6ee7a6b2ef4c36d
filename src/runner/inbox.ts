// What waits for a worker's next tool call. The tool hook reads it, so this file stays light.
import { readdirSync, readFileSync, rmSync, unlinkSync } from "node:fs";
import { join } from "node:path";
import type { AgentEvent, Reply } from "../agents/events.ts";
import { runFolder } from "../records/run.ts";
import type { State } from "../records/state.ts";
import type { Location } from "../store/location.ts";
import { ifPresent, replaceFile } from "../system/files.ts";
import { randomToken } from "../system/ids.ts";

const inboxOf = (location: Location, seat: string): string => join(runFolder(location, seat), "inbox");

const WRAP_UP = "wrap-up";

/** Two of these and a briefing would not fit in what a client takes from one hook. */
export const MAX_STEERING = 4000;

function leave(location: Location, seat: string, name: string, text: string): void {
  replaceFile(join(inboxOf(location, seat), name), text, { stagingFolder: runFolder(location, seat) });
}

export const leaveSteering = (location: Location, seat: string, text: string): void =>
  leave(location, seat, `${Date.now()}-${randomToken(6)}`, text);

export const askToWrapUp = (location: Location, seat: string, reason: string): void =>
  leave(
    location,
    seat,
    WRAP_UP,
    `agentstate run: ${reason} Start nothing new. Save your place with \`agentstate handoff --did … --next …\`, then end your turn.`,
  );

/** A request to wrap up is for one session alone. */
export const withdrawWrapUp = (location: Location, seat: string): void =>
  rmSync(join(inboxOf(location, seat), WRAP_UP), { force: true });

/** Takes what waits, the oldest first. Of hooks that run at once, the one that removes a file delivers it. */
export function takeInbox(location: Location, seat: string, room: number = Number.POSITIVE_INFINITY): string[] {
  const inbox = inboxOf(location, seat);
  const taken: string[] = [];
  for (const name of ifPresent(() => readdirSync(inbox).sort()) ?? []) {
    if (taken.join("").length >= room) break;
    ifPresent(() => {
      const text = readFileSync(join(inbox, name), "utf8");
      unlinkSync(join(inbox, name));
      taken.push(text);
    });
  }
  return taken;
}

/** Only a run's own workers are steered, never another session in the same folder. */
export function deliverSteering({ state, event }: { state: State; event: AgentEvent }): Reply | undefined {
  if (!process.env.AGENTSTATE_RUN || event.type !== "tool-end" || event.subagent || event.deaf) return undefined;
  const texts = takeInbox(state, state.seat, MAX_STEERING);
  return texts.length > 0 ? { context: texts.join("\n\n") } : undefined;
}
