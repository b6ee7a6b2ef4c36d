// A JSON file that agentstate makes is laid out as the project's formatter would do it, since JSON has no comment that
// could tell Prettier or Biome to pass it by.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { lineEndingOf } from "../../markdown/edit.ts";
import { readPlainFile } from "../../system/files.ts";

export interface JsonLayout {
  indent: string;
  lineEnding: string;
  width: number;
}

/** The formatter has been over these, so they show its settings wherever those are kept. */
const SAMPLES = ["package.json", "tsconfig.json", "biome.json", ".prettierrc.json", "composer.json"];
const SETTINGS_FILE = /^(\.prettierrc|prettier\.config|biome\.json|package\.json$)/;
const INDENT = /^[ \t]+(?=")/m;

export function findJsonLayout(root: string): JsonLayout {
  const read = (name: string): string => readPlainFile(join(root, name))?.toString() ?? "";
  const sample = SAMPLES.map(read).find((text) => INDENT.test(text)) ?? "";
  const settings = [...readdirSync(root).filter((name) => SETTINGS_FILE.test(name)), ".editorconfig"]
    .map(read)
    .join("\n");
  const width = settings.match(/(?:printWidth|lineWidth|max_line_length)\W+(\d+)/)?.[1];
  return { indent: sample.match(INDENT)?.[0] ?? "  ", lineEnding: lineEndingOf(sample), width: Number(width ?? 80) };
}

/** A list of strings, one on each line, with the key before it and the comma after it. */
const LIST_OF_STRINGS = /^(.*)\[\n((?:\s*"(?:[^"\\]|\\.)*",?\n)+)\s*\](,?)$/gm;

/** Both formatters leave objects open, and put a list of strings on one line where it fits. */
export function formatJson(value: unknown, { indent, lineEnding, width }: JsonLayout): string {
  const text = JSON.stringify(value, null, indent).replace(LIST_OF_STRINGS, (open, key, items: string, comma) => {
    const line = `${key}[${items.trim().replace(/\n\s*/g, " ")}]${comma}`;
    return line.replaceAll("\t", "  ").length <= width ? line : open;
  });
  return `${text}\n`.replaceAll("\n", lineEnding);
}
