import { existsSync, realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { type Checkout, checkoutsAround } from "../project/repository.ts";
import { UserError } from "../system/errors.ts";
import { ifPresent, readIfPresent } from "../system/files.ts";

export const FOLDER_NAME = ".agentstate";
export const CONFIG_FILE = "config.yaml";
export const promptPath = (name: string): string => `prompts/${name}.md`;

export interface Location {
  project: Checkout;
  /** The state's git directory. It also holds what agents in a sandbox must not write: journals, launcher, opt-ins. */
  history: string;
  /** `.agentstate/`, the state's files. */
  folder: string;
  /** `.agentstate/.local/`, never committed. */
  local: string;
}

export const historyOf = (project: Checkout): string => join(project.commonDir, "agentstate");

/** Holds the folder's path from the history, since a submodule or a bare repository has no plain main checkout. */
export const folderRecord = (history: string): string => join(history, "folder");

export function locationIn(project: Checkout): Location {
  const history = historyOf(project);
  const recorded = readIfPresent(folderRecord(history))?.trim();
  const mainCheckout = basename(project.commonDir) === ".git" ? resolve(project.commonDir, "..") : project.root;
  const wanted = recorded ? resolve(history, recorded) : undefined;
  // The checkout that held the folder may have been removed; the folder is then restored in this one.
  const folder = wanted && existsSync(join(wanted, "..")) ? wanted : join(mainCheckout, FOLDER_NAME);
  return { project, history, folder, local: join(folder, ".local") };
}

/** The state that serves `cwd`, looking past nested repositories that have none. Links are resolved, as git does. */
export function findLocation(cwd: string): Location | undefined {
  for (const project of checkoutsAround(ifPresent(() => realpathSync.native(cwd)) ?? cwd)) {
    if (existsSync(join(historyOf(project), "HEAD"))) return locationIn(project);
  }
  return undefined;
}

export function locate(cwd: string): Location {
  const location = findLocation(cwd);
  if (location) return location;
  throw new UserError(
    "not-initialised",
    "This project has no agentstate state.",
    "Run `agentstate init` in the project.",
  );
}
