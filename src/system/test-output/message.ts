import { clip, printable } from "../text.ts";

const MAX_LINES = 16;
const MAX_LINE_LENGTH = 400;

const NOISE = [
  /^(?:at |❯ |File "|goroutine \d|Traceback \(most|Node\.js v\d|note: run with `RUST_BACKTRACE|stack backtrace)/,
  /^(?:\S+\.go:\d+ \+0x|created by |testing\.tRunner|[\w./*()-]+\(\{?0x)/, // Go's stack
  /^# .*:\d+:in /, // Ruby's stack
  /^(?:>\s*)?\d*\s*[|│]/, // an excerpt of the source
  /^[-=_~^⎯─━{}[\]().,\s]*(?:\[\d+\/\d+\]⎯*)?$/, // rules, carets and lone brackets
  /^(?:Message|Stack):$/,
  /^(?:generatedMessage: |code: 'ERR_ASSERTION|operator: '|diff: ')/, // the fields of Node's AssertionError
  /^(?:node:internal\S*:\d+|throw err?;)$/, // where Node rethrew an error
];

export const isNoise = (line: string): boolean => NOISE.some((pattern) => pattern.test(line.trim()));

const HAS_VALUE = /^(?:[-+] |(?:expected|actual|received|left|right|got|want)\b)/i;

/** The lines of a failure's message that say what went wrong. Of a long one, the start and the values are kept. */
export function condenseMessage(message: string): string[] {
  const lines = printable(message)
    .split("\n")
    .filter((line) => !isNoise(line))
    .map((line) => clip(line.trim().replace(/\s+/g, " "), MAX_LINE_LENGTH));
  // A diff's unchanged lines would push its changed ones out of a short summary.
  const hasDiff = ["+ ", "- "].every((sign) => lines.some((line) => line.startsWith(sign)));
  const lead = hasDiff && lines.length > 6 ? 2 : MAX_LINES / 2;
  const rest = lines.slice(lead);
  const values = rest.filter((line) => HAS_VALUE.test(line));
  return [...lines.slice(0, lead), ...(values.length > 0 ? values : rest)].slice(0, MAX_LINES);
}

const PASSING = /^\s*(?:[✓✔√]|ok\b|PASS)|(?:\bok|\bPASSED\b.*)$|\b(?:0|no|without) (?:errors?|fail)/i;
const MAY_BE_TROUBLE = /fail|fatal|error|not ok|panic|exception|traceback|[✗✖×]|\*\*\*|^E {3}/i;
const TROUBLE =
  /(?<![\w/.-])(?:\w*(?:error|exception)s?|fail(?:ed|ures?|s)?|fatal|panic(?:ked)?|traceback|not ok)(?![\w/-]|\.\w)|[✗✖×]|\*\*\* |^E {3}/i;

/** A line that seems to report trouble, in output whose form is not known. The first test only saves time. */
export const isTrouble = (line: string): boolean =>
  MAY_BE_TROUBLE.test(line) && TROUBLE.test(line) && !PASSING.test(line);
