// Fits a diff into the prompt, so that no file can crowd out another that matters as much.
import { quoteBlock, quoteInline } from "../../records/quote.ts";
import { plural } from "../../system/text.ts";
import type { FilePatch, Role } from "./patch.ts";

/** With less room than this, a file would show little more than its header. */
const SMALLEST_SHARE = 600;

const ROLE_WORDS: Record<Role, string> = {
  source: "",
  "edited test": "tests",
  "new test": "tests",
  document: "a document",
  generated: "seems to be a lock file or generated",
  instructions: "instructions for agents, whose diff is left out",
};

export const joinPatches = (files: FilePatch[]): string =>
  files.flatMap(({ text }) => (text ? `${text}\n` : [])).join("");

function describeChange({ change: { before, after, path } }: FilePatch): string {
  if (!before) return "added";
  if (!after) return "deleted";
  return before.path === path ? "edited" : `moved from ${quoteInline(before.path, 300)}`;
}

function describeSize({ text }: FilePatch): string {
  const firstHunk = text.indexOf("\n@@ ");
  if (firstHunk < 0) return "";
  const lines = text.slice(firstHunk).split("\n");
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return `+${count("+")} -${count("-")}`;
}

/** One line of the list of changed files. */
export function describeFile(file: FilePatch): string {
  const facts = [describeChange(file), describeSize(file), ROLE_WORDS[file.role]];
  return `- ${quoteInline(file.change.path, 300)}: ${facts.filter(Boolean).join(", ")}`;
}

/** The most that each text may take so that all fit the room. What short texts do not need goes to the long ones. */
export function fairShare(lengths: number[], room: number): number {
  let left = room;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return room;
}

/** The first files, as many as can each be given a useful share. */
function filesThatFit(files: FilePatch[], room: number): FilePatch[] {
  let needed = 0;
  return files.filter(({ text }) => {
    needed += Math.min(text.length, SMALLEST_SHARE);
    return needed <= room;
  });
}

/** Quotes about `room` characters of the files' diffs. `wholeDiff` is the evidence file that holds the rest. */
export function quotePatches(files: FilePatch[], room: number, wholeDiff: string): string[] {
  const shown = filesThatFit(files, room);
  const share = fairShare(
    shown.map(({ text }) => text.length),
    room,
  );
  const blocks = shown.map(({ text, change }) => {
    if (text.length <= share) return quoteBlock(text);
    const head = text.slice(0, Math.max(0, text.lastIndexOf("\n", share)));
    const rest = plural(text.slice(head.length + 1).split("\n").length, "more line");
    return `${quoteBlock(head)}\nCut short: ${wholeDiff} has ${rest} of ${quoteInline(change.path, 300)}.\n`;
  });
  const leftOut = files.length - shown.length;
  return leftOut > 0 ? [...blocks, `Left out: ${wholeDiff} has ${plural(leftOut, "more file")}.`] : blocks;
}
