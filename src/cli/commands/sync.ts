import type { Command } from "commander";
import { checkpoint } from "../../continuity/checkpoint.ts";
import { sessionKind } from "../../records/session.ts";
import { privateRemoteSetting } from "../../records/settings/team.ts";
import { plural } from "../../system/text.ts";
import type { FileCounts, FirstSync } from "../../team/sharing/first-sync.ts";
import { type SyncResult, setRemote, sync } from "../../team/sync/sync.ts";
import { withWrite } from "../action.ts";

const countsText = (counts: FileCounts): string =>
  Object.entries(counts)
    .map(([name, count]) => plural(count, name))
    .join(", ");

function firstSyncLines({ isPrivate, shared, keptHere }: FirstSync): string[] {
  const holds = `Whoever can read that remote can read these, with their history: ${countsText(shared)}.`;
  if (isPrivate) return [holds, "It is your private remote, so it gets your prompts and personal notes too."];
  const kept = countsText(keptHere);
  return [
    holds,
    `Session records, prompts and personal notes are not sent.${kept && ` Only on this machine: ${kept}.`}`,
    shared[sessionKind.name] ? "The session records there were sent earlier, and `sync` does not remove them." : "",
  ];
}

export function syncText(result: SyncResult): string {
  const { remote, ref, received, sent, conflicts, cycle, snapshots, first, privateSync } = result;
  const moved = [received > 0 && `${plural(received, "file")} changed here`, sent && "sent this machine's changes"];
  return [
    privateSync && syncText(privateSync),
    `Synced with ${remote} (${ref}): ${moved.filter(Boolean).join(", ") || "nothing new"}.`,
    ...(first ? firstSyncLines(first) : []),
    ...conflicts.map((path) => `Conflict in ${path}: the other side waits in \`agentstate review\`.`),
    snapshots && `Sent ${plural(snapshots.sent.length, "snapshot")}.`,
    ...(snapshots?.received ?? []).map((ref) => `Received a snapshot. To take its files: agentstate restore ${ref}`),
    cycle &&
      `These tasks now wait on each other in a cycle: ${cycle.join(" → ")}. Remove a link with \`agentstate task edit\`.`,
  ]
    .filter(Boolean)
    .join("\n");
}

export function register(program: Command): void {
  program
    .command("sync")
    .description("Merge this state with the remote's, and send the result")
    .option("--remote <url>", "set the remote first: a git URL, a path, or the name of one of the project's remotes")
    .option(
      "--private-remote <url>",
      "set a remote that only you can read, which also gets sessions and personal notes",
    )
    .option("--snapshots", "also exchange snapshots of unfinished work; each holds all of the project's files")
    .action(
      withWrite(async (state, options: { remote?: string; privateRemote?: string; snapshots?: boolean }) => {
        if (options.remote !== undefined) await setRemote(state, options.remote, process.cwd());
        if (options.privateRemote !== undefined)
          await setRemote(state, options.privateRemote, process.cwd(), privateRemoteSetting);
        if (options.snapshots) await checkpoint(state);
        const result = await sync(state, options);
        return { json: result, text: syncText(result) };
      }),
    );
}
