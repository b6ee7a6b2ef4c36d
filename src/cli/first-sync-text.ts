import { sessionKind } from "../records/session.ts";
import type { State } from "../records/state.ts";
import { plural } from "../system/text.ts";
import { describeUnreportedPushes, type FileCounts, type FirstSync } from "../team/sharing/first-sync.ts";
import { warn } from "./output.ts";

const countsText = (counts: FileCounts): string =>
  Object.entries(counts)
    .map(([name, count]) => plural(count, name))
    .join(", ");

export function firstSyncLines({ isPrivate, shared, keptHere }: FirstSync): string[] {
  const holds = `Whoever can read that remote can read these, with their history: ${countsText(shared)}.`;
  if (isPrivate) return [holds, "It is your private remote, so it gets your prompts and personal notes too."];
  const kept = countsText(keptHere);
  return [
    holds,
    `Session records, prompts and personal notes are not sent.${kept && ` Only on this machine: ${kept}.`}`,
    shared[sessionKind.name] ? "The session records there were sent earlier, and `sync` does not remove them." : "",
  ];
}

/** Says what a first push sent, where something other than `sync` made it. */
export async function reportFirstPushes(state: State): Promise<void> {
  for (const { remote, first } of await describeUnreportedPushes(state)) {
    const lines = [`agentstate: the state was sent to ${remote} for the first time.`, ...firstSyncLines(first)];
    warn(lines.filter(Boolean).join("\n"));
  }
}
