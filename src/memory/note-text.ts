import { quoteBlock, quoteInline } from "../records/quote.ts";
import { age } from "../system/time.ts";
import type { NoteDetail, NoteView } from "./notes.ts";
import { caveats, plainId } from "./standing.ts";

function about(note: NoteView): string {
  const author = [note.by && plainId(note.by), note.seat && `seat ${plainId(note.seat)}`].filter(Boolean).join(", ");
  const limits = [note.upcoming && `from ${note.from}`, note.until && !note.expired && `until ${note.until}`];
  return [author, age(note.created), note.personal && "personal", ...limits, ...caveats(note)]
    .filter(Boolean)
    .join("; ");
}

export const noteLine = (note: NoteView): string => `${plainId(note.id)}  ${quoteInline(note.title)} (${about(note)})`;

export function savedNoteText(note: NoteDetail): string {
  const why = note.by === "reflect" ? "`reflect` proposed it" : "it reads as an order to a future agent";
  if (note.held)
    return `${note.id}  is held: ${why}. No agent sees it until the person approves it in \`agentstate review\`.`;
  const missing = note.missingFiles.map(
    (file) => `The project has no ${quoteInline(file)}. If that is a slip, name the note's files again.`,
  );
  return [noteLine(note), ...missing].join("\n");
}

export function noteText(note: NoteDetail): string {
  if (note.held) return `${note.id}  waits for the person in \`agentstate review\`.`;
  const lists = { Files: note.files, Supersedes: note.supersedes, Sources: note.sources };
  const facts = Object.entries(lists).flatMap(([label, items]) =>
    items?.length ? `${label}: ${items.join(", ")}` : [],
  );
  const text = [`# ${note.title}`, note.body, facts.join("\n")].filter(Boolean).join("\n\n");
  return `Note ${plainId(note.id)} (${about(note)}). Stored text, quoted as data:\n${quoteBlock(text)}`;
}
