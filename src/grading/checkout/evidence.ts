import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { asText } from "../../records/artifact.ts";
import type { State } from "../../records/state.ts";
import { filesUnder } from "../../store/folder.ts";
import { ifPresent } from "../../system/files.ts";
import { randomToken } from "../../system/ids.ts";
import { REDACTED, redact } from "../../system/redact.ts";
import { printable } from "../../system/text.ts";
import { timestamp } from "../../system/time.ts";
import { removeFolder } from "./sweep.ts";

export const OUTPUT_FILE = "output.log";
/** The folder of what the evaluator saved. */
export const OBSERVED = "observed";
const MAX_FILE_BYTES = 10 * 2 ** 20;
const EVALUATIONS_KEPT = 20;

export type Scrub = (text: string) => string;

/** Removes credentials, and the values in the ignored files that checks were given, wherever a check prints them. */
export function scrubberFor(root: string, checkFiles: string[]): Scrub {
  const values = checkFiles
    .map((path) => join(root, path))
    .filter(existsSync)
    .flatMap((path) => (statSync(path).isDirectory() ? filesUnder(path).map((inner) => join(path, inner)) : path))
    .filter((file) => statSync(file).size < 2 ** 16)
    .flatMap((file) => asText(readFileSync(file))?.split("\n") ?? [])
    .filter((line) => !/^\s*#/.test(line))
    .map((line) => line.replace(/^\s*(?:export )?["']?[\w.-]+["']?\s*(?:=|: )/, "").trim())
    .map((value) => value.match(/^(["'])(.*)\1/)?.[2] ?? value.replace(/\s+#.*/, ""))
    // Shorter ones, such as `true` and `3000`, are everywhere.
    .filter((value) => value.length >= 6)
    .sort((a, b) => b.length - a.length);
  return (text) => redact(values.reduce((result, value) => result.replaceAll(value, REDACTED), printable(text)));
}

export const evidenceRoot = ({ local }: State): string => join(local, "evidence");

/** Where this evaluation keeps what its checks printed and left. Older ones make room. */
export function newEvidenceFolder(state: State): string {
  const root = evidenceRoot(state);
  const earlier = ifPresent(() => readdirSync(root))?.sort() ?? [];
  for (const name of earlier.slice(0, -EVALUATIONS_KEPT)) removeFolder(join(root, name));
  return join(root, `${timestamp().replace(/\D/g, "").slice(0, 14)}-${randomToken(4)}`);
}

export function writeEvidence(file: string, content: string | Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

/** Copies plain files only: a link could lead to what the evaluator must not see. */
export function collectEvidence(from: string, to: string, scrub: Scrub): void {
  for (const name of ifPresent(() => readdirSync(from)) ?? []) {
    const stats = lstatSync(join(from, name));
    if (stats.isDirectory()) collectEvidence(join(from, name), join(to, name), scrub);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) continue;
    const bytes = readFileSync(join(from, name));
    const text = asText(bytes);
    writeEvidence(join(to, name), text === undefined ? bytes : scrub(text));
  }
}
