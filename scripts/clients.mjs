// The public builds of the agent clients that the tests drive. They are installed apart from the package's dependencies.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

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

/** Installs a package once, into a folder of its own, and returns that folder. */
export function installPackage(spec) {
  const folder = packageFolder(spec);
  if (existsSync(folder)) return folder;
  mkdirSync(store, { recursive: true });
  const partial = mkdtempSync(`${folder}.partial-`);
  try {
    console.error(`Installing ${spec}`);
    execFileSync("npm", ["install", "--prefix", partial, "--no-audit", "--no-fund", "--loglevel=error", spec], {
      stdio: ["ignore", 2, 2],
    });
    if (!existsSync(folder)) renameSync(partial, folder);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}
