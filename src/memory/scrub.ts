// Masks a note's words in the records of sessions, which hold the briefings that showed it and the calls that wrote it.

/** Shorter runs, such as a path or a command, may well stand there for reasons of their own. */
const RUN = 8;
/** A whole title or body is telling from this many words. */
const WHOLE = 4;
/** So is one long word of letters and digits, such as a password, unless it is a hash or a record's id. */
const CODE_WORD = /(?<![\p{L}\d]|\b[a-z]{1,3}-)(?![\da-f]+\b)(?=[a-z]*\d)[a-z\d]{8,}/giu;
/** An escape of JSON, a character of a script without spaces, or a word. */
const TOKEN = /\\+(?:u[0-9a-f]{4}|[bfnrt])|[\u3040-\u9fff]|[\p{L}\p{N}]+/gu;

const isWord = (token: string): boolean => !token.startsWith("\\");
const wordsOf = (text: string): string[] => (text.match(TOKEN) ?? []).filter(isWord);
/** The length in bytes stays, so that a journal can be overwritten while a hook appends to it. */
const mask = (token: string): string => (isWord(token) ? "x".repeat(Buffer.byteLength(token)) : token);
const runsOf = (words: string[], length: number): string[] =>
  words.slice(length - 1).map((_, at) => words.slice(at, at + length).join(" "));

export type Scrub = (text: string, format: "markdown" | "json") => string;

/** `texts` are the titles and bodies that the note has had. */
export function scrubberFor(id: string, texts: string[]): Scrub {
  const phrases = texts.map(wordsOf).filter((words) => words.length > 0);
  const runs = new Set([
    ...phrases.filter(({ length }) => length >= WHOLE).flatMap((words) => runsOf(words, Math.min(RUN, words.length))),
    ...texts.flatMap((text) => text.match(CODE_WORD) ?? []),
  ]);
  const lengths = new Set([...runs].map((run) => run.split(" ").length));
  const openings = phrases.map((words) => ` ${words.slice(0, 4).join(" ")} `);
  const isAboutNote = (call: string): boolean => {
    const words = ` ${wordsOf(call).join(" ")} `;
    return call.includes(id.slice(0, 6)) || openings.some((opening) => words.includes(opening));
  };
  return (text, format) => {
    const restOfLine = format === "json" ? '(?:[^\\\\"\\n]|\\\\[^n])*' : ".*";
    const restOfCall = format === "json" ? '(?:[^\\\\"\\n]|\\\\.)*' : ".*";
    const masked = text
      .replace(new RegExp(` \\(note, ${restOfLine}`, "g"), (line, at: number) =>
        text.endsWith(id, at) ? line.replace(TOKEN, mask) : line,
      )
      .replace(new RegExp(`(?<=note (?:add|edit) |agentstate_+note)${restOfCall}`, "g"), (call) =>
        isAboutNote(call) ? call.replace(TOKEN, mask) : call,
      );
    const doomed = new Set<number>();
    const words = wordsOf(masked);
    for (const length of lengths) {
      for (const [start, run] of runsOf(words, length).entries())
        if (runs.has(run)) for (let at = start; at < start + length; at++) doomed.add(at);
    }
    let at = 0;
    return doomed.size === 0
      ? masked
      : masked.replace(TOKEN, (token) => (isWord(token) && doomed.has(at++) ? mask(token) : token));
  };
}
