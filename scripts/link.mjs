// Turns esbuild's output into functions that src/launch.ts can run through V8's code cache, which ES modules cannot use.
import { basename } from "node:path";
import { Script } from "node:vm";
import { transform } from "esbuild";

/**
 * As CommonJS, a chunk reads each import from its module at every use, so the launcher can put off loading until then.
 * Its exports are handed over once, which holds as long as no module exports a variable that it reassigns.
 */
export async function chunkFunction(chunk) {
  const handOver = (_, names) => `exported={${names.replace(/([\w$]+) as ([\w$]+)/g, "$2:$1")}};`;
  const source = chunk
    .replace(/export\{([^}]*)\};\s*$/, handOver)
    .replace(/\bimport"\.\/[\w.-]+\.js";/g, "")
    .replace(/\bimport\(("\.\/[\w.-]+\.js")\)/g, "Promise.resolve($1).then(require)");
  const { code } = await transform(source, { format: "cjs", minify: true, target: "node20" });
  return `function(require,__dirname,CACHE_PREFIX){"use strict";let exported={};${code}return exported}`;
}

export const libraryFunction = (bundle) =>
  `function(require){const module={exports:{}},exports=module.exports;${bundle}\nreturn module.exports}`;

/** ASCII text is read without decoding, and takes half the memory. */
const asAscii = (source) =>
  source.replace(/[^\t\n -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The text of a bundle that holds `files`, each made a function by `wrap`. One that does not compile fails the build. */
export async function link(files, wrap) {
  const entry = async ({ path, text }) => {
    const code = asAscii(await wrap(text));
    new Script(`(${code})`);
    return `./${basename(path)}\0${code}\0`;
  };
  return (await Promise.all(files.map(entry))).join("");
}
