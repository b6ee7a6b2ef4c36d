import { readFileSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { State } from "../records/state.ts";
import { usageError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { checksum } from "../system/ids.ts";

/** A path from the project's root, with forward slashes, or undefined where it lies outside. */
export function insideProject({ project }: State, path: string, cwd: string = process.cwd()): string | undefined {
  const inside = relative(project.root, resolve(cwd, path)).replaceAll(sep, "/");
  return !inside || /^\.\.(\/|$)/.test(inside) || isAbsolute(inside) ? undefined : inside;
}

export function projectPath(state: State, typed: string): string {
  const path = insideProject(state, typed);
  if (path) return path;
  throw usageError(`"${typed}" is not inside the project.`, "Name one of the project's files or folders.");
}

/** Whether `path` is `about`, or lies in that folder. */
export const isWithin = (path: string, about: string): boolean => path === about || path.startsWith(`${about}/`);

const MAX_READ_BYTES = 2 * 1024 * 1024;

/** Changes with a file's content, and is the same in every clone, whatever its line endings. */
export function fingerprint({ project }: State, path: string): string {
  const file = join(project.root, path);
  const stats = ifPresent(() => statSync(file));
  if (!stats?.isFile()) return stats ? "folder" : "absent";
  return stats.size > MAX_READ_BYTES
    ? `${stats.size}b`
    : checksum(readFileSync(file, "latin1").replaceAll("\r\n", "\n"));
}
