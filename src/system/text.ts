// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the sequences to remove
const TERMINAL_SEQUENCES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that cannot drive a terminal or reorder what is shown. Tabs and line breaks stay. */
export function printable(text: string): string {
  if (!/[^\n -~]/.test(text)) return text;
  return text
    .replace(TERMINAL_SEQUENCES, "")
    .replace(/\r\n?|[\u0085\u2028\u2029]/g, "\n")
    .replace(CONTROLS, "");
}

/** Text copied from a web page has no-break spaces, which markdown, YAML and shells take for letters. */
export const plainSpaces = (text: string): string => text.replaceAll("\u00a0", " ");

export const oneLine = (text: string): string =>
  printable(text)
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();

/** At most `limit` UTF-16 units, ending in an ellipsis where something was cut. */
export const clip = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, Math.max(0, limit - 1)).replace(/[\ud800-\udbff]$/, "")}…`;

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : nouns}`;

export const indent = (text: string, prefix = "  "): string => text.replace(/^(?=.)/gm, prefix);

/** A pattern that matches just this text. */
export const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

/** One word for `sh`, whatever the text holds. */
export const shellQuote = (text: string): string =>
  /^[\w@%+:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;

/** The line, from 1, that holds an offset. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at >= 0 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

/** Orders by code unit. `localeCompare` loads collation data, and differs between machines. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** The objects of a stream of JSON lines. Other lines, such as warnings and torn ones, are skipped. */
export const jsonLines = <Line>(text: string): Line[] =>
  text.split("\n").flatMap((line) => {
    try {
      return line.startsWith("{") ? [JSON.parse(line)] : [];
    } catch {
      return [];
    }
  });

const NAMES_SHOWN = 10;

/** The first few of the names, each once, and how many more there are. */
export function listed(names: string[]): string {
  const distinct = [...new Set(names)];
  const more = distinct.length > NAMES_SHOWN ? ` and ${distinct.length - NAMES_SHOWN} more` : "";
  return distinct.slice(0, NAMES_SHOWN).join("; ") + more;
}

/** Changes every string in a JSON value, the keys of objects included. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (typeof value !== "object" || value === null) return value;
  const entries = Object.entries(value).map(([key, inner]) => [change(key), mapStrings(inner, change)]);
  return Object.fromEntries(entries) as T;
}
