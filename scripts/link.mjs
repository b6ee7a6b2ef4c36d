// Turns esbuild's chunks into functions that src/launch.ts can run through V8's code cache, which ES modules cannot use.
import { basename } from "node:path";

const IMPORT = /\bimport(?:\{([\w$, ]*)\}from|\*as ([\w$]+) from)?"(\.\/[\w.-]+\.js|node:\w+)";/g;
const EXPORT = /export\{([^}]*)\};\s*$/;

/** Imports become constants, which holds as long as no module exports a variable that it reassigns. */
export function chunkFunction(chunk) {
  let head = "";
  let body = chunk.replace(IMPORT, (_, names = "", namespace, from) => {
    head += `const ${namespace ?? `{${names.replaceAll(" as ", ":")}}`}=require("${from}");`;
    return ";";
  });
  const exported = body.match(EXPORT)?.[1].replace(/([\w$]+) as ([\w$]+)/g, "$2:$1") ?? "";
  body = body.replace(EXPORT, "").replace(/\bimport\(("\.\/[\w.-]+\.js")\)/g, "Promise.resolve($1).then(require)");
  return `function(require,__dirname){"use strict";${head}${body}\nreturn{${exported}}}`;
}

/** ASCII text is read without decoding, and takes half the memory. */
const asAscii = (source) =>
  source.replace(/[^\t\n -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

export const libraryFunction = (bundle) =>
  `function(require){const module={exports:{}},exports=module.exports;${bundle}\nreturn module.exports}`;

/** The text of a bundle that holds `files`, each made a function by `wrap`. */
export const link = (files, wrap) =>
  files.map(({ path, text }) => `./${basename(path)}\0${asAscii(wrap(text))}\0`).join("");
