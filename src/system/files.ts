import { isUtf8 } from "node:buffer";
import {
  closeSync,
  existsSync,
  fsync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { ContentError, errorCode } from "./errors.ts";
import { randomToken } from "./ids.ts";
import { allDone } from "./time.ts";

/** The result of `action`, or undefined where the path that it reads does not exist. */
export function ifPresent<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export const readIfPresent = (file: string): string | undefined => ifPresent(() => readFileSync(file, "utf8"));

/** Undefined also for a link, a folder or a device. */
export const readPlainFile = (file: string): Buffer | undefined =>
  ifPresent(() => (lstatSync(file).isFile() ? readFileSync(file) : undefined));

/** Decodes a user's file. A byte order mark is kept, so that an edit can write it back. */
export function decodeText(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new ContentError("the file is not UTF-8 text; save it as UTF-8");
  return bytes.toString();
}

/** Windows refuses while the file is open, as it is for a moment in another command or a virus scanner. */
export function renameOver(from: string, file: string): void {
  for (let pause = 1; ; pause *= 2) {
    try {
      renameSync(from, file);
      return;
    } catch (error) {
      if (process.platform !== "win32" || pause > 1000 || !/^E(?:PERM|ACCES|BUSY)$/.test(`${errorCode(error)}`))
        throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

export interface ReplaceOptions {
  /** Flush to the disk before the file takes its name. */
  durable?: boolean;
  /** Where the temporary file is made, on the same file system. By default, beside the file. */
  stagingFolder?: string;
  mode?: number;
}

type Content = string | Uint8Array | Iterable<Uint8Array>;

/** The steps of replacing a file. It pauses, with the open file, where that can be flushed. */
function* replacing(file: string, content: Content, options: ReplaceOptions): Generator<number> {
  const staging = options.stagingFolder ?? dirname(file);
  const temporary = join(staging, `tmp_obj_${randomToken(10)}`);
  let isInPlace = false;
  mkdirSync(staging, { recursive: true });
  try {
    const descriptor = openSync(temporary, "wx", options.mode);
    try {
      for (const piece of typeof content === "string" || content instanceof Uint8Array ? [content] : content)
        writeFileSync(descriptor, piece);
      yield descriptor;
    } finally {
      closeSync(descriptor);
    }
    if (options.stagingFolder) mkdirSync(dirname(file), { recursive: true });
    renameOver(temporary, file);
    isInPlace = true;
  } finally {
    if (!isInPlace) rmSync(temporary, { force: true });
  }
}

/** Writes a file so that a reader, or a crash, sees all of the old content or all of the new. */
export function replaceFile(file: string, content: Content, options: ReplaceOptions = {}): void {
  for (const descriptor of replacing(file, content, options)) if (options.durable) fsyncSync(descriptor);
}

export interface NewFile extends Omit<ReplaceOptions, "durable"> {
  file: string;
  content: Uint8Array;
}

/** `replaceFile` for several durable files, which wait for the disk together. */
export const replaceFiles = (files: NewFile[]): Promise<unknown> =>
  allDone(
    files.map(async ({ file, content, ...options }) => {
      for (const descriptor of replacing(file, content, options)) await promisify(fsync)(descriptor);
    }),
  );

/** Removes a folder and those inside it, as far as they hold no file. */
export function removeEmptyFolders(folder: string): void {
  try {
    for (const entry of readdirSync(folder, { withFileTypes: true }))
      if (entry.isDirectory()) removeEmptyFolders(join(folder, entry.name));
    rmdirSync(folder);
  } catch {
    // The folder is missing, or it holds a file.
  }
}

/** Sets the time of a file that holds nothing else, and makes it if need be. */
export function touch(file: string, time: Date): void {
  if (!existsSync(file)) replaceFile(file, "");
  utimesSync(file, time, time);
}

/** Reads JSON that nothing can rebuild. Damage reads as absent, but a read that fails may work next time, and throws. */
export function readSaved<T>(file: string): T | undefined {
  const text = readIfPresent(file);
  try {
    return JSON.parse(text ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

/** Reads a JSON cache. One that is missing or damaged reads as absent, and its owner rebuilds it. */
export function readCache<T>(file: string): T | undefined {
  try {
    // Asked for text, Node reads 8 KB at a time.
    return JSON.parse(readFileSync(file).toString()) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeCache(file: string, value: unknown): void {
  try {
    replaceFile(file, JSON.stringify(value));
  } catch {
    // A cache only saves time: a full or read-only disk must not fail the command that filled it.
  }
}

/** Where a program is on PATH. */
export function findProgram(name: string): string | undefined {
  const endings = process.platform === "win32" ? [".exe", ".cmd"] : [""];
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  // Git for Windows has a shell, and puts only its own cmd folder on PATH.
  const git = process.platform === "win32" && /^(?:ba)?sh$/.test(name) && findProgram("git");
  if (git) folders.unshift(join(git, "..", "..", "bin"));
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).find(existsSync);
}
