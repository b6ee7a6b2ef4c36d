// Providers' tokens and private keys. Their shape gives them away, so a match is sure enough to refuse a write.
import { type Span, spanOfMatch } from "./spans.ts";

export interface Credential extends Span {
  what: "a provider's token" | "a private key";
}

/** Hashes and UUIDs look just as random as these, so randomness alone proves nothing. */
const TOKEN_SHAPES = [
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
];

/** A token starts a word or, in JSON, follows an escape such as \n. */
const TOKEN = new RegExp(
  `(?:(?<![A-Za-z0-9])|(?<=\\\\[nrt]))(?:${TOKEN_SHAPES.map((shape) => shape.source).join("|")})`,
  "g",
);

/** A key that was cut short has no END line, so its body is matched by shape. */
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?=[\s\S]{0,200}?[A-Za-z0-9+/]{20})(?:[\w\s+/=:,.>\\-]{0,12000}?-----END [A-Z ]{0,30}-----|(?:(?:[\s>]|\\n)*[A-Za-z0-9+/=]{16,})+)/g;

/** Every token has such a run. Most texts have none, which spares a hook from compiling `TOKEN`. */
const LONG_RUN = /(?:^|[^\w+/-])[\w+/-]{16}/;

/** Manuals write tokens such as `ghp_xxxxxxxxxxxxxxxxxxxx` and `AKIAIOSFODNN7EXAMPLE`. */
const SAMPLE = /EXAMPLE$|x{12}$|X{12}$|[-_](?:your|YOUR)[-_]/;

/** A branch or a package can start like a token, as `sk-admin-dashboard-redesign` does. */
const PLAIN_WORDS = /^[a-z]+(?:[-_](?:[a-z]{1,14}|\d{1,5}))+$/;

export function findCredentials(text: string): Credential[] {
  const found: Credential[] = [];
  if (LONG_RUN.test(text)) {
    for (const token of text.matchAll(TOKEN)) {
      if (SAMPLE.test(token[0]) || PLAIN_WORDS.test(token[0])) continue;
      found.push({ ...spanOfMatch(token), what: "a provider's token" });
    }
  }
  if (text.includes("PRIVATE KEY")) {
    for (const key of text.matchAll(PRIVATE_KEY)) found.push({ ...spanOfMatch(key), what: "a private key" });
  }
  return found;
}

/** The text of each token and private key. */
export const credentialsIn = (text: string): string[] =>
  findCredentials(text).map(({ start, end }) => text.slice(start, end));
