// Where the launcher is, and which build wrote it. Every command reads this, so it loads little.
import { homedir } from "node:os";
import { join } from "node:path";
import { LAUNCHER_FOLDER } from "../agents/install.ts";
import type { Location } from "../store/location.ts";
import { readIfPresent } from "../system/files.ts";
import { checksum } from "../system/ids.ts";
import { buildStamp } from "../system/package.ts";

/** The hooks' shell goes by HOME, which on Windows can differ from what Node calls the home folder. */
export const launcherFolder = (): string => join(process.env.HOME || homedir(), LAUNCHER_FOLDER);

export const launcherFile = (): string => join(launcherFolder(), "hook");

/** The launcher serves a project only while this file is there. It names the build that last set the project up. */
export const hookedMarker = ({ history }: Location): string => join(history, "hook");

/** Each project that uses the launcher has a file here, so that the last one to be uninstalled can remove it. */
export const projectsFolder = (): string => join(launcherFolder(), "projects");

/** It goes by the project's path, so a project that has been moved or copied has none. */
export const projectEntry = ({ history }: Location): string => join(projectsFolder(), checksum(history));

export const stampLine = (): string => `# Written by agentstate ${buildStamp()}`;

/** The build that wrote a file: empty where the file names none, and undefined where there is no file. */
export function stampIn(file: string): string | undefined {
  const text = readIfPresent(file);
  return text === undefined ? undefined : (text.match(/^# Written by agentstate (\S+)/)?.[1] ?? "");
}
