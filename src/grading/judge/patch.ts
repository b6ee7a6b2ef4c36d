// Reads the diff between two trees, file by file, in the order in which the evaluator should read it.
import type { Checkout } from "../../project/repository.ts";
import { gitIn } from "../../project/trees.ts";
import { changesBetween, type FileChange } from "../diff.ts";

/** In the order in which they are shown. */
const ROLES = ["source", "edited test", "new test", "document", "generated", "instructions"] as const;

export type Role = (typeof ROLES)[number];

export interface FilePatch {
  change: FileChange;
  role: Role;
  /** The file's part of a unified diff. It is empty for a file of instructions. */
  text: string;
}

/** What the builder was told is no part of what it made, and must not reach the evaluator as advice. */
const INSTRUCTIONS = /(?:^|\/)(?:CLAUDE|CLAUDE\.local|AGENTS|GEMINI)\.md$/;
const LOCK_FILE = /(?:[.-]lock\.(?:json|ya?ml)|\.lock(?:b|file)?|(?:^|\/)(?:go\.sum|npm-shrinkwrap\.json))$/;
const BUILT_FILE =
  /(?:^|\/)(?:dist|vendor|node_modules|(?:__)?generated(?:__)?)\/|\.(?:min\.\w+|map|pb\.\w+)$|_pb2\.pyi?$/;
const GENERATOR_MARK = /@generated|generated .*do not edit/i;
const DOCUMENT = /\.(?:md|mdx|rst|adoc)$/i;

/** A generator's mark counts only in this many characters at the start of a file's diff. */
const MARK_WITHIN = 600;
const LARGEST_TEXT_BYTES = 2_000_000;
const FILE_HEADER = "diff --git ";

/** A wrong guess only moves a file down the prompt. The file is still listed, and its whole diff is in the evidence. */
function guessRole({ path, before }: FileChange, text: string, testPaths: string[]): Role {
  if (INSTRUCTIONS.test(path) || INSTRUCTIONS.test(before?.path ?? "")) return "instructions";
  if (testPaths.includes(path) || (before && testPaths.includes(before.path)))
    return before ? "edited test" : "new test";
  if (LOCK_FILE.test(path) || BUILT_FILE.test(path) || GENERATOR_MARK.test(text.slice(0, MARK_WITHIN)))
    return "generated";
  return DOCUMENT.test(path) ? "document" : "source";
}

/** Returns one text for each file that git lists, in git's order. */
async function diffFiles(project: Checkout, args: string[]): Promise<string[]> {
  const options = ["-c", "core.quotePath=false", "--literal-pathspecs"];
  const patch = await gitIn(project, [...options, "diff-tree", "--patch", "--unified=5", "--find-renames", ...args]);
  const texts: string[] = [];
  let lastHeader = "";
  for (const part of `\n${patch}`.split(`\n${FILE_HEADER}`).slice(1)) {
    const [header = ""] = part.split("\n", 1);
    // A file that became a link is printed twice under the same header: once deleted, and once added.
    const earlier = header === lastHeader ? `${texts.pop()}\n` : "";
    texts.push(earlier + FILE_HEADER + part);
    lastHeader = header;
  }
  return texts;
}

/** Git also prints "Binary files differ" for text that `.gitattributes` marks so, which would let a change hide. */
async function revealText(
  project: Checkout,
  from: string,
  to: string,
  change: FileChange,
): Promise<string | undefined> {
  const versions = [change.before, change.after].filter((version) => version !== undefined);
  const input = versions.map(({ blob }) => `${blob}\n`).join("");
  const sizes = await gitIn(project, ["cat-file", "--batch-check=%(objectsize)"], { input });
  if (sizes.split("\n").some((size) => Number(size) > LARGEST_TEXT_BYTES)) return undefined;
  const [text] = await diffFiles(project, ["--text", from, to, "--", ...versions.map(({ path }) => path)]);
  return text?.includes("\0") ? undefined : text;
}

const isShownAsBinary = (text: string): boolean => /\nBinary files .* differ$/.test(text);

export async function patchBetween(
  project: Checkout,
  from: string,
  to: string,
  testPaths: string[],
): Promise<FilePatch[]> {
  const [changes, texts] = await Promise.all([changesBetween(project, from, to), diffFiles(project, [from, to])]);
  const files: FilePatch[] = [];
  for (const [index, change] of changes.entries()) {
    let text = texts[index] ?? "";
    if (isShownAsBinary(text)) text = (await revealText(project, from, to, change)) ?? text;
    const role = guessRole(change, text, testPaths);
    files.push({ change, role, text: role === "instructions" ? "" : text });
  }
  return files.sort((a, b) => ROLES.indexOf(a.role) - ROLES.indexOf(b.role));
}
