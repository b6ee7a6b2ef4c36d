// Usage: test.mjs main|clients|slow [vitest arguments]. Installs what the suite needs, builds, and runs it offline.
import { fileURLToPath } from "node:url";
import { CLIENTS, installPackage } from "./clients.mjs";
import { installDependencies } from "./dependencies.mjs";
import { runIsolated } from "./isolated.mjs";
import { fetchForSlowSuite } from "./offline.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const [suite, ...args] = process.argv.slice(2);

installDependencies("vitest");
for (const spec of suite === "clients" ? Object.values(CLIENTS) : [CLIENTS.claude]) installPackage(spec);
if (suite === "slow") fetchForSlowSuite();
await import("./build.mjs");
process.exitCode = runIsolated(process.execPath, [
  "node_modules/vitest/vitest.mjs",
  "run",
  "--project",
  suite,
  ...args,
]);
