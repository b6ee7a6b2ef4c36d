// Converts between a file snapshot and a whole tree of the project, which is what `diff` compares and `sync` sends.
import { nulSeparated } from "../../system/git.ts";
import { readObjectsInBatches } from "../object-batches.ts";
import { alsoReading, snapshotRepository, treeRepository, writeLooseObject } from "../private-store.ts";
import { type Checkout, projectHead } from "../repository.ts";
import {
  ABSENT_MODE,
  changesIn,
  findTree,
  gitIn,
  SUBMODULE_MODE,
  treeOf,
  tryGitIn,
  type Version,
  withIndexOf,
} from "../trees.ts";
import { LINK_MODE } from "./capture.ts";
import { addSnapshotObject, type FileSnapshot, hasSnapshotObject, readSnapshotBlob, writeSnapshot } from "./format.ts";

/** The tree that the snapshot's files sat on, or undefined where the project no longer has it. */
export const findBaseTree = (project: Checkout, { base }: FileSnapshot): Promise<string | undefined> =>
  base ? findTree(project, base) : treeOf(project, undefined);

/** The tree `base` with the snapshot's changes made in it, in the form that a commit would have. */
export async function buildWholeTree(project: Checkout, snapshot: FileSnapshot, base: string): Promise<string> {
  const files = await copyThroughFilters(project, snapshot);
  const noObject = "0".repeat(base.length);
  const entries = [
    ...snapshot.deleted.map((path) => `0 ${noObject}\t${path}\0`),
    ...[...files].map(([path, { mode, id }]) => `${mode} ${id}\t${path}\0`),
  ];
  return withIndexOf(project, base, async (env) => {
    await gitIn(project, ["update-index", "--replace", "-z", "--index-info"], { env, input: entries.join("") });
    return gitIn(project, ["write-tree"], { env });
  });
}

/** An LFS pointer would be of no use on a machine that lacks the content, so such a file is kept whole. */
const WITHOUT_LFS = ["clean=", "process=", "required=false"].flatMap((setting) => ["-c", `filter.lfs.${setting}`]);

/** Gives `gitIn` the snapshot's files. The project's clean filters run, because one may encrypt what leaves the machine. */
async function copyThroughFilters(project: Checkout, snapshot: FileSnapshot): Promise<Map<string, Version>> {
  const files = new Map(snapshot.files);
  if (files.size === 0) return files;
  const paths = [...files.keys()];
  const converted = snapshot.importedAs ? new Set<string>() : await findConvertedPaths(project, snapshot);
  for (const path of converted) {
    const { mode, id } = files.get(path) as Version;
    const args = [...WITHOUT_LFS, "-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", `--path=${path}`];
    files.set(path, { mode, id: await gitIn(project, args, { input: await readSnapshotBlob(project, id) }) });
  }
  const unchanged = paths.filter((path) => !converted.has(path)).map((path) => (files.get(path) as Version).id);
  const env = alsoReading(snapshotRepository(project));
  for await (const object of readObjectsInBatches(project, unchanged, env))
    writeLooseObject(treeRepository(project), object);
  return files;
}

/** The files that git might store differently: those with a converting attribute, or with Windows line endings. */
async function findConvertedPaths(project: Checkout, { id, files }: FileSnapshot): Promise<Set<string>> {
  const paths = [...files].filter(([, { mode }]) => mode !== LINK_MODE).map(([path]) => path);
  const attributes = ["filter", "ident", "working-tree-encoding"];
  const report = await gitIn(project, ["check-attr", "-z", "--stdin", ...attributes], { input: paths.join("\0") });
  const withAttribute = [...report.matchAll(/([^\0]+)\0[^\0]+\0([^\0]*)\0/g)]
    .filter(([, , value]) => value !== "unspecified")
    .map(([, path = ""]) => path);
  const search = ["grep", "--no-color", "--no-recurse-submodules", "-I", "-l", "-z", "--fixed-strings", "-e", "\r", id];
  const found = await tryGitIn(project, search, { env: alsoReading(snapshotRepository(project)) });
  const withCarriageReturn = nulSeparated(found.stdout.toString()).map((name) => name.slice(id.length + 1));
  return new Set([...withAttribute, ...withCarriageReturn]);
}

/**
 * Makes a snapshot of what a whole tree changes in the project's HEAD, and returns its id. `env` says where else to
 * look for the tree's objects. The caller holds the snapshots' lock.
 */
export async function importWholeTree(
  project: Checkout,
  tree: string,
  importedAs: string,
  env?: NodeJS.ProcessEnv,
): Promise<string> {
  const base = await projectHead(project);
  const from = base ?? (await treeOf(project, undefined));
  const changes = changesIn(await gitIn(project, ["diff-tree", "-r", "-z", "--no-renames", from, tree], { env }));
  const files = new Map<string, Version>();
  const deleted: string[] = [];
  for (const [path, { after }] of changes) {
    if (after.mode === ABSENT_MODE) deleted.push(path);
    else if (after.mode !== SUBMODULE_MODE) files.set(path, after);
  }
  const missing = [...files.values()].map(({ id }) => id).filter((id) => !hasSnapshotObject(project, id));
  for await (const object of readObjectsInBatches(project, missing, env)) addSnapshotObject(project, object);
  return writeSnapshot(project, files, { base, deleted, leftOut: [], importedAs });
}
