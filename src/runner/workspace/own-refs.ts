// Git's linked worktrees share their branches, tags, stash and config with the person, so a worker's `git stash drop`
// or `git branch -D` would destroy the person's work. A runner's worktree therefore has a common directory of its
// own. That holds copies of the project's refs, and reaches everything else, such as the objects, through links.
import { copyFileSync, existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, OWN_COMMON_DIR } from "../../project/repository.ts";
import { gitInProject } from "../../project/trees.ts";
import { ifPresent, replaceFile } from "../../system/files.ts";
import { askGit } from "../../system/git.ts";

/** Marks a worker's commits, which never reach the person's branch as they are. */
export const WORKER_EMAIL = "worker@agentstate.invalid";
export const WORKER_IDENTITY: NodeJS.ProcessEnv = {
  GIT_AUTHOR_NAME: "agentstate worker",
  GIT_AUTHOR_EMAIL: WORKER_EMAIL,
  GIT_COMMITTER_NAME: "agentstate worker",
  GIT_COMMITTER_EMAIL: WORKER_EMAIL,
};

const UNSHARED_FOLDERS = ["refs", "reftable", "logs", "worktrees", "modules", "rr-cache"];

/** The way from the worktree's own common directory, `.git/worktrees/NAME/own`, to the project's. */
const TO_PROJECT = join("..", "..", "..");

const quoted = (value: string): string => JSON.stringify(value);

/** The project's settings are included, so a worker reads them all, and its `git config` changes none. */
async function composeConfig({ commonDir }: Checkout): Promise<string> {
  // Git reads the repository's format from the file itself, never from an included one.
  const formatKeys = "^(core\\.repositoryformatversion|extensions\\.)";
  const format = await askGit(["config", "--file", join(commonDir, "config"), "--get-regexp", formatKeys]);
  return [
    ...format.split("\n").map((line) => line.replace(/^(\w+)\.(\S+) (.*)/, "[$1]\n\t$2 = $3")),
    `[lfs]\n\tstorage = ${quoted(join(commonDir, "lfs"))}`,
    `[include]\n\tpath = ${quoted(join(TO_PROJECT, "config"))}`,
    // This git cannot see all that the person's refs hold, so it must never delete an object.
    "[extensions]\n\tpreciousObjects = true",
    "[gc]\n\tauto = 0",
    "[maintenance]\n\tauto = false\n",
  ].join("\n");
}

function linkSharedFolders({ commonDir }: Checkout, own: string): void {
  for (const entry of readdirSync(commonDir, { withFileTypes: true })) {
    const isShared = entry.isFile() ? entry.name === "shallow" : !UNSHARED_FOLDERS.includes(entry.name);
    const link = join(own, entry.name);
    if (isShared && !ifPresent(() => lstatSync(link))) symlinkSync(join(TO_PROJECT, entry.name), link);
  }
}

/** Gives a linked worktree its own refs and config, unless it has them. It is left on `branch`, at `commit`. */
export async function separateRefs(worktree: Checkout, branch: string, commit: string): Promise<Checkout> {
  if (worktree.refsDir) return worktree;
  const { commonDir, gitDir } = worktree;
  const own = join(gitDir, OWN_COMMON_DIR);
  mkdirSync(join(own, "refs"), { recursive: true });
  linkSharedFolders(worktree, own);
  replaceFile(join(own, "config"), await composeConfig(worktree));
  // Git takes this folder for a main checkout's, which must have a HEAD. Its branch never exists.
  replaceFile(join(own, "HEAD"), "ref: refs/heads/agentstate-unborn\n");
  if (existsSync(join(commonDir, "reftable"))) replaceFile(join(own, "reftable", "tables.list"), "");
  // This is far quicker than copying thousands of tags one by one.
  else ifPresent(() => copyFileSync(join(commonDir, "packed-refs"), join(own, "packed-refs")));
  replaceFile(join(gitDir, "commondir"), `${OWN_COMMON_DIR}\n`);
  const separated = { ...worktree, refsDir: own };
  await gitInProject(separated, ["update-ref", `refs/heads/${branch}`, commit]);
  return separated;
}

/** Each ref's object, by its name. No object is read, since the person may have pruned what an old copy names. */
async function readRefs(checkout: Checkout): Promise<Map<string, string>> {
  const listing = await gitInProject(checkout, ["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]);
  const refs = new Map<string, string>();
  for (const line of listing.split("\n")) {
    const [name, id, pointsTo] = line.split(" ");
    const belongsToOneCheckout = /^refs\/(?:bisect|worktree|rewritten)\//.test(name ?? "");
    if (name && id && !pointsTo && !belongsToOneCheckout) refs.set(name, id);
  }
  return refs;
}

interface Comparison {
  /** The project's refs, without the person's stash. */
  originals: Map<string, string>;
  copies: Map<string, string>;
  /** The worktree's refs that hold a worker's commit. */
  workers: string[];
}

async function compareRefs(project: Checkout, worktree: Checkout): Promise<Comparison> {
  const [originals, copies] = await Promise.all([readRefs(project), readRefs(worktree)]);
  originals.delete("refs/stash");
  const differing = [...copies].filter(([name, id]) => originals.get(name) !== id);
  if (differing.length === 0) return { originals, copies, workers: [] };
  const args = [
    "rev-list",
    "--no-walk",
    "--ignore-missing",
    "--fixed-strings",
    `--committer=${WORKER_EMAIL}`,
    "--stdin",
  ];
  const byWorker = await gitInProject(worktree, args, { input: differing.map(([, id]) => `${id}\n`).join("") });
  return { originals, copies, workers: differing.filter(([, id]) => byWorker.includes(id)).map(([name]) => name) };
}

/**
 * Brings the worktree's copies of the project's refs up to date. The worktree's own branch is left as it is, and so is
 * a branch or stash that holds a worker's commit.
 */
export async function copyProjectRefs(project: Checkout, worktree: Checkout, ownBranch: string): Promise<void> {
  linkSharedFolders(project, join(worktree.gitDir, OWN_COMMON_DIR));
  const { originals, copies, workers } = await compareRefs(project, worktree);
  const staying = [...workers, `refs/heads/${ownBranch}`];
  // Git cannot have both `a` and `a/b`.
  const collides = (name: string): boolean =>
    staying.some((other) => `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`));
  const deletions = [...copies.keys()]
    .filter((name) => !originals.has(name) && !staying.includes(name))
    .map((name) => `delete ${name}\n`);
  const updates = [...originals]
    .filter(([name, id]) => copies.get(name) !== id && !collides(name))
    .map(([name, id]) => `update ${name} ${id}\n`);
  for (const commands of [deletions, updates]) {
    if (commands.length > 0)
      await gitInProject(worktree, ["update-ref", "--no-deref", "--stdin"], { input: commands.join("") });
  }
}

/** The stash and the branches in which a worker has left commits, which go when the worktree does. */
export async function findWorkersRefs(project: Checkout, worktree: Checkout): Promise<string[]> {
  return (await compareRefs(project, worktree)).workers;
}
