import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../system/errors.ts";
import { readIfPresent, replaceFile } from "../system/files.ts";
import { git } from "../system/git.ts";
import { randomToken } from "../system/ids.ts";
import { packageRoot } from "../system/package.ts";
import { withWriteLock } from "./access.ts";
import { authorOf, commitMessage } from "./commit.ts";
import { filesUnder, refuseTrackedFolder, restoreFolder } from "./folder.ts";
import { historyGit } from "./history.ts";
import type { Location } from "./location.ts";
import { writeCommitObjects } from "./objects.ts";

export const templateFolder: string = join(packageRoot, "state-template");

/** Set here so that the person's global git settings cannot change the state's bytes or start background programs. */
const GIT_SETTINGS = `[core]
	bare = false
	autocrlf = false
	fileMode = false
	symlinks = false
	fsmonitor = false
	splitIndex = false
	excludesFile = /dev/null
	attributesFile = /dev/null
	fsync = committed
[gc]
	autoDetach = false
`;
const NEVER_COMMITTED = [
  "/.local/",
  "tmp_obj_*",
  ".DS_Store",
  "Thumbs.db",
  "*.sw[a-p]",
  "*~",
  ".#*",
  "\\#*#",
  "*.orig",
  "/.obsidian/",
  "/.idea/",
  "/.vscode/",
];

/** Makes the companion repository from the template, unless it exists. Returns whether it made one. */
export async function createStore(location: Location): Promise<boolean> {
  await refuseTrackedFolder(location);
  if (existsSync(join(location.history, "HEAD"))) return false;
  if (statSync(join(location.folder, ".git"), { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(
      "foreign-state",
      `${location.folder} is a git repository that agentstate did not make.`,
      "Move it away, then run `agentstate init` again.",
    );
  }
  return withWriteLock(location, async () => {
    if (existsSync(join(location.history, "HEAD"))) return false;
    // Built aside and renamed, so that a history always has its first commit.
    const history = `${location.history}.${randomToken(8)}`;
    try {
      await createHistory({ ...location, history });
      renameSync(history, location.history);
    } finally {
      rmSync(history, { recursive: true, force: true });
    }
    await restoreFolder(location);
    return true;
  });
}

async function createEmptyHistory(location: Location): Promise<void> {
  // isomorphic-git knows neither SHA-256 nor reftable, and a newer git may default to them.
  const env = { GIT_DEFAULT_HASH: "sha1", GIT_DEFAULT_REF_FORMAT: "files" };
  await git(["init", "-q", "--bare", "--template=", "--initial-branch=main", location.history], { env });
  appendFileSync(join(location.history, "config"), GIT_SETTINGS);
  replaceFile(join(location.history, "info", "exclude"), `${NEVER_COMMITTED.join("\n")}\n`);
}

/** Makes a scratch history that can read the objects of `source`. */
export async function createBorrowingHistory(location: Location, source: Location): Promise<void> {
  mkdirSync(location.local, { recursive: true });
  await createEmptyHistory(location);
  replaceFile(join(location.history, "objects", "info", "alternates"), `${join(source.history, "objects")}\n`);
}

/** Makes a commit the HEAD of a scratch history, and fills that one's folder from it. */
export async function checkOutCopy(location: Location, commit: string): Promise<void> {
  await historyGit(location, ["update-ref", "HEAD", commit]);
  await historyGit(location, ["read-tree", "--reset", "-u", "HEAD"]);
  replaceFile(join(location.folder, ".git"), `gitdir: ${location.history}\n`);
}

function usesPnpm(root: string): boolean {
  const hasOwnFile = ["pnpm-lock.yaml", "pnpm-workspace.yaml"].some((name) => existsSync(join(root, name)));
  return hasOwnFile || /"packageManager"\s*:\s*"pnpm@/.test(readIfPresent(join(root, "package.json")) ?? "");
}

/** pnpm 10 packs every README in the project, whatever an ignore file says. */
const nameInState = ({ project }: Location, path: string): string =>
  path === "README.md" && usesPnpm(project.root) ? "GUIDE.md" : path;

async function createHistory(location: Location): Promise<void> {
  await createEmptyHistory(location);
  // Prompts stay in the package, so that upgrades reach them; a copy in the state overrides one.
  const paths = filesUnder(templateFolder).filter((path) => !path.includes("/"));
  const contents = new Map(
    paths.map((path) => [nameInState(location, path), readFileSync(join(templateFolder, path))]),
  );
  // Two states begun in the same second must not share a commit, or sync would not see that one joins the other.
  const message = commitMessage("Start the state", [
    ["Operation", "init"],
    ["State", randomToken(12)],
  ]);
  const written = await writeCommitObjects(location, undefined, contents, message, await authorOf(location));
  await historyGit(location, ["update-ref", "HEAD", String(written?.commit)]);
}
