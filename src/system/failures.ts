/** A failure as a test runner or compiler names it. */
export interface NamedFailure {
  /** The same for each mention of one failure. */
  name: string;
  message?: string;
}

/** Each captures the name and, where the line has one, the message. */
const FORMS = [
  /^ FAIL {2}(.+)/, // vitest
  /^ {2}● (?!Console$)(.+)/, // jest
  /^\s*not ok \d+ (?:- )?(?!.*# TODO)(.+)/, // TAP, node:test
  /^\s*✖ (.+) \([\d.]+m?s\)$/, // node:test
  /^(?:FAILED|ERROR) (\S+\.py(?:::.+?)?)(?: - (.*))?$/, // pytest's summary
  /^(\S+\.py::.+?) (?:FAILED|ERROR)\b/, // pytest -v
  /^(?:FAIL|ERROR): \w+ \(([\w.]+\.test\w*)\)$/, // unittest, whose brackets hold the whole name since Python 3.11
  /^(?:FAIL|ERROR): (\w+ \([\w.]+\).*)/,
  /^test (.+) \.\.\. FAILED$/, // cargo test
  /^---- (.+) stdout ----$/,
  /^\s*--- FAIL: (\S+)/, // go test
  /^(\S.*?(?:\(\d+,\d+\)|:\d+(?::\d+)?))(?::| -) (?:fatal )?error:? (.*)/, // tsc, gcc, clang, mypy, javac
  /^(\S+\(\.text\S*\)): (undefined reference .*)/, // ld
  /^\S*make(?:\[\d+\])?: \*\*\* (\[.+\]|No rule .*) ?(.*)/,
];

/** Most lines of a long output have none of these, and need no closer look. */
export const MAY_FAIL: RegExp =
  /fail|fatal|error|not ok|panic|assert|exception|traceback|undefined ref|[●✗✖×]|\*\*\*|--[>-] /i;

export function namedFailure(line: string, previous: string): NamedFailure | undefined {
  // rustc gives the message first, and the place on the next line.
  const place = /^error\b/.test(previous) ? line.match(/^\s*--> (.+)/)?.[1] : undefined;
  if (place) return { name: place, message: previous.replace(/^error:? ?/, "") };
  for (const form of FORMS) {
    const [, name, message] = line.match(form) ?? [];
    if (name) return { name: name.trim(), message };
  }
  return undefined;
}

const PASSING = /^\s*(?:[✓✔√]|ok\b|PASS)|(?:\bok|\bPASSED\b.*)$|\b(?:0|no|without) (?:errors?|fail)/i;
const TROUBLE =
  /(?<![\w/.-])(?:\w*(?:error|exception)s?|fail(?:ed|ures?|s)?|fatal|panic(?:ked)?|traceback|not ok)(?![\w/-]|\.\w)|[✗✖×]|\*\*\* |^E {3}/i;

/** A line that seems to report trouble, in output whose form is not known. */
export const isTrouble = (line: string): boolean => TROUBLE.test(line) && !PASSING.test(line);

/** How much a line below a failure's name says of its cause: 2 for the message, 1 for a place or a value. */
export function causeRank(line: string): number {
  // node:test says only this of a file that crashed. The cause is above the name.
  if (line.endsWith("error: 'test failed'")) return 0;
  if (/^\s*(?:[\w.]*(?:Error|Exception)\b|assertion\b|error: |E {3}|expect\()/.test(line)) return 2;
  return /^\s*(?:❯ |File "|(?:left|right|Expected|Received):|\S+_test\.go:)|panicked at/.test(line) ? 1 : 0;
}
