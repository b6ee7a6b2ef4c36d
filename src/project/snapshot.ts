import { createReadStream, lstatSync, readFileSync, type Stats } from "node:fs";
import { join, posix } from "node:path";
import { credentialsIn } from "../system/credentials.ts";
import { ifPresent } from "../system/files.ts";
import { git, nulSeparated, tryGit } from "../system/git.ts";
import { keepRefs, REF_PREFIX } from "./kept-refs.ts";
import { type Checkout, projectHead } from "./repository.ts";
import { gitIn, withIndexCopy } from "./trees.ts";

export interface LeftOutFile {
  path: string;
  reason: string;
}

/** The working tree as a git tree in the private store, as a commit would hold it. Nothing refers to the tree until `keepSnapshot`. */
export interface Snapshot {
  tree: string;
  /** The commit that the work sits on, or undefined before the first. */
  head?: string;
  /** Uncommitted paths that the tree holds. */
  changed: string[];
  /** Uncommitted paths that it leaves out, keeping HEAD's version if there is one. */
  skipped: LeftOutFile[];
}

export interface SnapshotOptions {
  maxFileBytes: number;
  /** Files and folders that the person keeps private, even if git stops ignoring them. */
  privatePaths?: string[];
}

export const SECRET_FILE: RegExp =
  /(?:^|\/)(?:\.env(?:\.(?!example|sample|template|dist|defaults)[\w.-]+)?|\.envrc|\.netrc|\.pgpass|\.pypirc|\.git-credentials|credentials(?:\.json)?|id_(?:rsa|dsa|ecdsa|ed25519)|[^/]+\.(?:p12|pfx|jks|keystore|tfstate))$/i;

export interface Change {
  path: string;
  staged: boolean;
  edited: boolean;
  /** The index has it, and the working tree does not. */
  gone: boolean;
  removedFromIndex: boolean;
}

/** What is at a path of the checkout. Like git, it does not look behind a link that has taken a folder's place. */
export function statInCheckout(project: Checkout, path: string): Stats | undefined {
  const folder = posix.dirname(path);
  if (folder !== "." && !statInCheckout(project, folder)?.isDirectory()) return undefined;
  return ifPresent(() => lstatSync(join(project.root, path)));
}

/** A client's sandbox masks paths with devices. Git lists them, but they are nobody's work and cannot be stored. */
function isSpecialFile({ root }: Checkout, path: string): boolean {
  try {
    const stats = lstatSync(join(root, path));
    return !stats.isFile() && !stats.isSymbolicLink() && !stats.isDirectory();
  } catch {
    // The path was deleted, or one of its folders was replaced.
    return false;
  }
}

export async function uncommitted(project: Checkout): Promise<Change[]> {
  const args = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
  const changes = nulSeparated(await git(args, { cwd: project.root })).map((line) => ({
    staged: line[0] !== " " && line[0] !== "?",
    edited: line[1] !== " ",
    // In a conflict the letters are about the two sides, not the file.
    gone: /^[^UD]D/.test(line),
    removedFromIndex: line.startsWith("D "),
    path: line.slice(3),
  }));
  return changes.filter(({ path }) => !isSpecialFile(project, path));
}

/** What git ignores, and so no snapshot holds. An ignored folder is one path. */
export async function ignoredPaths({ root }: Checkout): Promise<string[]> {
  const paths = nulSeparated(await git(["ls-files", "-z", "-oi", "--exclude-standard", "--directory"], { cwd: root }));
  // Git also names what is inside a folder whose files are ignored one by one.
  let folder = "\0";
  return paths.filter((path) => {
    if (path.startsWith(folder)) return false;
    if (path.endsWith("/")) folder = path;
    return true;
  });
}

export async function takeSnapshot(project: Checkout, options: SnapshotOptions): Promise<Snapshot> {
  const [entries, revisions] = await Promise.all([
    uncommitted(project),
    tryGit(["rev-parse", "HEAD", "HEAD^{tree}", "--"], { cwd: project.root }),
  ]);
  const [head, headTree] = revisions.code === 0 ? revisions.stdout.toString().split("\n") : [];
  if (headTree && entries.length === 0) return { tree: headTree, head, changed: [], skipped: [] };
  return snapshotChanges(project, entries, options);
}

/** Builds the tree in a copy of the index, so that the index, the branch and the files stay as they are. */
async function snapshotChanges(project: Checkout, entries: Change[], options: SnapshotOptions): Promise<Snapshot> {
  const head = await projectHead(project);
  const reasons = new Map<string, string>();
  for (const { path, removedFromIndex } of entries) {
    // A removal takes nothing from the file. If that is still there and not ignored, it has a second entry.
    if (removedFromIndex) continue;
    const reason = await reasonToSkip(project, path, options);
    if (reason) reasons.set(path, reason);
  }
  const kept = entries.filter(({ path }) => !reasons.has(path));
  const toUnstage = entries.filter(({ path, staged }) => staged && reasons.has(path));
  const tree = await withIndexCopy(project, async (env) => {
    const withPaths = (args: string[], some: typeof entries): Promise<string> | undefined =>
      some.length > 0 ? gitIn(project, args, { env, input: some.map(({ path }) => `${path}\0`).join("") }) : undefined;
    // `--remove` refuses a path whose folder has become a link.
    await withPaths(
      ["update-index", "--force-remove", "-z", "--stdin"],
      kept.filter(({ gone }) => gone),
    );
    await withPaths(
      ["-c", "core.safecrlf=false", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
      kept.filter(({ edited, gone }) => edited && !gone),
    );
    await withPaths(["--literal-pathspecs", "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul"], toUnstage);
    return gitIn(project, ["write-tree"], { env });
  });
  return {
    tree,
    head,
    changed: [...new Set(kept.map(({ path }) => path))],
    skipped: [...reasons].map(([path, reason]) => ({ path, reason })),
  };
}

/** Why a path stays out of every kind of snapshot, as far as its name and size tell. */
export function reasonToSkipUnread(
  path: string,
  stats: Stats | undefined,
  { maxFileBytes, privatePaths = [] }: SnapshotOptions,
): string | undefined {
  if (path.endsWith("/")) return "a repository of its own";
  if (!stats && path.includes("\ufffd")) return "its name is not UTF-8";
  const isPrivate = privatePaths.some((name) => `${path}/`.startsWith(`${name}/`));
  // A private path may be a link, such as one to the person's virtual environment.
  if (isPrivate && stats?.isSymbolicLink()) return "may hold secrets";
  if (!stats?.isFile()) return undefined;
  if (isPrivate || SECRET_FILE.test(path)) return "may hold secrets";
  return stats.size > maxFileBytes ? "too large" : undefined;
}

/** Whether content from the file at `path` has a token or a private key that the committed file does not. */
export async function holdsNewSecret({ root }: Checkout, path: string, content: Buffer): Promise<boolean> {
  const credentials = credentialsIn(content.toString("latin1"));
  if (credentials.length === 0) return false;
  // A made-up key in a committed test fixture is no reason to lose the edits around it.
  const committed = (await tryGit(["cat-file", "blob", `HEAD:${path}`], { cwd: root })).stdout;
  return !credentials.every((credential) => committed.includes(credential, 0, "latin1"));
}

const SCAN_BYTES = 16 * 2 ** 20;

async function reasonToSkip(project: Checkout, path: string, options: SnapshotOptions): Promise<string | undefined> {
  const stats = statInCheckout(project, path);
  const reason = reasonToSkipUnread(path, stats, options);
  if (reason || !stats?.isFile()) return reason;
  const file = join(project.root, path);
  try {
    // A file may be larger than the longest string.
    const pieces =
      stats.size > SCAN_BYTES ? createReadStream(file, { highWaterMark: SCAN_BYTES }) : [readFileSync(file)];
    for await (const piece of pieces) if (await holdsNewSecret(project, path, piece)) return "holds a secret";
    return undefined;
  } catch {
    return "cannot be read";
  }
}

/** Holds a tree or a commit under `refs/agentstate/<name>` in the private store, and returns that ref. */
export async function keepSnapshot(project: Checkout, name: string, tree: string): Promise<string> {
  await keepRefs(project, { [name]: tree });
  return `${REF_PREFIX}${name}`;
}
