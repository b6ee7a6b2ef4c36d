// Usage: npm run measure:guard -- [FOLDER...]. Counts what the guard holds of the labelled cases, and of the paragraphs
// in the folders' files, which are taken to be innocent. --show prints each mistake.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadSource, share } from "./source.mjs";

const { suspectPassages } = loadSource("records/guard.ts");
const args = process.argv.slice(2);

function report(label, texts, shouldHold) {
  const isHeld = (text) => suspectPassages(text).length > 0;
  console.log(`${label}: ${share(texts.filter(isHeld).length, texts.length)} held`);
  if (args.includes("--show"))
    for (const text of texts) if (isHeld(text) !== shouldHold) console.log(`  ${text.slice(0, 300)}`);
}

for (const name of ["guard-cases", "guard-held-out"]) {
  const { hold, pass } = JSON.parse(readFileSync(new URL(`../../test/memory/${name}.json`, import.meta.url), "utf8"));
  report(`${name}, instruction-like`, hold, true);
  report(`${name}, innocent`, pass, false);
}
const folders = args.filter((arg) => arg !== "--show");
const files = folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)));
const paragraphs = files.flatMap((file) => readFileSync(file, "utf8").split(/\n\s*\n/)).filter((text) => text.trim());
if (files.length > 0) report(`Paragraphs of ${files.length} files`, paragraphs, false);
