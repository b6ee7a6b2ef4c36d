// Masks a note's words in the records of sessions, which hold the briefings that showed it and the calls that wrote it.

/** Shorter runs, such as a path or a command, may well stand there for reasons of their own. */
const RUN = 8;
/** An escape of JSON, a character of a script without spaces, or a word. */
const TOKEN = /\\+(?:u[0-9a-f]{4}|[bfnrt])|[\u3040-\u9fff]|[\p{L}\p{N}]+/gu;

const isWord = (token: string): boolean => !token.startsWith("\\");
const wordsOf = (text: string): string[] => (text.match(TOKEN) ?? []).filter(isWord);
/** The length in bytes stays, so that a journal can be overwritten while a hook appends to it. */
const mask = (token: string): string => (isWord(token) ? "x".repeat(Buffer.byteLength(token)) : token);
const runsOf = (words: string[]): string[] => words.slice(RUN - 1).map((_, at) => words.slice(at, at + RUN).join(" "));

export type Scrub = (text: string, format: "markdown" | "json") => string;

/** `texts` are the titles and bodies that the note has had. */
export function scrubberFor(id: string, texts: string[]): Scrub {
  const phrases = texts.map(wordsOf).filter((words) => words.length > 0);
  const runs = new Set(phrases.flatMap(runsOf));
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
    for (const [start, run] of runsOf(wordsOf(masked)).entries())
      if (runs.has(run)) for (let at = start; at < start + RUN; at++) doomed.add(at);
    let at = 0;
    return doomed.size === 0
      ? masked
      : masked.replace(TOKEN, (token) => (isWord(token) && doomed.has(at++) ? mask(token) : token));
  };
}
