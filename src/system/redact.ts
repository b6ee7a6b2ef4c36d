export const REDACTED = "[redacted]";

/** Credentials that announce themselves. Hashes and UUIDs look as random, so randomness alone proves nothing. */
const TOKENS = new RegExp(
  // In JSON, a token may follow an escape such as \n.
  `(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt]))(?:${[
    /gh[pousr]_[A-Za-z0-9]{20,}/,
    /github_pat_\w{20,}/,
    /gl(?:pat|rt|dt)-[\w-]{20,}/,
    /sk-(?:ant|proj|svcacct|admin|or)-[\w-]{16,}/,
    /sk-[A-Za-z0-9]{20,}/,
    /[sr]k_(?:live|test)_[A-Za-z0-9]{10,}/,
    /whsec_[A-Za-z0-9+/]{20,}/,
    /x(?:ox[abeprs]|app)-[A-Za-z0-9-]{12,}/,
    /(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])/,
    /AIza[\w-]{30,}/,
    /(?:ya29\.|GOCSPX-)[\w-]{20,}/,
    /(?:npm|hf|gsk|shpat|dop_v1)_[A-Za-z0-9]{30,}/,
    /pypi-AgE[\w-]{30,}/,
    /SG\.[\w-]{16,}\.[\w-]{16,}/,
    /eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]{8,}/,
  ]
    .map((pattern) => pattern.source)
    .join("|")})`,
  "g",
);

/** A key cut short has no END line, so its body is matched by shape. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?=[\s\S]{0,200}?[A-Za-z0-9+/]{20})(?:[\w\s+/=:,.>\\-]{0,12000}?-----END [A-Z ]{0,30}-----|(?:(?:[\s>]|\\n)*[A-Za-z0-9+/=]{16,})+)/g;

/** Places where whatever stands is a credential. The first group is kept. */
const POSITIONS = [
  /(:\/\/[^\s:/@]{0,100}:)(?![$<{[])[^\s/]{1,200}(?=@[\w[])/g,
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{20,}/g,
  /(authorization["']?\s?[:=]\s?["']?(?:bearer|basic|token) )(?![$<{[])[\w.~+/=-]{12,}/gi,
  /(\bBearer )(?=[\w.~+/-]{0,100}\d)[\w.~+/=-]{16,}/g,
  /(\bcurl\b[^\n]{0,200}? (?:-u|--user) ["']?[\w.@-]{1,100}:)(?![$<{[])[^\s"']+/g,
  /(\bmysql(?:dump)?\b[^\n]{0,200}? -p|\bsshpass -p ?)(?![$<{[])[^\s"']{3,}/g,
];

const SECRET_NAME =
  "(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|(?:api|access|secret|private|account|signing|encryption)[_-]?key|secret_key_base)";
const QUOTE = `\\\\?["'\`]`;
const ASSIGNMENT = new RegExp(
  `(${SECRET_NAME}(?:${QUOTE})?(?:[ \\t]{0,20}[:=][ \\t]{0,20}| is )|--[\\w-]{0,30}${SECRET_NAME} )` +
    `(?:(${QUOTE})([^\\n]{4,2000}?)\\2|([^\\s"'\`,;&)\\\\]{4,}))`,
  "gi",
);
/** Placeholders, code, paths and switches. */
const NOT_A_VALUE =
  /^(?:[$<{[(%=*,;)\s]|[.~]{1,2}\/|(?:\/[a-z0-9_.-]+)+$|[A-Za-z_][\w.]*[([<]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|[\w./-]+\.[a-z]{1,4}(?::\d+)*$|(?:true|false|null|none|undefined|True|False|None)$)/;

/** `PASSWORD=letmein` holds a secret; `token: expired` and `secret = readSecret()` are words and code. */
function isSecretValue(name: string, value: string, quoted: boolean): boolean {
  if (NOT_A_VALUE.test(value)) return false;
  const isPassword = /pass|pwd/i.test(name);
  if (isPassword && (quoted || /\w=$/.test(name)) && !/ is $/.test(name)) return true;
  if (/^[A-Z_-]+=$/.test(name)) return !/^\d{1,9}$/.test(value);
  const mixed = /\d/.test(value) && /[A-Za-z]/.test(value) && !/\s/.test(value) && !/^\d+-?[a-z]+\.?$/.test(value);
  return mixed && value.length >= (isPassword ? 6 : 12);
}

/** Every pattern above needs one of these, and all but `TOKENS` a word. That spares most commands from compiling them. */
const LONG_RUN = /(?:^|[^\w+/-])[\w+/-]{16}/;
const TELLING_WORD = /pass|pwd|secret|token|key|authorization|bearer|@|curl|mysql|hooks/i;

/** A tag in quotes is being talked about. */
const PRIVATE_TAG = /(["'`])<\/?private\s*>\1|<(\/?)private\s*>/gi;

/** Puts `marker` in the place of each private span. Spans nest. One left open runs to the end, unless `closedOnly`. */
export function withoutPrivate(text: string, marker = "", closedOnly = false): string {
  if (!text.includes("<")) return text;
  const pieces: string[] = [];
  const open: number[] = [];
  let end = 0;
  for (const { 0: tag, 2: slash, index } of text.matchAll(PRIVATE_TAG)) {
    pieces.push(text.slice(end, index));
    end = index + tag.length;
    if (slash === "") open.push(pieces.length);
    const start = slash ? open.pop() : undefined;
    if (start !== undefined) pieces.splice(start, pieces.length, marker);
    else pieces.push(slash && !closedOnly ? "" : tag);
  }
  if (open.length > 0 && !closedOnly) return pieces.slice(0, open[0]).join("") + marker;
  return pieces.join("") + text.slice(end);
}

/** For one thing that someone typed. In a whole file or a log, a tag left open would take all that follows with it. */
export const redactTyped = (text: string): string => redact(withoutPrivate(text, REDACTED));

/** Replaces credentials and closed private spans with a marker. Redacting twice changes nothing more. */
export function redact(given: string): string {
  const text = withoutPrivate(given, REDACTED, true);
  if (!TELLING_WORD.test(text)) return LONG_RUN.test(text) ? text.replace(TOKENS, REDACTED) : text;
  let result = text.replace(PRIVATE_KEY, REDACTED).replace(TOKENS, REDACTED);
  for (const position of POSITIONS) result = result.replace(position, `$1${REDACTED}`);
  return result.replace(ASSIGNMENT, (match, name: string, quote = "", quoted?: string, bare?: string) =>
    isSecretValue(name, quoted ?? bare ?? "", quoted !== undefined) ? `${name}${quote}${REDACTED}${quote}` : match,
  );
}

/** The private keys and providers' tokens in a text. Stricter than `redact`, so that ordinary source files have none. */
export const credentialsIn = (text: string): string[] => [
  ...(text.match(TOKENS) ?? []),
  ...(text.match(PRIVATE_KEY) ?? []),
];
