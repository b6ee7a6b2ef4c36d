import { appendFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { UserError } from "../system/errors.ts";
import { readIfPresent, replaceFile } from "../system/files.ts";
import { git } from "../system/git.ts";
import { historyGit, historyGitSucceeds } from "./history.ts";
import { CONFIG_FILE, FOLDER_NAME, folderRecord, type Location } from "./location.ts";
import { restrictToOwner } from "./permissions.ts";
import { writeToolSettings } from "./tool-settings.ts";

export const EXCLUDE_LINE: string = `/${FOLDER_NAME}/`;

/** Paths of the files under a folder, with forward slashes. */
export const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => statSync(join(folder, path)).isFile())
    .map((path) => path.replaceAll(sep, "/"));

/** The settings file is restored last, so its absence means that the folder was lost, or is half restored. */
export const folderIsLost = ({ folder }: Location): boolean => !existsSync(join(folder, CONFIG_FILE));

/** A tracked folder would let anyone who can commit to the project write the state and its checks. */
export async function refuseTrackedFolder({ folder }: Location): Promise<void> {
  if (!(await git(["ls-files", "--", FOLDER_NAME], { cwd: dirname(folder) }))) return;
  throw new UserError(
    "tracked-state",
    `This project tracks ${FOLDER_NAME}/, but the state needs a repository of its own.`,
    `Run \`git rm -r --cached ${FOLDER_NAME}\`, commit that, and try again.`,
  );
}

/** Ties the folder and the history together by relative paths, which survive a move, and hides the folder from git. */
export function linkFolder(location: Location): void {
  const { project, history, folder } = location;
  const portable = (from: string, to: string): string => relative(from, to).replaceAll(sep, "/");
  const exclude = join(project.commonDir, "info", "exclude");
  const patterns = readIfPresent(exclude) ?? "";
  if (!patterns.split(/\r?\n/).includes(EXCLUDE_LINE)) {
    mkdirSync(dirname(exclude), { recursive: true });
    appendFileSync(exclude, `${/[^\n]$/.test(patterns) ? "\n" : ""}${EXCLUDE_LINE}\n`);
  }
  replaceFile(folderRecord(history), `${portable(history, folder)}\n`);
  replaceFile(join(folder, ".git"), `gitdir: ${portable(folder, history)}\n`);
  writeToolSettings(location);
}

/** Brings back from HEAD each file that is missing, and overwrites none. The caller holds the lock. */
export async function restoreFolder(location: Location): Promise<void> {
  const staging = join(location.local, "restoring");
  rmSync(staging, { recursive: true, force: true });
  mkdirSync(staging, { recursive: true });
  restrictToOwner(location);
  linkFolder(location);
  const env = { GIT_INDEX_FILE: `${staging}.index` };
  for (const leftover of [env.GIT_INDEX_FILE, `${env.GIT_INDEX_FILE}.lock`]) rmSync(leftover, { force: true });
  await historyGit({ ...location, folder: staging }, ["read-tree", "--reset", "-u", "HEAD"], { env });
  const paths = filesUnder(staging).sort((a, b) => Number(a === CONFIG_FILE) - Number(b === CONFIG_FILE));
  for (const path of paths.filter((path) => !existsSync(join(location.folder, path)))) {
    mkdirSync(dirname(join(location.folder, path)), { recursive: true });
    renameSync(join(staging, path), join(location.folder, path));
  }
  rmSync(staging, { recursive: true, force: true });
  rmSync(env.GIT_INDEX_FILE, { force: true });
  await historyGitSucceeds(location, ["reset", "-q"]);
}
