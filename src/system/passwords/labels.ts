// Decides from a name, such as DB_PASSWORD or apiKey, how likely it is that its value is a secret.

/** Any literal value of a `password` is a secret. A `key` is one only where its value looks generated. */
export type LabelKind = "password" | "key";

export interface Label {
  kind: LabelKind;
  /** Whether it is written like an environment variable, whose values are never code. */
  isVariable: boolean;
  /** Whether it is a member of an object, whose value is code unless it is in quotes. */
  isMember?: boolean;
  /** Whether it is one ordinary word, which may just as well be part of a sentence. */
  isWord: boolean;
}

/** Every label holds one of these. */
export const LABEL_CUE: RegExp = /pass|pw|secret|token|key|auth|credential|salt/gi;

/** Some programs join the words, as in PGPASSWORD and storepass. */
const PASSWORD_WORD =
  /(?:password|passwd|passphrase|passcode|secret)$|^(?:db|store|key|require|ssh|root|bind)(?:pass|pw)$/;
/** These count only as whole words, since "bypass" and "compass" end in one. */
const SHORT_PASSWORD_WORD = /^(?:pass|pwd|pw)$/;
/** With one of these before "key" or "token", the name can only mean a credential. */
const QUALIFIER =
  /^(?:api|access|secret|private|master|signing|encryption|auth|account|license|app|client|refresh|bot)$/;
const JOINED_KEY_WORD = /^(?:api|access|secret|private|auth)(?:key|token)$/;
const KEY_WORD = /^(?:token|credentials?|auth|salt)$/;
/** A name that ends in one of these says something about a secret, and does not hold it. */
const ABOUT_A_SECRET =
  /^(?:file|path|dir|url|uri|name|id|ref|type|field|length|policy|env|var|arn|method|algorithm|encoder|header|version)s?$/;

/** These tell one secret from another, as in DB_PASSWORD_PROD. */
const VARIANT = /^(?:prod|production|staging|dev|test|local|old|new|base|value|confirmation)$/;

function splitIntoWords(name: string): string[] {
  return name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+/g)?.map((word) => word.toLowerCase()) ?? [];
}

function kindOf(words: string[], isVariable: boolean): LabelKind | undefined {
  const last = words.at(-1) ?? "";
  const isQualified = QUALIFIER.test(words.at(-2) ?? "");
  if (PASSWORD_WORD.test(last) || SHORT_PASSWORD_WORD.test(last)) return "password";
  const namesKey = JOINED_KEY_WORD.test(last) || ((last === "key" || last === "token") && isQualified);
  if (namesKey || last === "token") return isVariable ? "password" : "key";
  if (KEY_WORD.test(last) || (last === "key" && isVariable)) return "key";
  // PASSWORD_FOR_ADMIN has the telling word further in.
  const holdsPasswordWord = words.some((word) => PASSWORD_WORD.test(word) || word === "token");
  return holdsPasswordWord && !ABOUT_A_SECRET.test(last) ? "key" : undefined;
}

/** A file such as password.ts is often followed by its checksum or a line of it. */
const FILE_NAME = /\.(?!pass$|pwd?$|key$|auth$|salt$|prod$|dev$|test$)[a-z]{1,4}$/;

export function readLabel(name: string): Label | undefined {
  if (FILE_NAME.test(name)) return undefined;
  const words = splitIntoWords(name);
  const isWord = words.length === 1;
  if (VARIANT.test(words.at(-1) ?? "")) words.pop();
  const isVariable = !/[a-z]/.test(name);
  const kind = kindOf(words, isVariable);
  return kind && { kind, isVariable, isMember: /^(?:self|this)\./.test(name), isWord };
}
