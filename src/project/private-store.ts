// The private store holds all the code that agentstate saves, so that the project's repository gets no ref or object
// of ours. It is a folder beside the state's history that only its owner can enter, with two bare repositories.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { readIfPresent, replaceFile, touch } from "../system/files.ts";
import { randomToken } from "../system/ids.ts";
import type { Checkout } from "./repository.ts";

export const storeFolder = ({ commonDir }: Checkout): string => join(commonDir, "agentstate-store");

/** Holds whole trees for grading and the runner. It borrows from the project whatever the project has committed. */
export const treeRepository = (project: Checkout): string => join(storeFolder(project), "trees");

/** Holds the snapshots of uncommitted files. It borrows nothing, so nothing done to the project can damage it. */
export const snapshotRepository = (project: Checkout): string => join(storeFolder(project), "snapshots");

/** What another repository must list in `objects/info/alternates` to read the project's commits and the saved trees. */
export function objectFolders(project: Checkout): string[] {
  const folders = [join(treeRepository(project), "objects"), join(project.commonDir, "objects")];
  return folders.filter((folder) => existsSync(folder));
}

/** Lets a git command read another repository's objects. The quotes allow a colon in its path. */
export const alsoReading = (repository: string): NodeJS.ProcessEnv => ({
  GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(repository, "objects")),
});

/** The hash function that names the project's objects, and therefore the store's. */
export function objectFormat({ commonDir }: Checkout): "sha1" | "sha256" {
  const config = readIfPresent(join(commonDir, "config")) ?? "";
  return /^\s*objectformat\s*=\s*sha256/im.test(config) ? "sha256" : "sha1";
}

/** Makes the store unless it exists. It is built aside and renamed, so that it is never seen half made. */
export function createPrivateStore(project: Checkout): void {
  const folder = storeFolder(project);
  if (existsSync(folder)) return;
  const draft = `${folder}.${randomToken(8)}`;
  mkdirSync(draft, { mode: 0o700 });
  try {
    writeBareRepository(join(draft, "snapshots"), objectFormat(project));
    writeBareRepository(join(draft, "trees"), objectFormat(project));
    writeFileSync(join(draft, "trees", "objects", "info", "alternates"), "../../../objects\n");
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    const anotherProcessMadeIt = existsSync(folder);
    if (!anotherProcessMadeIt) throw error;
  }
}

/** Writes the files of an empty repository, which is quicker than `git init` and ignores the person's templates. */
export function writeBareRepository(folder: string, format: string): void {
  mkdirSync(join(folder, "objects", "info"), { recursive: true });
  mkdirSync(join(folder, "refs"));
  writeFileSync(join(folder, "HEAD"), "ref: refs/heads/main\n");
  const config = [
    "[core]\n\trepositoryformatversion = 1\n\tbare = true\n\tlogAllRefUpdates = false",
    `[extensions]\n\tobjectformat = ${format}`,
    "[gc]\n\tauto = 0",
    "[maintenance]\n\tauto = false",
  ];
  writeFileSync(join(folder, "config"), `${config.join("\n")}\n`);
  markSwept(folder);
}

/** Notes that a repository has just been cleared of the objects that nothing needs. */
export const markSwept = (repository: string): void => touch(join(repository, "swept"), new Date());

export function isSweepDue(repository: string): boolean {
  const lastSweep = statSync(join(repository, "swept"), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.abs(Date.now() - lastSweep) > 86_400_000;
}

export interface GitObject {
  id: string;
  type: string;
  content: Buffer;
}

const headerOf = (type: string, content: Buffer): Buffer => Buffer.from(`${type} ${content.length}\0`);

export function makeObject(format: string, type: string, content: Buffer): GitObject {
  const id = createHash(format).update(headerOf(type, content)).update(content).digest("hex");
  return { id, type, content };
}

export const looseObjectFile = (repository: string, id: string): string =>
  join(repository, "objects", id.slice(0, 2), id.slice(2));

/** Writes an object as a file. Git would skip one that the project has, though the project may prune it later. */
export function writeLooseObject(repository: string, { id, type, content }: GitObject): void {
  const compressed = deflateSync(Buffer.concat([headerOf(type, content), content]), { level: 1 });
  replaceFile(looseObjectFile(repository, id), compressed);
}
