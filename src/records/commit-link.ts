import { sectionText } from "../markdown/document.ts";
import { textField } from "../markdown/fields.ts";
import { compareText } from "../system/text.ts";
import type { Kind } from "./kind.ts";
import { list } from "./read.ts";
import type { State } from "./state.ts";

/** What a git hook saw: a new commit of the project, commits that were rewritten, or both for an amend. */
interface CommitEvent {
  commit?: string;
  session?: string;
  task?: string;
  seat?: string;
  created?: string;
  rewrites: [old: string, replacement: string][];
}

export const REWRITES = "Rewrites";

/** Added and never edited, so that clones merge them by union and a rebase of any length is one small write. */
export const commitKind: Kind<CommitEvent> = {
  name: "commit link",
  folder: "commits",
  prefix: "c",
  listCommand: "log",
  summarize: (doc) => ({
    commit: textField(doc, "commit"),
    session: textField(doc, "session"),
    task: textField(doc, "task"),
    seat: textField(doc, "seat"),
    created: textField(doc, "created"),
    rewrites: [...sectionText(doc, REWRITES).matchAll(/^([0-9a-f]{40,64}) ([0-9a-f]{40,64})/gm)].map(
      ([, old = "", replacement = ""]) => [old, replacement],
    ),
  }),
};

export interface CommitLink extends Omit<CommitEvent, "rewrites"> {
  /** The commit as it is now, after every amend and rebase. */
  commit: string;
  /** What it was before them, the oldest first. */
  formerly: string[];
  subject: string;
}

/** The newest first. A commit that was squashed, or amended by another session, has several links. */
export function commitLinks(state: State): CommitLink[] {
  const events = list(state, commitKind).toSorted((a, b) => compareText(a.created ?? "", b.created ?? ""));
  const replacements = new Map(events.flatMap(({ rewrites }) => rewrites));
  const subjects = new Map(events.map(({ commit, title }) => [commit, title]));
  const links = new Map<string, CommitLink>();
  for (const { commit: first, session, task, seat, created, title } of events) {
    const hashes = new Set<string>();
    for (let hash = first; hash && !hashes.has(hash); hash = replacements.get(hash)) hashes.add(hash);
    const formerly = [...hashes];
    const subject = subjects.get(formerly.findLast((hash) => subjects.has(hash))) ?? title;
    const commit = formerly.pop();
    if (!commit) continue;
    const key = `${commit} ${session} ${task}`;
    const twin = links.get(key);
    if (twin) twin.formerly = [...new Set([...twin.formerly, ...formerly])];
    else links.set(key, { commit, formerly, subject, session, task, seat, created });
  }
  return [...links.values()].reverse();
}
