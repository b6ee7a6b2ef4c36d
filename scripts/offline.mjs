// What the slow suite installs through npm is fetched beforehand, since the tests have no network.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { installPackage, makeOnce, packageFolder } from "./clients.mjs";

export const HOOK_MANAGERS = { husky: "husky@9.1.7", lefthook: "lefthook@2.3.3" };

/** The test runners whose results are read. */
export const TEST_RUNNERS = {
  jest: "jest@30.5.2",
  mocha: "mocha@12.0.3",
  oldMocha: "mocha@6.2.3",
  oldVitest: "vitest@0.34.6",
  ava: "ava@7.0.0",
  playwright: "@playwright/test@1.66.1",
  pnpm: "pnpm@10.18.0",
  nyc: "nyc@18.0.0",
};

/** Packers, formatters and linters that must not notice agentstate. */
export const PROJECT_TOOLS = {
  prettier: "prettier@3.10.3",
  "markdownlint-cli2": "markdownlint-cli2@0.22.1",
  pnpm: "pnpm@12.31.0",
  yarn: "yarn@1.22.22",
  berry: "@yarnpkg/cli-dist@4.19.0",
};

const lockfile = new URL("../package-lock.json", import.meta.url);
const folder = packageFolder(
  `offline-npm-${createHash("sha1").update(readFileSync(lockfile)).digest("hex").slice(0, 12)}`,
);

/** The variables that make npm install this package's dependencies from that cache. */
export const offlineNpm = () => ({
  npm_config_cache: join(folder, "cache"),
  npm_config_registry: readFileSync(join(folder, "registry"), "utf8"),
  npm_config_offline: "true",
});

export function fetchForSlowSuite() {
  // lefthook's install script would put its hooks into this checkout.
  for (const spec of Object.values(HOOK_MANAGERS)) installPackage(spec, ["--ignore-scripts"]);
  for (const spec of Object.values(TEST_RUNNERS)) installPackage(spec, ["--ignore-scripts"]);
  for (const spec of Object.values(PROJECT_TOOLS)) installPackage(spec, ["--ignore-scripts"]);
  makeOnce(folder, (partial) => {
    for (const name of ["package.json", "package-lock.json"])
      copyFileSync(new URL(name, lockfile), join(partial, name));
    const npm = (...args) => execFileSync("npm", args, { cwd: partial, encoding: "utf8" }).trim();
    const places = [`--prefix=${partial}`, `--cache=${join(partial, "cache")}`];
    npm("ci", ...places, "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund");
    rmSync(join(partial, "node_modules"), { recursive: true });
    // The cache is keyed by address, so the tests must name the same registry.
    writeFileSync(join(partial, "registry"), npm("config", "get", "registry"));
  });
}
