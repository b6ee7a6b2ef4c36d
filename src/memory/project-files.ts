import { existsSync } from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { fingerprint } from "../project/fingerprint.ts";
import type { State } from "../records/state.ts";
import { usageError } from "../system/errors.ts";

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

/** What a note remembers of a file or folder that it is about. */
export function seenAs({ project }: State, path: string): string {
  const file = join(project.root, path);
  return fingerprint(file) ?? (existsSync(file) ? "folder" : "absent");
}
