import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));

/** Installs the development dependencies, unless the package `needed` shows that they are there. */
export function installDependencies(needed) {
  if (existsSync(`${root}/node_modules/${needed}`)) return;
  // The flags override what an outer `npm install --global` or `--omit=dev` passes down in the environment.
  const flags = ["--global=false", "--location=project", `--prefix=${root}`, "--include=dev", "--dry-run=false"];
  execFileSync("npm", ["ci", ...flags, "--ignore-scripts", "--no-audit", "--no-fund"], { stdio: ["ignore", 2, 2] });
}
