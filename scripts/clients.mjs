// The public builds of the agent clients that the tests drive. They are installed apart from the package's dependencies.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

export const CLIENTS = {
  claude: "@anthropic-ai/claude-code@2.1.358",
  codex: "@openai/codex@0.177.4",
  opencode: "opencode-ai@1.19.5",
  gemini: "@google/gemini-cli@0.72.0",
  copilot: "@github/copilot@1.0.102",
};

const store = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "agentstate-test-packages");

export const packageFolder = (spec) => join(store, spec.replace(/[@/]/g, "_"));

export const clientProgram = (name) => join(packageFolder(CLIENTS[name]), "node_modules", ".bin", name);

/** Makes a folder, unless it exists, by having `fill` work in a private one. Of two runs that race, the first one's stays. */
export function makeOnce(folder, fill) {
  if (existsSync(folder)) return folder;
  mkdirSync(dirname(folder), { recursive: true });
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    fill(partial);
    renameSync(partial, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

/** Installs a package once, into a folder of its own, and returns that folder. `scriptsOf` limits whose install scripts run. */
export function installPackage(spec, scriptsOf = []) {
  return makeOnce(packageFolder(spec), (partial) => {
    console.error(`Installing ${spec}`);
    const npm = (args, env) =>
      execFileSync("npm", [...args, "--prefix", partial, "--no-audit", "--no-fund", "--loglevel=error"], {
        cwd: partial,
        stdio: ["ignore", 2, 2],
        env,
      });
    npm(["install", "--ignore-scripts", spec]);
    // Install scripts get a scratch HOME, because some of them edit the settings of the user's own agent client.
    const nodedir = execFileSync("npm", ["config", "get", "nodedir"], { encoding: "utf8" }).trim();
    const headers = existsSync(nodedir) && { npm_config_nodedir: nodedir };
    npm(["rebuild", ...scriptsOf], { PATH: process.env.PATH, HOME: join(partial, "home"), ...headers });
  });
}

/** A peer in the benchmarks: its newest version that supports Node 20. */
export const CONTEXT_MODE = "context-mode@1.0.131";

/** Its own install script edits the user's Claude Code settings, so only its native add-on is built. */
export function installContextMode() {
  const plugin = join(installPackage(CONTEXT_MODE, ["better-sqlite3"]), "node_modules/context-mode");
  // As a plugin it looks for its dependencies inside its own folder, and would try to install them again.
  if (!existsSync(join(plugin, "node_modules"))) symlinkSync("..", join(plugin, "node_modules"));
  return plugin;
}
