// Finds text that looks like a password: a value beside a label, or in a place where only a password can stand.
// Every pattern either starts at a label or has bounded repeats, so the time is linear in the length of the text.
import type { Span } from "../spans.ts";
import { LABEL_CUE, type Label, readLabel } from "./labels.ts";
import { isSecretValue, type Setting } from "./values.ts";

const MAX_NAME = 80;
const NAME_CHARACTER = /[\w.-]/;

/** What can come between a label and its value. */
interface Joiner {
  pattern: RegExp;
  /** What the text in front of the label must end with. */
  before?: RegExp;
  /** The joiner also occurs in code, where only a value in quotes is a literal. */
  needsQuotes?: true;
  /** The joiner also occurs in sentences, where the value must not look like a word. */
  isProse?: true;
}

/** A colon, where the value stands alone on the next line. A nested `key:` or a `name=` is not a value. */
const TO_NEXT_LINE =
  /(?:["']|\*\*)?[ \t]?[:：](?:\*\*)?[ \t]{0,40}(?:\r?\n[ \t]{0,40}){1,2}(?=\S{0,200}[^\s:][ \t]{0,40}\r?(?:\n|$))(?![\w.-]{1,80}=[^=\s])/y;

/** The first one that fits is used. */
const JOINERS: Joiner[] = [
  // <add key="Password" value="x"/>, and `name: DB_PASSWORD` above `value: x`
  { pattern: /\\?["']?,?\s{1,40}\\?["']?value\\?["']?[ \t]?[:=][ \t]?/iy, before: /(?:name|key)\W{1,6}$/i },
  // <password>x</password>, <Pass encoding="base64">x</Pass>
  { pattern: /(?: \w{1,20}="[^"\n]{0,40}"){0,3}>(?:<!\[CDATA\[|(?=[^<\n]{1,2000}<\/))/y, before: /<(?:\w+:)?$/ },
  // <entry key="password">x</entry>
  { pattern: /["']>(?=[^<\n]{1,2000}<\/(?!a>))/y, before: /(?:name|key)=["']$/ },
  // <key>Password</key><string>x</string>
  { pattern: /<\/\w{1,20}>\s{0,40}<(?:string|value)>/y },
  // A YAML block, whose value is on the next line
  { pattern: /:[ \t]{1,40}[|>][+-]?\r?\n[ \t]{1,40}/y },
  // A prompt or a form, whose label has a line to itself
  { pattern: TO_NEXT_LINE, before: /(?:^|\n)[ \t"'*]*$/ },
  // A sentence or a line of code that ends in the label
  { pattern: TO_NEXT_LINE, isProse: true },
  // az keyvault secret set --name db-password --value x
  { pattern: /["']?(?: --?[\w-]{1,30}(?:[ =][^\s-]\S{0,100})?){0,4}? (?:--(?:value|secret-string)[ =])/y },
  // password: string = "x"
  { pattern: /:? [&\w]{1,20} = /y, needsQuotes: true },
  // password=x, "password": "x", ['password'] => 'x', **Password:** x, password := "x"
  { pattern: /(?:\\?["'`]\]?|\*\*)?[ \t]{0,40}(?:=>|[:?]=|[=:：](?![=:]))(?:\*\*(?= ))?[ \t]{0,40}/y },
  // define('DB_PASSWORD', 'x')
  { pattern: /["'],[ \t]{0,40}/y, before: /(?:define|set|put)\w{0,12}\( ?["']$/i, needsQuotes: true },
  // setPassword("x"), builder.password("x"), password == "x"
  { pattern: /(?<=\b(?:set|with)\w{1,40}|\.password)\(| ===? /y, needsQuotes: true },
  // CREATE USER app WITH PASSWORD 'x'
  { pattern: / /y, before: /\b(?:(?:with|login|encrypted)|(?:user|role) \S+) $/i, needsQuotes: true },
  // netlify env:set DB_PASSWORD x, dotnet user-secrets set "Db:Password" x
  { pattern: /["']? (?!-)/y, before: /(?:secrets?|config|env)[ :]set ["']?(?:\w{1,40}:){0,3}$/ },
  // --password x
  { pattern: /(?<=(?:^|[\s"'])--?\w[\w.-]{0,80}) (?!-)/y },
  // requirepass x, ENV DB_PASSWORD x
  { pattern: /(?<=requirepass|[_.-]\w{1,20})[ \t]{1,40}(?=\S{1,200}\r?(?:\n|$))/y, before: /(?:^|\n)[ \t]*(?:ENV )?$/ },
  // the password is x, the password for admin is x
  { pattern: /(?: (?:for|of|to|on)(?: [\w@.-]{1,40}){1,3})?(?: is:?| was|:| to) (?:now )?/y, isProse: true },
  // | Password | x |, log in with password x
  { pattern: / {1,40}\| {1,40}| /y, isProse: true },
];

/** In the second form the quotes are escaped themselves, as they are in JSON inside JSON. */
const QUOTED_VALUE = /(["'`])(?:\\.|[^\n\\]){0,4000}?\1|(\\["'])[^\n]{0,4000}?\2/y;
/** It ends at a space, a quote, a closing tag, or a separator that another `name=` follows. */
const BARE_VALUE = /(?:(?!<\/|\]\]>|\\[nrt"]|[;&,][\w ]{1,30}=|&&)[^\s"'`]){1,4000}/y;
const TRAILING_PUNCTUATION = /[,;.:)}\]\\]{1,4}$/;

/** Places where whatever stands is a password. It is the one group that matches. */
const POSITIONS: { cue: RegExp; pattern: RegExp }[] = [
  { cue: /:\/\//, pattern: /:\/\/[^\s:/]{0,100}:([^\s/]{1,200})@[\w[$]/dg },
  { cue: /@tcp\(/, pattern: /\w:([^\s:/]{1,200})@tcp\(/dg },
  { cue: /hooks/, pattern: /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]{20,})/dg },
  {
    cue: /authorization/i,
    pattern: /authorization\\?["']?\s?[:=,]\s?\\?["']?(?:bearer|basic|token) ([\w.~+/=-]{12,})/dgi,
  },
  { cue: /Bearer /, pattern: /\bBearer (?=[\w.~+/-]{0,100}\d)([\w.~+/=-]{16,})/dg },
  { cue: /curl /, pattern: /\bcurl\b[^\n]{0,200}? (?:-u|--user) ?["']?[\w.@-]{1,100}:([^\s"']+)/dg },
  { cue: /mysql|mariadb/, pattern: /\b(?:mysql|mariadb)(?:dump|admin)?\b[^\n]{0,200}? -p["']?([^\s"']{3,})/dg },
  {
    cue: /sshpass|login|mongo/,
    pattern:
      /\b(?:sshpass|(?:docker|podman|az) login|mongo(?:sh|dump|restore)?)(?= )[^\n]{0,200}? -p ?["']?([^\s"'\d-][^\s"']{2,})/dg,
  },
  {
    cue: /secret set /,
    pattern:
      /\bsecret set(?= )(?:[^\n;&|]|(?<=\\)\n){0,200}? (?:--body|--value|-b)[ =]?(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"']+))/dg,
  },
  { cue: /redis-cli/, pattern: /\bredis-cli\b[^\n]{0,200}? -a ["']?([^\s"']{3,})/dg },
  { cue: /identified /i, pattern: /\bidentified (?:with \w{1,40} )?by ["']([^\n"']{3,200})["']/dgi },
  { cue: /login /, pattern: /\bmachine \S{1,200}\s{1,20}login \S{1,200}\s{1,20}password (\S{3,})/dg },
];

const ANY_PASSWORD: Label = { kind: "password", isVariable: true, isWord: false };

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** Widens a cue to the whole name that it is part of. */
function nameAround(text: string, cueStart: number): Span {
  let start = cueStart;
  let end = cueStart;
  while (cueStart - start < MAX_NAME && NAME_CHARACTER.test(text.charAt(start - 1))) start--;
  while (end - cueStart < MAX_NAME && NAME_CHARACTER.test(text.charAt(end))) end++;
  return { start, end };
}

interface Value extends Span {
  setting: Setting;
}

function readValue(text: string, start: number): Value | undefined {
  const quoted = matchAt(QUOTED_VALUE, text, start);
  if (quoted) {
    const quoteLength = quoted[1] ? 1 : 2;
    return { start: start + quoteLength, end: start + quoted[0].length - quoteLength, setting: "quoted" };
  }
  const bare = matchAt(BARE_VALUE, text, start)?.[0];
  if (!bare) return undefined;
  return { start, end: start + bare.replace(TRAILING_PUNCTUATION, "").length, setting: "bare" };
}

/** "Wrong password: try again" is a sentence. `password=x make` and `password: x # staging` are settings. */
function isInSentence(text: string, label: Label, joiner: string, value: Span): boolean {
  const isShortWord = value.end - value.start <= 4;
  if (!(label.isWord || isShortWord) || !/^\W{0,2}:\W{0,2} $/.test(joiner)) return false;
  return /^(?:[,.:]? {1,2}[\w(["'`]|\.)/.test(text.slice(value.end, value.end + 4));
}

/** Tells the word in "pass `--force`" and in a test runner's "PASS: TestLogin" from a short name for a password. */
const isOtherPass = (name: string, joiner: string): boolean =>
  /^pass$/i.test(name) && (/^ [^=|]*$/.test(joiner) || (name !== "pass" && joiner.startsWith(":")));

function findValueOf(text: string, name: Span, label: Label): Value | undefined {
  const textBefore = text.slice(Math.max(0, name.start - MAX_NAME), name.start);
  for (const { pattern, before, needsQuotes, isProse } of JOINERS) {
    const joiner = matchAt(pattern, text, name.end)?.[0];
    if (joiner === undefined || (before && !before.test(textBefore))) continue;
    if (isOtherPass(text.slice(name.start, name.end), joiner)) return undefined;
    // `-v $PWD:/app` uses a variable and gives it no value.
    if (joiner === ":" && textBefore.endsWith("$")) return undefined;
    const value = readValue(text, name.end + joiner.length);
    if (!value || (needsQuotes && value.setting !== "quoted")) continue;
    // In "the password is 'letmein'", the verb and the quotes leave no doubt.
    const isQuotation = value.setting === "quoted" && (!isProse || / is:? $/.test(joiner));
    if (isQuotation) return value;
    return isProse || isInSentence(text, label, joiner, value) ? { ...value, setting: "prose" } : value;
  }
  return undefined;
}

function findLabelledValues(text: string): Span[] {
  const found: Span[] = [];
  let offset = 0;
  for (let cue = matchAt(LABEL_CUE, text, 0); cue; cue = matchAt(LABEL_CUE, text, offset)) {
    const name = nameAround(text, cue.index);
    const label = readLabel(text.slice(name.start, name.end));
    const value = label && findValueOf(text, name, label);
    offset = name.end;
    if (!label || !value) continue;
    if (isSecretValue(label, text.slice(value.start, value.end), value.setting)) {
      found.push({ start: value.start, end: value.end });
      offset = value.end;
    } else if (value.setting !== "quoted") {
      // Otherwise `token=token=token=…` would be read to its end again for each label in it.
      offset = Math.max(offset, value.end - MAX_NAME);
    }
  }
  return found;
}

function findValuesByPosition(text: string): Span[] {
  const found: Span[] = [];
  for (const { cue, pattern } of POSITIONS) {
    if (!cue.test(text)) continue;
    for (const match of text.matchAll(pattern)) {
      const [start = 0, end = 0] = match.indices?.slice(1).find(Boolean) ?? [];
      if (isSecretValue(ANY_PASSWORD, text.slice(start, end), "quoted")) found.push({ start, end });
    }
  }
  return found;
}

/** Each span is a value alone, without its label or quotes. Spans may overlap. */
export const findPasswords = (text: string): Span[] => [...findLabelledValues(text), ...findValuesByPosition(text)];
