// The executable. It runs a door's bundle through V8's code cache, which halves the time to start.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Script } from "node:vm";

declare const BUNDLE_DIGESTS: Record<string, string>;

/** A cache holds only the functions that ran, so the first few runs of a command each add to it. */
const LEARNING_RUNS = 3;
const KEEP_MS = 30 * 24 * 3600 * 1000;

const args = process.argv.slice(2);
const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = process.env;
const cacheHome = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && join(HOME, ".cache"));
const cacheFolder = cacheHome && join(cacheHome, "agentstate");
const commandWords = args.slice(0, args[0] === "hook" ? 3 : args[0] === "task" || args[0] === "note" ? 2 : 1);
const command = commandWords.filter((word) => /^[A-Za-z-]{1,24}$/.test(word)).join("-");

/** Caches only save time, so a missing, full or read-only cache folder is not an error. */
function optionally<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function saveCache(folder: string, file: string, runs: number, script: Script): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const temporary = `${file}.${process.pid}`;
  writeFileSync(temporary, Buffer.concat([Buffer.alloc(8, runs), script.createCachedData()]));
  renameSync(temporary, file);
  if (runs > 1) return;
  for (const name of readdirSync(folder)) {
    if (statSync(join(folder, name)).mtimeMs < Date.now() - KEEP_MS) rmSync(join(folder, name));
  }
}

function load(name: string): unknown {
  const folder = join(__dirname, "bundles");
  const filename = join(folder, name);
  const cacheFile =
    cacheFolder && join(cacheFolder, [BUNDLE_DIGESTS[name], process.version, process.arch, command].join("-"));
  const cache = cacheFile ? optionally(() => readFileSync(cacheFile)) : undefined;
  const source = `(function(module,exports,require,__dirname){${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData: cache?.subarray(8) });
  const runs = script.cachedDataRejected ? 0 : (cache?.[0] ?? 0);
  if (cacheFile && runs < LEARNING_RUNS) {
    process.once("exit", () => optionally(() => saveCache(cacheFolder, cacheFile, runs + 1, script)));
  }
  const loaded = { exports: {} };
  const resolve = (id: string): unknown => (id.startsWith("./") ? load(basename(id)) : require(id));
  script.runInThisContext()(loaded, loaded.exports, resolve, folder);
  return loaded.exports;
}

load(args[0] === "hook" && args.length >= 3 ? "hook.cjs" : "cli.cjs");
