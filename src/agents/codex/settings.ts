import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readIfPresent } from "../../system/files.ts";
import { parse } from "../../system/toml.lib.ts";

interface Config {
  sandbox_workspace_write?: { writable_roots?: unknown };
  mcp_servers?: object;
  /** By folder. */
  projects?: Record<string, object>;
  /** The review of each hook, by its file, event and position. */
  hooks?: { state?: Record<string, object> };
}

const codexHome = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");

/** Codex does not start while this file is broken, and says why itself. */
export function userConfig(): Config {
  try {
    return parse(readIfPresent(join(codexHome(), "config.toml")) ?? "");
  } catch {
    return {};
  }
}

/** A relative root is from the folder of the file that names it. */
export const userRoots = (): string[] =>
  [userConfig().sandbox_workspace_write?.writable_roots ?? []]
    .flat()
    .map(String)
    .map((root) => (root.startsWith("~") ? root : resolve(codexHome(), root)));

export const userServers = (): string[] => Object.keys(userConfig().mcp_servers ?? {});
