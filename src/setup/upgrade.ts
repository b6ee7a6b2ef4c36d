// Brings what an earlier version installed up to date, at the first command of this one.
import { statSync } from "node:fs";
import { adoptProviders } from "../records/providers.ts";
import { openState } from "../records/state.ts";
import { historyIsWritable } from "../store/history.ts";
import type { Location } from "../store/location.ts";
import { errorMessage } from "../system/errors.ts";
import { buildStamp } from "../system/package.ts";
import { setAsideTeammatesNotes } from "../team/sharing/teammates-notes.ts";
import { choicesOf, settleFiles } from "./installation.ts";
import { installUserLauncher, markProjectHooked } from "./launcher.ts";
import { hookedMarker, launcherFile, stampIn } from "./launcher-files.ts";
import { isChange } from "./placing/apply.ts";
import { reportEdits, shownPath } from "./report.ts";
import { freezeEmptyInstall } from "./upgrade-rules.ts";

/** An older version leaves a newer one's files alone, so that two projects' versions do not take turns. */
function isOutdated(stamp: string | undefined, current: string): boolean {
  if (stamp === current) return false;
  const versionOf = (text: string): string => text.replace(/[-+].*/, "");
  return versionOf(stamp ?? "").localeCompare(versionOf(current), "en", { numeric: true }) <= 0;
}

/** A sandbox cannot write the files, and `sudo` would leave some that their owner cannot use. */
function mayUpgrade(location: Location): boolean {
  const user = process.geteuid?.();
  return historyIsWritable(location) && (user === undefined || statSync(location.history).uid === user);
}

async function upgradeProject(location: Location): Promise<string[]> {
  await freezeEmptyInstall(await openState(location));
  await setAsideTeammatesNotes(await openState(location));
  const choices = choicesOf(location);
  if (!choices) return [];
  adoptProviders(location);
  const settlement = await settleFiles(location, choices);
  // The marker comes last, so that an upgrade that was cut off is done again.
  markProjectHooked(location);
  const changedCodexHooks = settlement.edits.some(
    (edit) => isChange(edit) && /^\.codex.hooks\.json$/.test(shownPath(location, edit.file)),
  );
  return [
    ...(changedCodexHooks ? ["Codex's hooks were updated. Start `codex` here and trust them again."] : []),
    ...reportEdits(location, settlement).warnings,
  ];
}

/** Returns what the person must still do. Where all is current, it costs three small reads. It never throws. */
export async function upgradeInstallation(location: Location): Promise<string[]> {
  try {
    const projectStamp = stampIn(hookedMarker(location));
    // With no marker, the project has been uninstalled.
    if (projectStamp === undefined) return [];
    const current = buildStamp();
    const launcherIsOld = isOutdated(stampIn(launcherFile()), current);
    const projectIsOld = isOutdated(projectStamp, current);
    if (!(launcherIsOld || projectIsOld) || !mayUpgrade(location)) return [];
    if (launcherIsOld) installUserLauncher(location);
    return projectIsOld ? await upgradeProject(location) : [];
  } catch (error) {
    return [`the hooks could not be brought up to date: ${errorMessage(error)}. Run \`agentstate doctor --fix\`.`];
  }
}
