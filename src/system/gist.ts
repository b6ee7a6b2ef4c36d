import { clip, printable } from "./text.ts";

const FAILURE = /\b(?:error|fail(?:ed|ure|s)?|panicked|assert\w*|exception|traceback|not ok)\b|[✗✖×]|\*\*\*/i;

/** The lines of a failed command's output that say what went wrong, and its last ones, within `limit` characters. */
export function gist(output: string, limit = 1000): string {
  const lines = printable(output)
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => clip(line.trimEnd(), 240));
  if (lines.join("\n").length <= limit) return lines.join("\n");
  const failures = lines.flatMap((line, index) => (FAILURE.test(line) ? [index] : []));
  const tail = lines
    .map((_, index) => index)
    .slice(-8)
    .reverse();
  const chosen = new Set<number>();
  let room = limit;
  for (const index of [...tail.slice(0, 2), ...failures, ...failures.map((index) => index + 1), ...tail]) {
    const cost = (lines[index]?.length ?? limit) + 1;
    if (chosen.has(index) || cost > room) continue;
    chosen.add(index);
    room -= cost;
  }
  return lines.filter((_, index) => chosen.has(index)).join("\n") || clip(lines.at(-1) ?? "", limit);
}
