// What a session has already been shown.
import { appendFileSync } from "node:fs";
import { sessionFile } from "../records/live-session.ts";
import type { State } from "../records/state.ts";
import { readIfPresent } from "../system/files.ts";
import { checksum } from "../system/ids.ts";

const recalledFile = (state: State, subagent: string | undefined): string =>
  sessionFile(state, String(state.session), subagent ? `recalled-${checksum(subagent)}.txt` : "recalled.txt");

export const recalledIds = (state: State, subagent?: string): Set<string> =>
  new Set(readIfPresent(recalledFile(state, subagent))?.split("\n"));

export function markRecalled(state: State, ids: string[], subagent?: string): void {
  if (ids.length > 0) appendFileSync(recalledFile(state, subagent), `${ids.join("\n")}\n`);
}

/** What a briefing has shown need not come up again. */
export const markBriefed = (state: State, briefing: string): void =>
  markRecalled(state, briefing.match(/(?<=^- )\S+(?= \((?:note|decision), )/gm) ?? []);
