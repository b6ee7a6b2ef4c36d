// What a long output says went wrong, in little room. It takes one line at a time and keeps a fixed amount.
import type { Finding } from "./test-output/findings.ts";
import { condenseMessage, isTrouble } from "./test-output/message.ts";
import { ConsoleReader } from "./test-output/reader.ts";
import { FAILURES_SHOWN, LINE_LENGTH, renderSummary, type ShownFailure } from "./test-output/summary.ts";
import { clip, printable } from "./text.ts";

const TAIL_LINES = 12;
const TROUBLE_LINES = 40;
const WARNING = /\bwarn(?:ing)?\b/i;

export interface Gist {
  add(line: string): void;
  /** The number of failures that a known test runner, compiler or linter named. */
  count(): number;
  /** In at most `limit` bytes: the failures, then their causes, then what else fits. It ends the reading. */
  text(limit: number): string;
}

function showFailure({ status, name, file, position, details }: Finding): ShownFailure {
  const lines = condenseMessage(details.join("\n"));
  // A compiler's message is the cause, and its place is the title.
  if (position) return { title: clip(`${file}:${position}`, LINE_LENGTH), details: [name, ...lines] };
  const title = file ? `${file}${status === "error" ? ": " : " > "}${name}` : name;
  return { title: clip(title, LINE_LENGTH), details: lines };
}

export function startGist(): Gist {
  const reader = new ConsoleReader(FAILURES_SHOWN);
  const trouble = new Set<string>();
  const warnings = new Set<string>();
  const tail: string[] = [];
  let followsTrouble = false;

  function add(raw: string): void {
    const failuresBefore = reader.failureCount;
    const line = clip(reader.add(raw), LINE_LENGTH);
    if (!line) return;
    const isBad = trouble.size < TROUBLE_LINES && reader.failureCount === failuresBefore && isTrouble(line);
    if (isBad || (followsTrouble && /^\s+[^\s✓✔]/.test(line))) trouble.add(line);
    else if (warnings.size < TROUBLE_LINES && WARNING.test(line)) warnings.add(line);
    followsTrouble = isBad;
    if (tail.push(line) > TAIL_LINES) tail.shift();
  }

  function text(limit: number): string {
    reader.finish();
    const failures = reader.failures.map(showFailure);
    // Where nothing failed, a warning is the likeliest line to matter.
    const notable = failures.length + trouble.size > 0 ? trouble : warnings;
    return renderSummary({ failures, failureCount: reader.failureCount, trouble: [...notable], tail }, limit);
  }

  return { add, text, count: () => reader.failureCount };
}

/** Whether a known tool names a failure in an output. Hooks ask this often, so most outputs are not read closely. */
export function namesFailure(output: string): boolean {
  if (!/fail|error|not ok|\[warn\]|reformat|undefined ref|\*\*\*|[●✖×]|\d\) |:\d+: [A-Z]+\d/i.test(output))
    return false;
  const reader = new ConsoleReader(0);
  for (const line of output.split("\n")) reader.add(line);
  return reader.failureCount > 0;
}

/** The gist of a whole output, within `limit` characters. A short output is its own gist. */
export function gist(output: string, limit = 1000): string {
  const lines = printable(output)
    .split("\n")
    .map((line) => line.trimEnd())
    .filter(Boolean);
  if (lines.join("\n").length <= limit) return lines.join("\n");
  const reader = startGist();
  for (const line of lines) reader.add(line);
  return reader.text(limit);
}
