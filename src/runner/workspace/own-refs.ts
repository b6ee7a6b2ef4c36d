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
  if (existsSync(join(commonDir, "reftable"))) replaceFile(join(own, "reftable", "tables.list"), "");
  // This is far quicker than copying thousands of tags one by one.
  else ifPresent(() => copyFileSync(join(commonDir, "packed-refs"), join(own, "packed-refs")));
  replaceFile(join(gitDir, "commondir"), `${OWN_COMMON_DIR}\n`);
  const separated = { ...worktree, refsDir: own };
  await gitInProject(separated, ["update-ref", `refs/heads/${branch}`, commit]);
  return separated;
}

interface Ref {
  id: string;
  byWorker: boolean;
}

async function readRefs(checkout: Checkout): Promise<Map<string, Ref>> {
  const format = "--format=%(refname) %(objectname) %(symref) %(committeremail)";
  const refs = new Map<string, Ref>();
  for (const line of (await gitInProject(checkout, ["for-each-ref", format])).split("\n")) {
    const [name, id, pointsTo, email] = line.split(" ");
    const belongsToOneCheckout = /^refs\/(?:bisect|worktree|rewritten)\//.test(name ?? "");
    if (name && id && !pointsTo && !belongsToOneCheckout)
      refs.set(name, { id, byWorker: email === `<${WORKER_EMAIL}>` });
  }
  return refs;
}

/**
 * Brings the worktree's copies of the project's refs up to date. The person's stash is never copied. A branch or a
 * stash that holds a worker's commits is left as it is, and so are the branches in `inUse`.
 */
export async function copyProjectRefs(project: Checkout, worktree: Checkout, inUse: string[]): Promise<void> {
  linkSharedFolders(project, join(worktree.gitDir, OWN_COMMON_DIR));
  const [originals, copies] = await Promise.all([readRefs(project), readRefs(worktree)]);
  originals.delete("refs/stash");
  const mayChange = (name: string): boolean =>
    !copies.get(name)?.byWorker && !inUse.some((branch) => name === `refs/heads/${branch}`);
  const deletions = [...copies.keys()].filter((name) => !originals.has(name) && mayChange(name));
  const staying = [...copies.keys()].filter((name) => !mayChange(name));
  // Git cannot have both `a` and `a/b`.
  const collides = (name: string): boolean =>
    staying.some((other) => other.startsWith(`${name}/`) || name.startsWith(`${other}/`));
  const updates = [...originals].filter(
    ([name, { id }]) => copies.get(name)?.id !== id && mayChange(name) && !collides(name),
  );
  const batches = [
    deletions.map((name) => `delete ${name}\n`),
    updates.map(([name, { id }]) => `update ${name} ${id}\n`),
  ];
  for (const commands of batches) {
    if (commands.length > 0)
      await gitInProject(worktree, ["update-ref", "--no-deref", "--stdin"], { input: commands.join("") });
  }
}

/** The stash and the branches in which a worker has left commits, which go when the worktree does. */
export async function findWorkersRefs(worktree: Checkout): Promise<string[]> {
  return [...(await readRefs(worktree))].filter(([, { byWorker }]) => byWorker).map(([name]) => name);
}
