// How many planted facts reach the next session, for each way that one can end: with agentstate, with Claude Code alone,
// and with context-mode where that installs. The scenario is test/continuity/benchmark.slow.test.ts.
import { execFileSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { installPackage } from "./clients.mjs";

/** The newest that supports Node 20. */
const PEER = "context-mode@1.0.131";

/** The peer's own install script edits the user's Claude Code settings, so only its native add-on is built. */
function installPeer() {
  process.env.npm_config_ignore_scripts = "true";
  const folder = installPackage(PEER);
  if (!existsSync(join(folder, "node_modules/better-sqlite3/build/Release/better_sqlite3.node")))
    execFileSync("npm", ["rebuild", "better-sqlite3", "--ignore-scripts=false"], { cwd: folder, stdio: "inherit" });
  const plugin = join(folder, "node_modules/context-mode");
  // As a plugin it looks for its dependencies inside its own folder, and would try to install them again.
  if (!existsSync(join(plugin, "node_modules"))) symlinkSync("..", join(plugin, "node_modules"));
  return plugin;
}

try {
  process.env.CONTEXT_MODE_FOLDER = installPeer();
} catch (error) {
  console.error(`${PEER} did not install, and is left out: ${error.message}`);
} finally {
  delete process.env.npm_config_ignore_scripts;
}
process.env.COMPARE_CONTINUITY = "1";
process.argv.splice(2, 0, "slow", "test/continuity/benchmark.slow.test.ts");
await import("./test.mjs");
