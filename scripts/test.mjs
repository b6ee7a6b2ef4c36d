// Usage: test.mjs main|clients|slow [vitest arguments]. Installs what the suite needs, builds, and runs it offline.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { CLIENTS, installPackage } from "./clients.mjs";
import { runIsolated } from "./isolated.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const [suite, ...args] = process.argv.slice(2);

if (!existsSync("node_modules/vitest"))
  execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { stdio: "inherit" });
for (const spec of suite === "clients" ? Object.values(CLIENTS) : [CLIENTS.claude]) installPackage(spec);
await import("./build.mjs");
process.exitCode = runIsolated(process.execPath, [
  "node_modules/vitest/vitest.mjs",
  "run",
  "--project",
  suite,
  ...args,
]);
