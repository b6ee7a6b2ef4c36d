// Turns a state file's text into what readers get: all that was written, less its private spans.
import { type Doc, readDocument } from "../markdown/document.ts";
import { ContentError } from "../system/errors.ts";
import { findPrivateSpans, withoutPrivateSpans } from "../system/private-text.ts";
import { REDACTED } from "../system/redact.ts";
import { lineAt } from "../system/text.ts";
import type { Kind } from "./kind.ts";

/** A command that lost its private part would run as another command, and could pass where it should fail. */
export function refuseChangedCommands(kind: Kind, written: string, kept: string): void {
  if (!kind.commands || written === kept) return;
  const keptCommands = kind.commands(readDocument(kept));
  if (kind.commands(readDocument(written)).every((command) => keptCommands.includes(command))) return;
  throw new ContentError(
    "a check cannot be private, because it runs and is committed exactly as typed",
    lineAt(written, findPrivateSpans(written)[0]?.start ?? 0),
  );
}

export function parseRecord(kind: Kind | undefined, source: string): Doc {
  const visible = withoutPrivateSpans(source, REDACTED);
  if (kind) refuseChangedCommands(kind, source, visible);
  return readDocument(visible);
}
