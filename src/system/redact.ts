// Redaction is for text that the tool captured: prompts, commands, output and a model's words. Call it where such text
// comes in. What someone wrote into the state on purpose is never passed through it (see docs/architecture.md).
import { findCredentials } from "./credentials.ts";
import { findPasswords } from "./passwords/find.ts";
import { withoutPrivate, withoutPrivateSpans } from "./private-text.ts";
import { replaceSpans } from "./spans.ts";
import { mapStrings, printable } from "./text.ts";

export const REDACTED = "[redacted]";

/** Hides only what no commit may hold: tokens, private keys and private spans. It is for showing a state file's bytes. */
export function hideUncommittable(text: string): string {
  const visible = withoutPrivateSpans(text, REDACTED);
  return replaceSpans(visible, findCredentials(visible), REDACTED);
}

/** Hides all that may be a secret. Shorten a text only afterwards: a secret that is cut in two is not recognised. */
export function redact(captured: string): string {
  const text = hideUncommittable(captured);
  return replaceSpans(text, findPasswords(text), REDACTED);
}

/** Redacts each string in a JSON value by itself, before YAML quoting or a terminal's colours can disguise a secret. */
export const redactDeep = <T>(captured: T): T =>
  mapStrings(captured, (text) => redact(withoutPrivate(printable(text), REDACTED)));

/** All that is done to text that was typed into a command: its private spans and control characters are left out. */
export const cleanTyped = <T>(typed: T): T => mapStrings(typed, (text) => withoutPrivate(printable(text), REDACTED));
