// Builds dist/: the launcher, a bundle for each door, and a bundle for each `*.lib.ts` file.
import { createHash } from "node:crypto";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const require = createRequire(import.meta.url);
const bundles = "dist/bundles";
const common = {
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
  supported: { "dynamic-import": false },
};

rmSync("dist", { recursive: true, force: true });
mkdirSync(bundles, { recursive: true });

const page = await build({
  ...common,
  platform: "browser",
  format: "iife",
  target: "es2022",
  supported: {},
  minify: true,
  entryPoints: ["src/web/page/main.ts", "src/web/page/style.css"],
  outdir: bundles,
  write: false,
});
const [script, style] = [".js", ".css"].map((end) => page.outputFiles.find(({ path }) => path.endsWith(end)).text);

const sources = readdirSync("src", { recursive: true }).sort();
const libraryFiles = sources.filter((file) => file.endsWith(".lib.ts"));
const libraries = await build({
  ...common,
  minify: true,
  entryPoints: Object.fromEntries(libraryFiles.map((file) => [basename(file, ".ts"), join("src", file)])),
  outdir: bundles,
  outExtension: { ".js": ".cjs" },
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

/** Makes libraries and Node's heavier modules load when an export is first used, not when they are imported. */
const loadOnFirstUse = {
  name: "load-on-first-use",
  setup(plugin) {
    plugin.onResolve({ filter: /\.lib\.ts$|^node:/ }, ({ path, namespace }) => {
      if (namespace === "lazy" || path === "node:fs" || path === "node:path") return { path, external: true };
      return { path: path.startsWith("node:") ? path : `./${basename(path, ".ts")}.cjs`, namespace: "lazy" };
    });
    plugin.onResolve({ filter: /\.lib\.cjs$/ }, ({ path }) => ({ path, external: true }));
    plugin.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const names = Object.keys(require(path.startsWith("node:") ? path : `../${bundles}/${path}`));
      const getters = names.map((name) => `get ${JSON.stringify(name)}(){return load()[${JSON.stringify(name)}]}`);
      return { contents: `let m;const load=()=>m??=require("${path}");module.exports={${getters}}` };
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
  outExtension: { ".js": ".cjs" },
  plugins: [loadOnFirstUse],
});

await build({
  ...common,
  entryPoints: ["src/launch.ts"],
  outfile: "dist/agentstate.cjs",
  banner: { js: "#!/usr/bin/env node" },
  define: {
    BUNDLE_DIGESTS: JSON.stringify(Object.fromEntries(readdirSync(bundles).map((f) => [f, digest(join(bundles, f))]))),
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
