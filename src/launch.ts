// The executable. For each command it keeps the chunks of code that the command uses, with V8's bytecode for them,
// so that a start costs one small read and no compiling.
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

declare const BUILD_DIGEST: string;

type Chunk = (require: (id: string) => unknown, folder: string, cachePrefix?: string) => object;

/**
 * The first run of a command is seldom typical, and is not kept. The second names the chunks, and the next few add
 * bytecode for the functions that they call.
 */
const LEARNING_RUNS = 5;
/** After that, a chunk that is often missed soon joins them, and one that is rarely needed stays out. */
const CHANCE_TO_ADD = 0.2;
const KEEP_MS = 30 * 24 * 3600 * 1000;
const HEADER_BYTES = 8;

const args = process.argv.slice(2);
const isHook = args[0] === "hook" && args.length >= 3;
const bundleFolder = join(__dirname, "bundles");
const { XDG_CACHE_HOME, LOCALAPPDATA, HOME } = process.env;
const cacheHome = XDG_CACHE_HOME || LOCALAPPDATA || (HOME && join(HOME, ".cache"));
/** The copy that hooks run has a cache of its own, because a client's sandbox may be allowed to write to the user's. */
const isHooksCopy = /[/\\]agentstate[/\\]versions[/\\][^/\\]+[/\\]dist$/.test(__dirname);
const cacheFolder = isHooksCopy ? join(__dirname, "cache") : cacheHome && join(cacheHome, "agentstate");
const cachePrefix = cacheFolder && join(cacheFolder, BUILD_DIGEST);
const words = args.filter((word, index) => /^[A-Za-z][A-Za-z.-]{0,30}$/.test(word) && args[index - 1] !== "--seat");
const command = words.slice(0, isHook ? 3 : words[0] === "task" || words[0] === "note" ? 2 : 1);

/** Caches only save time, so a missing, damaged or read-only one is not an error. */
function optionally<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function saveCache(folder: string, file: string, runs: number, source: string, bytecode?: Buffer): void {
  const header = Buffer.alloc(HEADER_BYTES, runs);
  header.writeUInt32LE(source.length, 4);
  const temporary = `${file}.${process.pid}`;
  writeFileSync(temporary, Buffer.concat([header, Buffer.from(source, "latin1"), bytecode ?? Buffer.alloc(0)]));
  renameSync(temporary, file);
  if (runs > 1) return;
  for (const name of readdirSync(folder)) {
    if (statSync(join(folder, name)).mtimeMs < Date.now() - KEEP_MS) rmSync(join(folder, name));
  }
}

function readCache(file: string, filename: string): { runs: number; source: string; script: Script } {
  const bytes = readFileSync(file);
  const end = HEADER_BYTES + bytes.readUInt32LE(4);
  const source = bytes.toString("latin1", HEADER_BYTES, end);
  const script = new Script(source, { filename, cachedData: end < bytes.length ? bytes.subarray(end) : undefined });
  return { runs: script.cachedDataRejected ? 2 : (bytes[0] ?? 0), source, script };
}

/** A bundle is chunk names and their code, by turns, with a NUL after each. */
function openBundle(name: string): (id: string) => Chunk {
  const filename = join(bundleFolder, name);
  const cacheFile = cacheFolder && [cachePrefix, process.version, process.arch, name, ...command].join("-");
  const cache = cacheFile ? optionally(() => readCache(cacheFile, filename)) : undefined;
  const cached: Record<string, Chunk> = cache?.script.runInThisContext() ?? {};
  let parts: string[] | undefined;
  let added = "";
  const runs = (cache?.runs ?? 0) + 1;
  if (cacheFile) {
    // Made before the program can put a file there, since code is run from it.
    if (!cache) optionally(() => mkdirSync(cacheFolder, { recursive: true, mode: 0o700 }));
    const isLearning = runs <= LEARNING_RUNS;
    const save = (): void => {
      if (!cache) saveCache(cacheFolder, cacheFile, runs, "({})");
      else if (added && (isLearning || Math.random() < CHANCE_TO_ADD))
        saveCache(cacheFolder, cacheFile, 2, `({${added}${cache.source.slice(2)}`);
      else if (isLearning) saveCache(cacheFolder, cacheFile, runs, cache.source, cache.script.createCachedData());
    };
    process.once("exit", () => optionally(save));
  }
  return (id) => {
    if (cached[id]) return cached[id];
    parts ??= readFileSync(filename, "latin1").split("\0");
    const code = `(${parts[parts.indexOf(id) + 1]})`;
    added += `"${id}":${code},`;
    return new Script(code, { filename }).runInThisContext();
  };
}

const program = openBundle("program");
const modules = new Map<string, object>(["node:fs", "node:path", "node:process"].map((id) => [id, require(id)]));

/** Each library has a bundle of its own, since most runs need none. */
function run(id: string): object {
  if (!id.startsWith("./")) return require(id);
  return (id.endsWith(".lib.js") ? openBundle(id.slice(2, -3)) : program)(id)(lazily, bundleFolder, cachePrefix);
}

/** A module that runs when one of its exports is first read. */
function lazily(id: string): object {
  let exported = modules.get(id);
  if (!exported) {
    const get = (_: object, name: string | symbol): unknown => Object.setPrototypeOf(exported, run(id))[name];
    exported = Object.create(new Proxy({}, { get })) as object;
    modules.set(id, exported);
  }
  return exported;
}

// Leaving at once spares Node from taking its heap apart.
process.once("beforeExit", () => process.exit());
run(isHook ? "./hook.js" : "./cli.js");
