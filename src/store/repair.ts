// Mends a history that a power cut or a full disk has damaged. The files are the truth, and are never changed.

import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, readIfPresent, replaceFile } from "../system/files.ts";
import { nulSeparated, tryGit } from "../system/git.ts";
import { mend, withWriteLock } from "./access.ts";
import { committedVersion } from "./committable.ts";
import { linkFolder } from "./folder.ts";
import { readHandEdits } from "./hand-edits.ts";
import { historyArgs, historyGit, historyGitSucceeds } from "./history.ts";
import type { Location } from "./location.ts";

const BRANCH = "refs/heads/main";

/** What `git fsck` finds wrong, a line each. */
export async function damageIn(location: Location): Promise<string[]> {
  const args = historyArgs(location, ["fsck", "--no-dangling", "--no-progress", "--no-reflogs"]);
  const { code, stdout, stderr } = await tryGit(args, { cwd: location.history });
  return code === 0 ? [] : `${stderr}${stdout}`.split("\n").filter(Boolean);
}

/** Git never rewrites an object whose file exists, so a bad one must go first. It is kept, in case it can be read. */
function setAsideBadObjects({ history }: Location, damage: string[]): void {
  for (const [, first = "", rest = ""] of damage.join("\n").matchAll(/objects[/\\]([0-9a-f]{2})[/\\]([0-9a-f]{38})/g)) {
    mkdirSync(join(history, "damaged"), { recursive: true });
    ifPresent(() => renameSync(join(history, "objects", first, rest), join(history, "damaged", first + rest)));
  }
}

/** Writes again the blobs and trees that the files give, and removes the index, which may name lost ones. */
async function rewriteObjects(location: Location): Promise<void> {
  const dropIndex = (): void => {
    for (const name of ["index", "index.lock"]) rmSync(join(location.history, name), { force: true });
  };
  // A file that holds a secret was never committed as it is, and must not reach the objects now.
  const isCommittable = (path: string): boolean => {
    const content = readHandEdits(location, [path]).edits.get(path);
    return Boolean(content && committedVersion(path, content) === content);
  };
  dropIndex();
  const paths = nulSeparated(await historyGit(location, ["ls-files", "-z", "--others", "--exclude-standard"]));
  const input = paths.filter(isCommittable).join("\0");
  await historyGitSucceeds(location, ["update-index", "--add", "-z", "--stdin"], { input });
  await historyGitSucceeds(location, ["write-tree"]);
  dropIndex();
}

/** Points the branch at the newest commit that is whole. What came after it is still in the files. */
async function returnToWholeCommit(location: Location): Promise<void> {
  const log = readIfPresent(join(location.history, "logs", BRANCH)) ?? "";
  const tip = readIfPresent(join(location.history, BRANCH))?.match(/^[0-9a-f]{40}/)?.[0];
  const earlier = [...log.matchAll(/^[0-9a-f]{40} ([0-9a-f]{40})/gm)].map(([, commit]) => String(commit)).reverse();
  for (const commit of [tip ?? (existsSync(join(location.history, BRANCH)) ? "" : BRANCH), ...earlier.slice(0, 20)]) {
    if (
      !commit ||
      !(await historyGitSucceeds(location, ["rev-list", "--quiet", "--objects", "--no-walk", commit, "--"]))
    )
      continue;
    if (commit === tip || commit === BRANCH) return;
    replaceFile(join(location.history, BRANCH), `${commit}\n`, { durable: true });
    // The lost commits' entries would make `git fsck` and `git gc` fail.
    await historyGitSucceeds(location, ["reflog", "expire", "--stale-fix", "--expire=never", "--all"]);
    return;
  }
}

/** Says whether it found damage; `damageIn` says what is left. The next write commits whatever HEAD lacks. */
export const repairStore = (location: Location): Promise<boolean> =>
  withWriteLock(location, async () => {
    const { history, local } = location;
    if (!readIfPresent(join(history, "HEAD"))?.trim()) replaceFile(join(history, "HEAD"), `ref: ${BRANCH}\n`);
    const damage = await damageIn(location);
    if (damage.length > 0) {
      setAsideBadObjects(location, damage);
      await rewriteObjects(location);
      await returnToWholeCommit(location);
      await historyGitSucceeds(location, ["read-tree", "HEAD"]);
    }
    for (const folder of [history, local]) rmSync(join(folder, "cache"), { recursive: true, force: true });
    await mend(location);
    linkFolder(location);
    return damage.length > 0;
  });
