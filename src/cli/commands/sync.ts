import type { Command } from "commander";
import { checkpoint } from "../../continuity/checkpoint.ts";
import { privateRemoteSetting } from "../../records/settings/team.ts";
import { plural } from "../../system/text.ts";
import { type SyncResult, setRemote, sync } from "../../team/sync/sync.ts";
import { withWrite } from "../action.ts";
import { firstSyncLines } from "../first-sync-text.ts";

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
