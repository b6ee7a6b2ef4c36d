import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { readIfPresent } from "../../system/files.ts";
import { parse } from "../../system/toml.lib.ts";

interface Config {
  sandbox_workspace_write?: { writable_roots?: unknown };
  mcp_servers?: object;
}

const codexHome = (): string => process.env.CODEX_HOME || join(homedir(), ".codex");

/** Codex does not start while this file is broken, and says why itself. */
function userConfig(): Config {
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
