// What has changed since a handoff was written.
import { isAbsolute, join, relative, resolve } from "node:path";
import { listField } from "../markdown/fields.ts";
import { fingerprint } from "../project/fingerprint.ts";
import type { Handoff } from "../records/handoff.ts";
import { doneSince } from "../records/overview.ts";
import { quoteInline } from "../records/quote.ts";
import { readDoc, screened } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { tryGit } from "../system/git.ts";

/** Where the project stands now. */
export interface Head {
  commit?: string;
  branch?: string;
}

const FILES_WATCHED = 30;
const SHOWN = 5;

/** `<checksum> <path>` for each file that a text names, then for the changed ones. It needs no git object to check. */
export function fingerprints({ project }: State, text: string, changed: string[]): string[] {
  const words = [...text.matchAll(/`([^`\n]+)`|"([^"\n]+)"/g)].map((match) => match[1] ?? match[2] ?? "");
  words.push(...text.split(/[\s`'"()[\]<>,;]+/).map((word) => word.replace(/(?::\d+|#L\d+|[.:!?*])+$/, "")));
  const bases = [...new Set([project.root, process.cwd()])];
  const paths = [...new Set(words)].flatMap((word) =>
    bases.map((base) => relative(project.root, resolve(base, word)).replaceAll("\\", "/")),
  );
  const found: string[] = [];
  for (const path of new Set([...paths, ...changed])) {
    const sum = path.startsWith("../") || isAbsolute(path) ? undefined : fingerprint(join(project.root, path));
    if (sum && found.push(`${sum} ${path}`) === FILES_WATCHED) break;
  }
  return found;
}

/** A few texts in one line, and how many more there are. */
const some = (texts: string[], shown: number = SHOWN, width = 80): string =>
  texts
    .slice(0, shown)
    .map((text) => quoteInline(text, width))
    .join(", ") + (texts.length > shown ? ` and ${texts.length - shown} more` : "");

async function commitsSince(state: State, { commit, created }: Handoff, head: Head): Promise<string[]> {
  if (commit === head.commit) return [];
  const cwd = state.project.root;
  const range = commit && /^[0-9a-f]{7,64}$/.test(commit) ? [`${commit}...HEAD`] : [`--since=${created}`, "HEAD"];
  const { code, stdout } = await tryGit(["log", "-100", "--no-show-signature", "--format=%m%h %s", ...range, "--"], {
    cwd,
  });
  if (code !== 0) return ["Its commit is not in this repository."];
  const lines = screened(state, stdout.toString().split("\n"));
  const side = (mark: string): string[] => lines.flatMap((line) => (line[0] === mark ? line.slice(1) : []));
  return [labelled("New commits", side(">")), labelled("Commits that it had and HEAD lacks", side("<"), 2)];
}

export const labelled = (label: string, texts: string[], shown?: number, width?: number): string =>
  texts.length > 0 ? `${label}: ${some(texts, shown, width)}` : "";

/** A line for each kind of change. */
export async function driftSince(state: State, handoff: Handoff, head: Head): Promise<string[]> {
  const commits = commitsSince(state, handoff, head);
  const files = listField(readDoc(state, handoff.path), "files")
    .slice(0, FILES_WATCHED)
    .map((line) => ({ path: line.slice(7), was: line.slice(0, 6) }))
    .map((file) => ({ ...file, now: fingerprint(join(state.project.root, file.path)) }));
  const paths = (matches: (file: (typeof files)[number]) => boolean): string[] =>
    files.filter(matches).map(({ path }) => path);
  const finished = doneSince(state, handoff.created).filter(({ changed = "" }) => changed > handoff.created);
  const now = head.branch ? `the branch is now ${quoteInline(head.branch)}` : "HEAD is now detached";
  return [
    handoff.branch && handoff.branch !== head.branch ? `It was written on ${quoteInline(handoff.branch)}; ${now}.` : "",
    labelled(
      "Files that it names which have vanished",
      paths(({ now }) => !now),
    ),
    labelled(
      "Files that it names which have changed",
      paths(({ now, was }) => now !== undefined && now !== was),
    ),
    ...(await commits),
    labelled(
      "Tasks finished",
      finished.map(({ id, title }) => `${id} ${title}`),
      3,
    ),
  ].filter(Boolean);
}
