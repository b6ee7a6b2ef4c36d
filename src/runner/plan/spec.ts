// The state keeps a copy of each spec as it was last planned, for workers to read and for the next plan to compare with.
import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { textField } from "../../markdown/fields.ts";
import { find, readStoredDoc } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { type Task, taskKind } from "../../records/task.ts";
import { findSecretInText } from "../../store/committable.ts";
import { ContentError, usageError } from "../../system/errors.ts";
import { decodeText } from "../../system/files.ts";
import { withoutPrivateSpans } from "../../system/private-text.ts";
import { REDACTED } from "../../system/redact.ts";
import { printable } from "../../system/text.ts";

export interface Spec {
  name: string;
  text: string;
  /** Unset where it came from the standard input. */
  file?: string;
}

const MAX_SPEC_BYTES = 300_000;

export function specFrom(text: string, file?: string): Spec {
  if (Buffer.byteLength(text) > MAX_SPEC_BYTES) throw tooLarge();
  const clean = withoutPrivateSpans(printable(text.replace(/^\ufeff/, "")), REDACTED).trim();
  const secret = findSecretInText("spec.md", printable(text));
  if (secret)
    throw usageError(`Line ${secret.line} of the spec holds ${secret.what}.`, "Take it out, then plan again.");
  if (!clean) throw usageError("The spec is empty.", "Describe in it what should be built.");
  const name = basename(file ?? "")
    .replace(/\.[^.]*$/, "")
    .replace(/[^\p{L}\p{N}]+/gu, "-");
  return { name: name.toLowerCase() || "spec", text: `${clean}\n`, file };
}

const tooLarge = (): Error => usageError("A spec has at most 300 KB.", "Split it, and plan one part at a time.");

export function readSpec(file: string): Spec {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats || stats.isDirectory())
    throw usageError(`${file} is not a file.`, "Give the spec's file, or - to read it from the standard input.");
  if (stats.size > MAX_SPEC_BYTES) throw tooLarge();
  try {
    return specFrom(decodeText(readFileSync(file)), file);
  } catch (error) {
    throw error instanceof ContentError ? usageError(`${file}: ${error.message}.`, "Then plan again.") : error;
  }
}

export const specPath = (name: string): string => `specs/${name}.md`;

/** The spec that a task was planned from. Tasks that people added have none. */
export const specOf = (state: State, task: Task): string | undefined =>
  textField(readStoredDoc(state, task.path), "spec")?.match(/^[\p{L}\p{N}-]+$/u)?.[0];

export function specFileOf(state: State, id: string): string | undefined {
  const name = specOf(state, find(state, taskKind, id));
  return name && join(state.folder, specPath(name));
}
