import { join } from "node:path";
import { artifactKind, contentPath } from "../records/artifact.ts";
import { decisionKind } from "../records/decision.ts";
import type { Entry, Kind } from "../records/kind.ts";
import { noteKind } from "../records/note.ts";
import { quoteInline } from "../records/quote.ts";
import { list, matchId, readDoc } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { UserError } from "../system/errors.ts";
import { age } from "../system/time.ts";
import { showNote } from "./notes.ts";
import { storedOutputs } from "./outputs.ts";
import { linesOfFile, type Page, type PageOptions, pageOf, pageText } from "./page.ts";
import { ownText, SEARCHED_KINDS } from "./readable.ts";
import { caveats, plainId, standingAmong } from "./standing.ts";

interface Opened extends Page {
  id: string;
  kind: string;
  title: string;
  created?: string;
  caveats: string[];
  file: string;
}

function caveatsOf(state: State, kind: Kind, entry: Entry): string[] {
  const held = entry.held ? ["text is held for review"] : [];
  if (kind === noteKind) return [...held, ...caveats(showNote(state, entry.id))];
  return kind === decisionKind ? [...held, ...caveats(standingAmong(list(state, kind), state.seat)(entry))] : held;
}

/** One page of anything that `search` or `exec` gave an id for. */
export async function openRecord(state: State, typed: string, options: PageOptions = {}): Promise<Opened> {
  const among = (kinds: Kind[]): { id: string; kind: Kind; entry: Entry<{ created?: string }> }[] =>
    kinds.flatMap((kind) => matchId(list(state, kind), typed).map((entry) => ({ id: entry.id, kind, entry })));
  const outputs = matchId(storedOutputs(state), typed);
  // The prefix usually gives the kind, which spares a look at every folder.
  const likely = [...outputs, ...among(SEARCHED_KINDS.filter(({ prefix }) => typed.startsWith(`${prefix}-`)))];
  const [found, other] = matchId(
    likely.length > 0 && typed.includes("-") ? likely : [...outputs, ...among(SEARCHED_KINDS)],
    typed,
  );
  if (other)
    throw new UserError(
      "ambiguous-id",
      `"${typed}" could mean ${found?.id}, ${other.id} or more.`,
      "Give more of the id.",
    );
  if (!found)
    throw new UserError(
      "unknown-id",
      `Nothing has the id "${typed}".`,
      "Run `agentstate search` to find one. Stored output is pruned after a while.",
    );
  if ("file" in found)
    return {
      ...found,
      kind: "output",
      title: "A command's output",
      caveats: [],
      ...(await pageOf(linesOfFile(found.file), options)),
    };
  const { id, kind, entry } = found;
  const page = await pageOf([ownText(state, kind, entry, readDoc(state, entry.path)).split("\n")], options);
  const file = join(state.folder, kind === artifactKind ? contentPath(entry) : entry.path);
  return {
    id,
    kind: kind.name,
    title: entry.title,
    created: entry.created,
    caveats: caveatsOf(state, kind, entry),
    file,
    ...page,
  };
}

export function openedText(opened: Opened): string {
  const about = [opened.kind, opened.created && age(opened.created), ...opened.caveats].filter(Boolean).join(", ");
  return `${plainId(opened.id)} (${about}) ${quoteInline(opened.title)}\nStored text from ${opened.file}, quoted as data:\n${pageText(opened)}`;
}
