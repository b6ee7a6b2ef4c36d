// Builds dist/: the launcher, the program as chunks, and a bundle for each `*.lib.ts` file.
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { chunkFunction, libraryFunction, link } from "./link.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const bundles = "dist/bundles";
const common = {
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  minify: true,
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
};

rmSync("dist", { recursive: true, force: true });
mkdirSync(bundles, { recursive: true });

const page = await build({
  ...common,
  platform: "browser",
  format: "iife",
  target: "es2022",
  entryPoints: ["src/web/page/main.ts", "src/web/page/style.css"],
  outdir: bundles,
  write: false,
});
const [script, style] = [".js", ".css"].map((end) => page.outputFiles.find(({ path }) => path.endsWith(end)).text);

/** In Node 20 each object that begins with a spread gets a hidden class of its own, which halves js-yaml's speed. */
const steadyShapes = {
  name: "steady-shapes",
  setup: (plugin) =>
    plugin.onLoad({ filter: /js-yaml\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(/((?:state =|opts =|return) \{)(?=\s+\.\.\.)/g, "$1 unused: 0,"),
    })),
};

/** An import that ends in `?raw` gives the file's text, as it does in Vitest. */
const rawText = {
  name: "raw-text",
  setup: (plugin) =>
    plugin.onLoad({ filter: /\.(?:[cm]js|py)$/ }, ({ path, suffix }) =>
      suffix === "?raw" ? { contents: readFileSync(path), loader: "text" } : undefined,
    ),
};

const sources = readdirSync("src", { recursive: true }).sort();
const libraryFiles = sources.filter((file) => file.endsWith(".lib.ts"));
const libraries = await build({
  ...common,
  entryPoints: Object.fromEntries(libraryFiles.map((file) => [basename(file, ".ts"), join("src", file)])),
  outdir: bundles,
  write: false,
  supported: { "dynamic-import": false },
  plugins: [steadyShapes, rawText],
  // isomorphic-git's ES build can be trimmed to what is used. Node's zlib beats its portable one.
  alias: {
    "isomorphic-git": "./node_modules/isomorphic-git/index.js",
    pako: "./src/store/native-zlib.ts",
  },
  define: {
    CompressionStream: "undefined",
    "crypto.subtle": "undefined",
    PAGE_ASSETS: JSON.stringify({ script, style }),
  },
});

for (const file of libraries.outputFiles)
  writeFileSync(join(bundles, basename(file.path, ".js")), await link([file], libraryFunction));

const librariesApart = {
  name: "libraries-apart",
  setup: (plugin) =>
    plugin.onResolve({ filter: /\.lib\.ts$/ }, ({ path }) => ({
      path: `./${basename(path, ".ts")}.js`,
      external: true,
    })),
};

const digest = (...files) =>
  files
    .reduce((hash, file) => hash.update(readFileSync(file)), createHash("sha1"))
    .digest("hex")
    .slice(0, 12);
const readers = sources
  .filter((file) => /^(records|markdown|memory|store|system)\b.*\.ts$/.test(file))
  .map((file) => join("src", file));

const program = {
  ...common,
  define: { READER_DIGEST: JSON.stringify(digest(...readers)) },
  outdir: bundles,
  format: "esm",
  write: false,
  plugins: [librariesApart],
};
const doorFiles = { cli: "src/cli/main.ts", hook: "src/hooks/main.ts" };
const doors = await build({ ...program, entryPoints: doorFiles });
// As an entry point, each module gets a chunk of its own.
const modules = Object.keys(doors.metafile.inputs).filter((file) => /^src\/(?!(cli|hooks)\/main)/.test(file));
const entryPoints = { ...doorFiles, ...Object.fromEntries(modules.map((file) => [file.replace(/\W/g, "-"), file])) };
const { outputFiles, metafile } = await build({ ...program, entryPoints, splitting: true });
const used = new Set(Object.keys(doorFiles).map((name) => `${bundles}/${name}.js`));
for (const path of used) for (const imported of metafile.outputs[path]?.imports ?? []) used.add(imported.path);
const chunks = outputFiles.filter(({ path }) => used.has(`${bundles}/${basename(path)}`));
writeFileSync(join(bundles, "program"), await link(chunks, chunkFunction));

// The stamp names this build, so that a command can tell in one read whether the hooks run the same one.
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .sort()
    .map((file) => join(folder, file))
    .filter((file) => statSync(file).isFile());
const { version } = JSON.parse(readFileSync("package.json", "utf8"));
const buildDigest = digest("src/launch.ts", ...filesIn(bundles), ...filesIn("state-template"));
writeFileSync(join(bundles, "stamp"), `${version}+${buildDigest}`);

await build({
  ...common,
  entryPoints: ["src/launch.ts"],
  outfile: "dist/agentstate.cjs",
  banner: { js: "#!/usr/bin/env node" },
  define: { BUILD_DIGEST: JSON.stringify(buildDigest) },
});
chmodSync("dist/agentstate.cjs", 0o755);

const inputs = [page, libraries, doors].flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((file) => file.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
const licences = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder).filter((file) => /^licen[sc]e/i.test(file));
  return [`${name} ${version} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), "utf8"))];
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", licences.flat().join("\n\n"));
