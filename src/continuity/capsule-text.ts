// Reads a handoff that was written as markdown, in whatever shape and language its writer chose.
import { type Doc, readDocument } from "../markdown/document.ts";
import { CAPSULE_HEADINGS, type Capsule, capsuleIn } from "../records/handoff.ts";
import { ContentError, usageError } from "../system/errors.ts";

const LABELS = Object.values(CAPSULE_HEADINGS).flat().join("|");

/** Gives `Next: TEXT` and `## 3. Next steps (in order)` plain headings, and keeps front matter as text. */
const withPlainHeadings = (markdown: string): string =>
  markdown
    .replace(/^---\r?\n\w+:.*?\n---\r?\n/s, "```\n$&```\n")
    .replace(new RegExp(`^\\*{0,2}(${LABELS})\\*{0,2}:\\*{0,2} +(?=\\S)`, "gim"), "\n## $1\n")
    .replace(new RegExp(`^(#+ )\\d+[.)] (?=${LABELS})`, "gim"), "$1")
    .replace(new RegExp(`^(#+ [^\\p{L}\\n]{0,8}(?:${LABELS}))(?: \\([\\w ]{1,20}\\)|: +(?=\\S))`, "gimu"), "$1\n");

/** Under headings that are not known, the last numbered list is the next steps, and the first other section what was done. */
function byShape(doc: Doc, capsule: Capsule): Capsule {
  const text = ({ span }: Doc["sections"][number]): string => doc.body.slice(span[0], span[2]).trim();
  const unknown = doc.sections.filter(
    (section, index) =>
      capsule.notes.includes(text(section)) && (doc.sections[index + 1]?.span[0] ?? section.span[2]) >= section.span[2],
  );
  const next = capsule.next.length > 0 ? undefined : unknown.findLast((section) => /^1[.)] /m.test(text(section)));
  const did = capsule.did.length > 0 ? undefined : unknown.find((section) => section !== next && section.items[0]);
  const notes = [next, did].reduce(
    (rest, section) => (section ? rest.replace(text(section), "") : rest),
    capsule.notes,
  );
  return { ...capsule, next: next?.items ?? capsule.next, did: did?.items ?? capsule.did, notes: notes.trim() };
}

export function readCapsule(markdown: string): Capsule {
  try {
    // A first `#` heading would be taken for the title, even where it is "# Did".
    const doc = readDocument(`# Handoff\n\n${withPlainHeadings(markdown)}`);
    return byShape(doc, capsuleIn(doc));
  } catch (error) {
    if (!(error instanceof ContentError)) throw error;
    throw usageError(`The handoff cannot be read: ${error.message}.`, "Mend it and send it again. Nothing was saved.");
  }
}
