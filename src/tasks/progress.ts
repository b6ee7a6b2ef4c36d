import { readDocument } from "../markdown/document.ts";
import { appendItems, setSectionText } from "../markdown/edit.ts";
import { type NextAction, putNextAction } from "../records/next-action.ts";
import { goalIn, PROGRESS_FILE, type ProgressSection, progressText } from "../records/progress.ts";
import { reading } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { putFile, type Transaction } from "../records/transaction.ts";
import { write } from "../records/write.ts";
import { requireText, usageError } from "../system/errors.ts";
import { cleanTyped } from "../system/redact.ts";
import { timestamp } from "../system/time.ts";

const MAX_ENTRY = 20_000;

export const setNextAction = (state: State, text: string): Promise<NextAction> =>
  write(state, "next", (tx) => {
    tx.subject = `Next for ${tx.seat}: ${text}`;
    return putNextAction(tx, requireText(text, "The next action"));
  });

/** Adds a dated line to a section of PROGRESS.md. A new goal replaces the old one, which moves to Notes. */
export function putProgress(tx: Transaction, entry: string, section: ProgressSection): void {
  const text = cleanTyped(requireText(entry, "The progress entry"));
  if (text.length > MAX_ENTRY)
    throw usageError(
      `A progress entry has at most ${MAX_ENTRY} characters.`,
      "Save longer text with `agentstate note add`.",
    );
  const withLine = (file: string, heading: string, line: string): string =>
    appendItems(file, [heading], [`${timestamp().slice(0, 10)}: ${line}`]);
  const changed = reading(PROGRESS_FILE, () => {
    const file = progressText(tx);
    if (section !== "Goal") return withLine(file, section, text);
    const old = goalIn(readDocument(file));
    return setSectionText(old && old !== text ? withLine(file, "Notes", `The goal was: ${old}`) : file, section, text);
  });
  putFile(tx, PROGRESS_FILE, changed);
}

export const recordProgress = (state: State, entry: string, section: ProgressSection = "Notes"): Promise<void> =>
  write(state, "progress", (tx) => {
    tx.subject = `${section === "Goal" ? "Goal" : "Progress"}: ${entry}`;
    putProgress(tx, entry, section);
  });
