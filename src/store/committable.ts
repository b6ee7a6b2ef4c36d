// What may go into the state's history. A file is committed exactly as it is, or less its private spans, or not at all.
import { isUtf8 } from "node:buffer";
import { findCredentials } from "../system/credentials.ts";
import { ContentError } from "../system/errors.ts";
import { findPrivateSpans, withoutPrivateSpans } from "../system/private-text.ts";
import { REDACTED } from "../system/redact.ts";
import { overlaps } from "../system/spans.ts";
import { lineAt } from "../system/text.ts";

/** A secret that keeps a whole file out of the history. */
export interface Secret {
  /** Such as "a private key". */
  what: string;
  line: number;
}

/** Prose can do without a span. A script or a setting that lost a part would do something else. */
const mayHoldPrivateSpans = (path: string): boolean => /\.md$/i.test(path);

export function findSecretInText(path: string, text: string): Secret | undefined {
  const privateSpans = findPrivateSpans(text);
  if (privateSpans[0] && !mayHoldPrivateSpans(path)) {
    return { what: "a private span", line: lineAt(text, privateSpans[0].start) };
  }
  const credential = findCredentials(text).find((found) => !privateSpans.some((span) => overlaps(span, found)));
  return credential && { what: credential.what, line: lineAt(text, credential.start) };
}

export const isText = (content: Buffer): boolean => isUtf8(content) && !content.includes(0);

export function findSecret(path: string, content: Buffer): Secret | undefined {
  if (isText(content)) return findSecretInText(path, content.toString());
  // Without its NUL bytes, UTF-16 shows its ASCII. No span can be cut from such a file, so it does not count as markdown.
  return findSecretInText("", content.toString("latin1").replaceAll("\0", ""));
}

export const secretError = ({ what, line }: Secret): ContentError =>
  new ContentError(`the file holds ${what}, so it is left as it is and not committed; take that out`, line);

/** A file that is not committed is not read either, so that its secret reaches no cache, briefing or other record. */
export function refuseToReadSecret(path: string, text: string): void {
  const secret = findSecretInText(path, text);
  if (secret) throw secretError(secret);
}

/** The version that the history gets. It is `content` itself unless that has private spans. */
export function committedVersion(path: string, content: Buffer): Buffer {
  if (!mayHoldPrivateSpans(path) || !content.includes("</") || !isText(content)) return content;
  const text = content.toString();
  const committed = withoutPrivateSpans(text, REDACTED);
  return committed === text ? content : Buffer.from(committed);
}

export function committedVersions(changes: Map<string, { after: Buffer | null }>): Map<string, Buffer | null> {
  return new Map([...changes].map(([path, { after }]) => [path, after && committedVersion(path, after)]));
}
