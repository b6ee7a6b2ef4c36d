// Verdicts, approvals and frozen criteria count only as the tool wrote them. A commit names the files that it seals
// in trailers, and those versions are copied to a mirror beside the history. Readers use the mirror, not the folder.
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { ifPresent, readCache, readIfPresent, replaceFile } from "../system/files.ts";
import { historyGit, historyGitSucceeds, historyHead, readObjects } from "./history.ts";
import type { Location } from "./location.ts";
import type { FileChange, Move } from "./publish.ts";

const SEALED_FOLDERS: string[] = ["evaluations", "approvals", "frozen"];
export const SEAL_TRAILER = "Sealed";

export interface Mirror {
  /** The commit that the mirror has caught up with. */
  head: string;
  /** The head at which it last had to ask git, as it does after any commit that the tool did not make. */
  replayed?: string;
  /** For each folder, a commit since which none of its mirrored files has changed. */
  versions: Record<string, string>;
  /** Paths in sealed folders that something else added, changed or removed. */
  tampered: string[];
}

export const isSealedPath = (path: string): boolean => SEALED_FOLDERS.some((folder) => path.startsWith(`${folder}/`));
export const mirrorFolder = ({ history }: Location): string => join(history, "cache", "sealed");
const mirrorFile = (location: Location): string => join(mirrorFolder(location), "mirror.json");

export function readMirror(location: Location): Mirror | undefined {
  const mirror = readCache<Mirror>(mirrorFile(location));
  return mirror?.versions && Array.isArray(mirror.tampered) ? mirror : undefined;
}

const saveMirror = (location: Location, mirror: Mirror): void =>
  replaceFile(mirrorFile(location), JSON.stringify(mirror));

const movedOn = (from: Mirror | undefined, head: string, changed: string[]): Mirror["versions"] =>
  Object.fromEntries(
    SEALED_FOLDERS.map((folder) => [
      folder,
      changed.some((path) => path.startsWith(`${folder}/`)) ? head : (from?.versions[folder] ?? head),
    ]),
  );

/** `named` is the paths in a commit's trailers. */
const seals = (named: Set<string>, path: string): boolean => named.has(path) && /^\w+\/[\w-][\w.-]*$/.test(path);

/** Moves the mirror past the tool's own commit without asking git, where all that it did there was to seal new files. */
export async function followCommit(
  location: Location,
  { parent, commit }: Move,
  changes: Map<string, FileChange>,
  message: string,
): Promise<void> {
  const mirror = readMirror(location);
  const named = new Set(
    message
      .split(`\n${SEAL_TRAILER}: `)
      .map((rest) => rest.split("\n", 1).join())
      .slice(1),
  );
  const touched = [...changes].filter(([path]) => isSealedPath(path));
  const isPlain = touched.every(
    ([path, { before, after }]) => !before && after && seals(named, path) && !mirror?.tampered.includes(path),
  );
  if (mirror?.head !== parent || !isPlain) return catchUp(location);
  for (const [path, { after }] of touched) replaceFile(join(mirrorFolder(location), path), after as Buffer);
  const sealed = touched.map(([path]) => path);
  saveMirror(location, { ...mirror, head: commit, versions: movedOn(mirror, commit, sealed) });
}

/** Brings the mirror up to HEAD. The caller holds the lock. */
export async function catchUp(location: Location): Promise<void> {
  const head = await historyHead(location);
  const mirror = readMirror(location);
  if (mirror?.head === head) return;
  const continues = mirror && (await historyGitSucceeds(location, ["merge-base", "--is-ancestor", mirror.head, head]));
  if (!continues) {
    rmSync(mirrorFile(location), { force: true });
    rmSync(mirrorFolder(location), { recursive: true, force: true });
  }
  await replay(location, head, continues ? mirror : undefined);
}

async function replay(location: Location, head: string, from: Mirror | undefined): Promise<void> {
  const log = await historyGit(location, [
    ...["log", "--reverse", "--topo-order", "--full-history", "--no-merges", "--no-show-signature"],
    ...["--raw", "--root", "--no-abbrev", "--no-renames", "-z"],
    `--format=%x01%(trailers:key=${SEAL_TRAILER},valueonly)`,
    from ? `${from.head}..${head}` : head,
    "--",
    ...SEALED_FOLDERS,
  ]);
  const sealed = new Map<string, string>();
  const altered = new Map<string, string>();
  const tampered = new Set(from?.tampered);
  for (const commit of log.split("\x01")) {
    const named = new Set(commit.slice(0, commit.indexOf("\0")).split("\n"));
    for (const [, blob = "", path = ""] of commit.matchAll(/ ([0-9a-f]{40}) [A-Z]\0([^\0]+)/g)) {
      const isSealed = seals(named, path);
      (isSealed ? sealed : altered).set(path, blob);
      if (isSealed) altered.delete(path);
      tampered.delete(path);
    }
  }
  const contents = await readObjects(location, [...sealed.values(), ...altered.values()]);
  const inMirror = (path: string): string => join(mirrorFolder(location), path);
  for (const path of sealed.keys()) {
    const content = contents.shift();
    if (content) replaceFile(inMirror(path), content);
    else rmSync(inMirror(path), { force: true });
  }
  for (const path of altered.keys()) {
    if (contents.shift()?.toString() !== readIfPresent(inMirror(path))) tampered.add(path);
  }
  saveMirror(location, {
    head,
    replayed: head,
    versions: movedOn(from, head, [...sealed.keys()]),
    tampered: [...tampered],
  });
}

/** Whether anything in a sealed folder was touched since the last commit. `unedited` has those that git has checked. */
export function sealedFoldersTouched(location: Location, unedited: Map<string, string>): boolean {
  const since = ifPresent(() => statSync(mirrorFile(location)).mtimeMs) ?? 0;
  const touched = (path: string): boolean => (statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) > since;
  return SEALED_FOLDERS.filter((name) => !unedited.has(name))
    .map((name) => join(location.folder, name))
    .some(
      (folder) => touched(folder) || ifPresent(() => readdirSync(folder))?.some((name) => touched(`${folder}/${name}`)),
    );
}
