// Builds dist/: the launcher, the program as chunks, and a bundle for each `*.lib.ts` file.
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { runInThisContext } from "node:vm";
import { build } from "esbuild";
import { chunkFunction, libraryFunction, link } from "./link.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const require = createRequire(import.meta.url);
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

const sources = readdirSync("src", { recursive: true }).sort();
const libraryFiles = sources.filter((file) => file.endsWith(".lib.ts"));
const libraries = await build({
  ...common,
  entryPoints: Object.fromEntries(libraryFiles.map((file) => [basename(file, ".ts"), join("src", file)])),
  outdir: bundles,
  write: false,
  supported: { "dynamic-import": false },
  // isomorphic-git's ES build can be trimmed to what is used. Node's zlib and SHA-1 beat its portable ones.
  alias: {
    "isomorphic-git": "./node_modules/isomorphic-git/index.js",
    pako: "./src/store/native-zlib.ts",
    "sha.js/sha1.js": "./src/store/native-sha1.ts",
  },
  define: {
    CompressionStream: "undefined",
    "crypto.subtle": "undefined",
    PAGE_ASSETS: JSON.stringify({ script, style }),
  },
});

const exportedBy = new Map();
for (const file of libraries.outputFiles) {
  writeFileSync(join(bundles, basename(file.path, ".js")), link([file], libraryFunction));
  exportedBy.set(`./${basename(file.path)}`, runInThisContext(`(${libraryFunction(file.text)})`)(require));
}

/** Makes libraries and Node's heavier modules load when an export is first used, not when they are imported. */
const loadOnFirstUse = {
  name: "load-on-first-use",
  setup(plugin) {
    plugin.onResolve({ filter: /\.lib\.[jt]s$|^node:/ }, ({ path, namespace, importer }) => {
      if (namespace === "lazy" || path === "node:fs" || path === "node:path") return { path, external: true };
      const id = path.startsWith("node:") ? path : `./${basename(path, ".ts")}.js`;
      const words = new Set(readFileSync(importer, "utf8").match(/\w+/g));
      const names = Object.keys(exportedBy.get(id) ?? require(id)).filter((name) => words.has(name));
      return { path: [id, ...names].join(" "), namespace: "lazy" };
    });
    plugin.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const [id, ...names] = path.split(" ");
      const getters = names.map((name) => `get ${name}(){return (loaded??=require("${id}")).${name}}`);
      return { contents: `let loaded;module.exports={${getters}}` };
    });
  },
};

const digest = (...files) =>
  files
    .reduce((hash, file) => hash.update(readFileSync(file)), createHash("sha1"))
    .digest("hex")
    .slice(0, 12);
const readers = sources
  .filter((file) => /^(records|markdown|memory)\b.*\.ts$/.test(file))
  .map((file) => join("src", file));

const doors = await build({
  ...common,
  define: { READER_DIGEST: JSON.stringify(digest(...readers)) },
  entryPoints: { cli: "src/cli/main.ts", hook: "src/hooks/main.ts" },
  outdir: bundles,
  format: "esm",
  splitting: true,
  write: false,
  plugins: [loadOnFirstUse],
});
writeFileSync(join(bundles, "program"), link(doors.outputFiles, chunkFunction));
// A chunk that does not compile should fail the build, not the command that first loads it.
for (const { text } of doors.outputFiles) runInThisContext(`(${chunkFunction(text)})`);

await build({
  ...common,
  entryPoints: ["src/launch.ts"],
  outfile: "dist/agentstate.cjs",
  banner: { js: "#!/usr/bin/env node" },
  define: {
    BUILD_DIGEST: JSON.stringify(digest("src/launch.ts", ...readdirSync(bundles).map((file) => join(bundles, file)))),
  },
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
