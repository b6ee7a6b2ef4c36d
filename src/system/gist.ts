// What a long output says went wrong, in little room. It takes one line at a time and keeps a fixed amount.
import { causeRank, isTrouble, MAY_FAIL, namedFailure } from "./failures.ts";
import { checksum } from "./ids.ts";
import { clip, plural, printable } from "./text.ts";

const FAILURES_NAMED = 10;
const TAIL_LINES = 12;
const LINE_LENGTH = 240;
/** How far below a failure's name its cause is looked for. */
const REACH = 60;
/** Past this many, repeated mentions of one failure are no longer told apart. */
const MAX_REMEMBERED = 50_000;

interface Failure {
  name: string;
  cause?: string;
  context: string[];
}

export interface Gist {
  add(line: string): void;
  /** The number of failures that a known test runner or compiler named. */
  count(): number;
  /** In at most `limit` bytes: the failures, then their causes, then what else fits. */
  text(limit: number): string;
}

const bytes = (line: string): number => Buffer.byteLength(line) + 1;
const sizeOf = (lines: string[]): number => lines.reduce((sum, line) => sum + bytes(line), 0);

/** Names that fit `room`: whole, or without the start that they share, or else with their middles cut. */
function fitNames(names: string[], room: number): string[] {
  if (sizeOf(names) <= room) return names;
  const starts = [...(names[0] ?? "").matchAll(/ > |::|[/.]/g)].map(({ 0: mark, index, input }) =>
    input.slice(0, index + mark.length),
  );
  const shared = starts.findLast((start) => names.every((name) => name.startsWith(start))) ?? "";
  const short = names.map((name, at) => (at > 0 && shared.length > 3 ? `…${name.slice(shared.length)}` : name));
  for (let width = LINE_LENGTH; ; width -= 4) {
    const cut = short.map((name) =>
      name.length <= width ? name : clip(name, width >> 2) + name.slice(-width * 0.75).replace(/^[\udc00-\udfff]/, ""),
    );
    if (sizeOf(cut) <= room || width <= 12) return cut;
  }
}

function render(failures: Failure[], count: number, trouble: string[], tail: string[], limit: number): string {
  const heading =
    count === 0
      ? []
      : [`${plural(count, "failure")}${count > failures.length ? `, the first ${failures.length}` : ""}:`];
  const END = "Last lines:";
  let room = limit - sizeOf([...heading, END]);
  const take = (line: string): boolean => {
    const fits = bytes(line) <= room;
    if (fits) room -= bytes(line);
    return fits;
  };
  const names = fitNames(
    failures.map(({ name }) => name),
    room - Math.min(60, room / 4),
  );
  const blocks = names.map((name) => (take(name) ? [name] : []));
  const shownTail: string[] = [];
  const extendTail = (length: number, width = LINE_LENGTH): void => {
    while (shownTail.length < Math.min(length, tail.length)) {
      const line = clip(tail.at(-1 - shownTail.length) ?? "", Math.max(width, 20));
      if (!take(line)) return;
      shownTail.unshift(line);
    }
  };
  const explain = (linesOf: (failure: Failure) => (string | undefined)[], width: number): void => {
    for (const [at, failure] of failures.entries()) {
      for (const line of linesOf(failure)) {
        const shown = line && `  ${clip(line.trim(), width)}`;
        if (shown && blocks[at]?.length && take(shown)) blocks[at]?.push(shown);
      }
    }
  };

  extendTail(1, Math.min(room / 2, LINE_LENGTH));
  // Each cause gets an equal share, unless that is too little to say anything.
  explain(({ cause }) => [cause], Math.max(70, Math.floor(room / Math.max(1, failures.length)) - 12));
  extendTail(count > 0 ? 4 : 2);
  explain(({ context }) => context, 120);
  const isExplained = count > 0 && failures.every(({ cause }) => cause);
  const others = isExplained ? [] : trouble.filter((line) => !shownTail.includes(line) && take(line));
  extendTail(count > 0 ? 6 : TAIL_LINES);
  const above = [...heading, ...blocks.flat(), ...others.filter((line) => !shownTail.includes(line))];
  return clip([...above, ...(above.length > 0 && shownTail.length > 0 ? [END] : []), ...shownTail].join("\n"), limit);
}

/** Failures that are `known` get no room. */
export function startGist(known: string[] = []): Gist {
  const failures = new Map<string, Failure>();
  const seen = new Set<string>();
  const trouble = new Set<string>();
  const tail: string[] = [];
  let count = 0;
  let current: Failure | undefined;
  let distance = 0;
  let followsTrouble = false;

  function noteFailure(name: string, message: string | undefined): void {
    const key = checksum(name);
    if (!seen.has(key) && !known.includes(name)) {
      if (++count <= FAILURES_NAMED) failures.set(name, { name, context: [] });
      if (seen.size < MAX_REMEMBERED) seen.add(key);
    }
    current = failures.get(name);
    if (current && message) current.cause ??= message;
    // One that came with its message has said it all.
    distance = message === undefined ? 0 : REACH;
  }

  function add(raw: string): void {
    const whole = printable(raw.slice(0, 2000)).trimEnd();
    // A progress bar redraws its line, and only the last drawing stays.
    const text = whole.slice(whole.lastIndexOf("\n") + 1);
    if (!text) return;
    const line = clip(text, LINE_LENGTH);
    const mayFail = MAY_FAIL.test(text);
    const named = mayFail ? namedFailure(text, tail.at(-1) ?? "") : undefined;
    if (named) noteFailure(clip(named.name, LINE_LENGTH), named.message);
    else {
      const rank = current && distance++ < REACH ? causeRank(line) : 0;
      // In TAP, a message of several lines begins below its key.
      if (current?.cause?.endsWith("error: |-")) current.cause = line;
      if (current && rank === 2) current.cause ??= line;
      if (current && rank === 1 && current.context.length < 3) current.context.push(line);
      const isBad = trouble.size < 40 && (mayFail || line.startsWith("E ")) && isTrouble(line);
      if (isBad || (followsTrouble && /^\s+[^\s✓✔]/.test(line))) trouble.add(line);
      followsTrouble = isBad;
    }
    if (tail.push(line) > TAIL_LINES) tail.shift();
  }

  return { add, count: () => count, text: (limit) => render([...failures.values()], count, [...trouble], tail, limit) };
}

/** The gist of a whole output, within `limit` characters. A short output is its own gist. */
export function gist(output: string, limit = 1000, known?: string[]): string {
  const lines = printable(output)
    .split("\n")
    .map((line) => line.trimEnd())
    .filter(Boolean);
  if (lines.join("\n").length <= limit) return lines.join("\n");
  const reader = startGist(known);
  for (const line of lines) reader.add(line);
  return reader.text(limit);
}
