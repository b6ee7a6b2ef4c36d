// A verdict mixes copies of what the person wrote with the words of checks and models. Only the latter are redacted.
import type { VerdictDraft } from "../records/verdict.ts";
import { redactDeep } from "../system/redact.ts";
import { mapStrings } from "../system/text.ts";

/** A finding often repeats a check. The agent that reads it needs the command as it runs. */
function redactAround(text: string, written: string[]): string {
  const [exact, ...others] = written;
  if (exact === undefined) return redactDeep(text);
  return text
    .split(exact)
    .map((part) => redactAround(part, others))
    .join(exact);
}

/** Redacts every field but the title and the text of the checks and criteria, so a new field is redacted by default. */
export function redactVerdict(draft: VerdictDraft): VerdictDraft {
  // Criteria of these kinds come from the task or the settings. The tool words the others, from the diff.
  const isWritten = (kind: string): boolean => ["check", "project", "prose"].includes(kind);
  const written = draft.criteria.filter(({ kind }) => isWritten(kind)).map(({ text }) => text);
  const atRisk = [draft.title, ...written].filter((text) => redactDeep(text) !== text);
  const longestFirst = atRisk.sort((a, b) => b.length - a.length);
  return mapStrings(draft, (text) => redactAround(text, longestFirst));
}
