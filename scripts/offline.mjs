// What the slow suite installs through npm is fetched beforehand, since the tests have no network.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installPackage, packageFolder } from "./clients.mjs";

export const HOOK_MANAGERS = { husky: "husky@9.1.7", lefthook: "lefthook@2.3.3" };

const lockfile = new URL("../package-lock.json", import.meta.url);
const folder = packageFolder(
  `npm-cache-${createHash("sha1").update(readFileSync(lockfile)).digest("hex").slice(0, 12)}`,
);
const settingsFile = join(folder, "environment.json");

/** The variables that make npm install this package's dependencies from that cache. */
export const offlineNpm = () => JSON.parse(readFileSync(settingsFile, "utf8"));

export function fetchForSlowSuite() {
  // lefthook's install script would put its hooks into this checkout.
  for (const spec of Object.values(HOOK_MANAGERS)) installPackage(spec, ["--ignore-scripts"]);
  if (existsSync(settingsFile)) return;
  mkdirSync(folder, { recursive: true });
  for (const name of ["package.json", "package-lock.json"]) copyFileSync(new URL(name, lockfile), join(folder, name));
  const cache = join(folder, "cache");
  const npm = (...args) => execFileSync("npm", args, { cwd: folder, encoding: "utf8" }).trim();
  npm("ci", `--prefix=${folder}`, `--cache=${cache}`, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
  rmSync(join(folder, "node_modules"), { recursive: true });
  // The cache is keyed by address, so the tests must name the same registry.
  const registry = npm("config", "get", "registry");
  writeFileSync(
    settingsFile,
    JSON.stringify({ npm_config_cache: cache, npm_config_registry: registry, npm_config_offline: "true" }),
  );
}
