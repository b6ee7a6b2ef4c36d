// Works out how the person's files must change to hold what is wanted, and no more. Uninstalling is wanting nothing.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import type { Placement } from "../../agents/install.ts";
import type { Location } from "../../store/location.ts";
import { ContentError } from "../../system/errors.ts";
import { decodeText, ifPresent, readIfPresent } from "../../system/files.ts";
import { git, nulSeparated } from "../../system/git.ts";
import { EDITORS } from "./editors.ts";
import { type Part, partsOf } from "./parts.ts";
import { isWrapper } from "./wrapper.ts";

/** What agentstate did to one file. The person's own content is never copied: settings hold secrets. */
export interface Receipt {
  format: Placement["format"];
  parts: Part[];
  /** The white space that a blank file held, or null where agentstate made the file. */
  was?: string | null;
  /** How many of the folders above it agentstate made. */
  folders?: number;
}

/** By each file's path from the history, which survives a move. */
export type Receipts = Record<string, Receipt>;

export interface FileEdit {
  file: string;
  before: string | null;
  after: string | null;
  receipt: Receipt;
  /** Why the file is left alone, as the end of a sentence. */
  refusal?: string;
  /** The refusal goes if the person agrees. */
  needsConsent?: boolean;
  purpose?: string;
}

export const receiptKey = ({ history }: Location, file: string): string => relative(history, file).replaceAll(sep, "/");

const unique = (parts: Part[]): Map<string, Part> => new Map(parts.map((part) => [JSON.stringify(part), part]));

/** One file can change between these two formats, when Git LFS comes or goes. */
export const isScript = (format: Placement["format"]): boolean => format === "script" || format === "script-end";

/** Whether a text holds nothing but the parts that a receipt lists. */
export function holdsOnlyOwnParts(text: string, { format, parts }: Receipt): boolean {
  const editor = EDITORS[format];
  const rest = editor.remove(text.replace(/^\ufeff/, ""), parts.toReversed());
  return rest.replace(/\s/g, "") === editor.blank.replace(/\s/g, "");
}

/** A text file that agentstate made is the person's once they write in it, and git must then see it. */
export const isTakenOver = (text: string | null | undefined, receipt: Receipt): boolean =>
  receipt.format === "text" && receipt.was === null && !holdsOnlyOwnParts(text ?? "", receipt);

/** `wanted` holds absolute paths, all to this file. */
function planFile(file: string, wanted: Placement[], earlier: Receipt): FileEdit {
  const edit: FileEdit = { file, before: null, after: null, receipt: earlier };
  const format = wanted[0]?.format ?? earlier.format;
  const editor = EDITORS[format];
  const earlierEditor = EDITORS[earlier.format];
  try {
    const bytes = ifPresent(() => readFileSync(file));
    const isToBeWrapped = earlier.format === "wrapper" && !isWrapper(bytes?.toString());
    const before = bytes && !isToBeWrapped ? decodeText(bytes) : null;
    const mark = before?.startsWith("\ufeff") ? "\ufeff" : "";
    const isBlank = !before?.trim();
    const was = isBlank ? before : isTakenOver(before, earlier) ? undefined : earlier.was;
    const parts = unique(wanted.flatMap(partsOf));
    const stale = earlier.parts.filter((part) => !parts.has(JSON.stringify(part))).reverse();
    const rest = isBlank ? earlierEditor.blank : earlierEditor.remove(String(before).slice(mark.length), stale);
    const { text, added } = editor.add(rest === earlierEditor.blank ? editor.blank : rest, [...parts.values()]);
    const kept = earlier.parts.filter((part) => !stale.includes(part));
    // White space that a layout left in an emptied file is not the person's.
    const isEmptied = text === editor.blank || (was === null && /^\{\s*\}\s*$/.test(text));
    const after = isEmptied && was !== undefined ? was : mark + text;
    const receipt = { ...earlier, format, was, parts: [...unique([...kept, ...added]).values()] };
    return { file, before, after, receipt, purpose: wanted[0]?.purpose };
  } catch (error) {
    if (error instanceof ContentError) return { ...edit, refusal: `${error.message} (line ${error.line})` };
    if (error instanceof Error && "syscall" in error) return { ...edit, refusal: error.message };
    throw error;
  }
}

/** pre-commit and lefthook rename the hook that they find. */
function whereNow(file: string, { format, parts }: Receipt): string {
  const holdsPart = (path: string): boolean => Boolean(readIfPresent(path)?.includes(String(parts[0]?.value)));
  const names = [file, `${file}.legacy`, `${file}.old`, file.replace(/\.legacy$/, "")];
  return (isScript(format) && names.find(holdsPart)) || file;
}

export function planFiles(location: Location, wanted: Placement[], receipts: Receipts): FileEdit[] {
  const starts = new Map<string, Receipt>(wanted.map(({ path, format }) => [path, { format, parts: [] }]));
  for (const [key, receipt] of Object.entries(receipts)) {
    const file = whereNow(resolve(location.history, key), receipt);
    const format = starts.get(file)?.format ?? receipt.format;
    // Otherwise a file of another format has replaced the one that the receipt is for.
    if (format === receipt.format || (isScript(format) && isScript(receipt.format))) starts.set(file, receipt);
  }
  return [...starts].map(([file, receipt]) =>
    planFile(
      file,
      wanted.filter(({ path }) => path === file),
      receipt,
    ),
  );
}

/** Where a path leads, though the file may not exist yet. */
export const realPath = (path: string): string =>
  existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));

export const isInside = (folder: string, path: string): boolean => `${path}${sep}`.startsWith(`${folder}${sep}`);

/** Refuses to add to files that other people or projects get too: those that git tracks, and links out of the project. */
export async function withholdShared({ project }: Location, roots: string[], edits: FileEdit[]): Promise<void> {
  const adding = edits.filter(
    ({ before, after, receipt }) => before !== after && receipt.parts.length > 0 && receipt.format !== "wrapper",
  );
  const withhold = (edit: FileEdit, refusal: string): unknown => Object.assign(edit, { refusal, needsConsent: true });
  const unplaced = new Map(
    adding
      .map((edit) => [edit, realPath(edit.file)] as const)
      .filter(([, real]) => !isInside(realPath(project.commonDir), real)),
  );
  // A worktree may lie inside the main checkout.
  for (const root of roots.map(realPath).sort((a, b) => b.length - a.length)) {
    const here = [...unplaced].filter(([, real]) => isInside(root, real));
    if (here.length === 0) continue;
    const paths = here.map(([, real]) => real);
    const listed = await git(["--literal-pathspecs", "ls-files", "-z", "--", ...paths], { cwd: root });
    const tracked = nulSeparated(listed).map((path) => join(root, path));
    for (const [edit, real] of here) {
      if (tracked.includes(real)) withhold(edit, "the project tracks it");
      unplaced.delete(edit);
    }
  }
  for (const [edit, real] of unplaced) withhold(edit, `it leads outside the project, to ${real}`);
}
