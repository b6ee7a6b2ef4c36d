// Decides whether the value beside a label is a secret, or is a placeholder, code or the next word of a sentence.
import type { Label } from "./labels.ts";

/** How a value was written. A `bare` one has no quotes, and `prose` has more words after it or a verb before it. */
export type Setting = "quoted" | "bare" | "prose";

/** A reference to a variable. `$Tr0ub4dor` mixes digits and both cases, and is taken for a password. */
const VARIABLE =
  /^\\?(?:\$[{(]|\$(?:[A-Z_][A-Z\d_]*|[a-z_][a-z\d_]*|[A-Za-z_]+|\d)(?![\w$!@#%^&*])|%\w+%$|%[s(]|[#@]?\{[{\w ][^}]{0,100}(?:\}|$))/;
const BLANK_TO_FILL = /^(?:<[\w .-]*(?:>|$)|\[[\w -]*(?:\]|$)|\(.*\)$|[*.…•xX#_-]+$|your[-_ ]|YOUR[-_ ])/;
/** An AWS secret key has 40 characters and may start with a slash. */
const PATH =
  /^(?:[.~]{1,2}\/|(?![A-Za-z\d/]{40}$)(?:\/[\w.-]+){2,}\/?$|[\w./-]+\.(?:txt|pem|key|json|ya?ml|env|[jt]s|py|md)(?::\d+)*$)|https?:\/\//;
/** Switches, types and states, which stand where a password could. */
const KEYWORD =
  /^(?:true|false|yes|no|on|off|null|nil|none|undefined|str|string|text|bytes|bool|boolean|int|number|any|unknown|object|required|optional|missing|invalid|incorrect|wrong|expired|empty|unset|hidden|error|fail|failed|passed|skipped|await|new|function|async)$/i;
/** A call, an index, a generic type, a member, or the start of a list or a block. */
const EXPRESSION =
  /^[!&*@:]?[A-Za-z_$][\w$.:?>-]*[([<]|^[!&*@]?[A-Za-z_$]\w*(?:(?:\??\.|::|->)[A-Za-z_]+)+$|^[([{|>=~/]|^--/;
const IDENTIFIER = /^[&*@:]?[A-Za-z_][A-Za-z_]*$/;
const SECRET_WORD = /pass|pw|secret|token|key/i;

/** Words such as sha256-hashed, base64, utf8 and 32-byte have digits too. */
const TECHNICAL_WORD = /^(?:(?:sha|md|base|utf|aes|rsa|argon|pbkdf|v|u?int)-?\d+[a-z]{0,2}(?:-[a-z]+)*|\d+-?[a-z]+)$/i;

const hasDigitAndLetter = (value: string): boolean => /\d/.test(value) && /[A-Za-z]/.test(value);

/** Whether it is something that a machine made up, as opposed to words. */
function looksGenerated(value: string): boolean {
  const isLineNoise = hasDigitAndLetter(value) && new Set(value.match(/[!#%&*+;<>@^|~]/g)).size >= 5;
  if (isLineNoise) return true;
  if (value.length < 10 || /\s/.test(value)) return false;
  const longestPart = Math.max(...value.split(/[-_.:/]/).map((part) => (hasDigitAndLetter(part) ? part.length : 0)));
  return longestPart >= 8;
}

/** Whether it is something that no sentence would have for a word. */
function looksLikePassword(value: string): boolean {
  if (value.length < 6 || TECHNICAL_WORD.test(value)) return false;
  return hasDigitAndLetter(value) || /^\d+$/.test(value) || /[A-Za-z][!@#$%^&+][A-Za-z]/.test(value);
}

function isPlaceholder(value: string): boolean {
  const isEmpty = !/[\p{L}\p{N}]/u.test(value);
  return isEmpty || VARIABLE.test(value) || BLANK_TO_FILL.test(value) || PATH.test(value) || KEYWORD.test(value);
}

/** `password=password` and `secret = clientSecret` pass a variable on. `DB_PASSWORD=my_password` does not. */
function isCode(label: Label, value: string): boolean {
  if (label.isVariable && !/^[\w.]+[([]/.test(value) && !/^(?:process|os|env|this|self|settings)\./.test(value))
    return false;
  if (label.isMember || EXPRESSION.test(value)) return true;
  return (
    IDENTIFIER.test(value) &&
    /^[&*@:]?(?:pass(?:word|wd|phrase)|pwd|secret)$|_|[a-z][A-Z]/.test(value) &&
    SECRET_WORD.test(value)
  );
}

export function isSecretValue(label: Label, value: string, setting: Setting): boolean {
  if (value.length < 3 || isPlaceholder(value)) return false;
  if (setting !== "quoted" && isCode(label, value)) return false;
  if (label.kind === "key") return looksGenerated(value);
  if (setting === "prose") return looksLikePassword(value);
  // A short number is a count or a limit, as in MAX_TOKEN=4096 and `pass: 120`.
  if (/^\d{1,5}$/.test(value)) return setting === "quoted";
  // "Enter your password" is a caption.
  return label.isVariable || !(/\s/.test(value) && SECRET_WORD.test(value));
}
