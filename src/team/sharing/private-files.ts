// Says what of each file may leave the machine. `sync` and `ui --html` both go by this, and nothing else decides it.
import { type Doc, readDocument } from "../../markdown/document.ts";
import { flagField, textField } from "../../markdown/fields.ts";
import { findSections, outlineOf } from "../../markdown/outline.ts";
import { artifactKind, REPORT_TITLE } from "../../records/artifact.ts";
import { FACT_HEADINGS, handoffKind } from "../../records/handoff.ts";
import { noteKind } from "../../records/note.ts";
import { list, rulingsOf } from "../../records/read.ts";
import { approvalKind } from "../../records/review.ts";
import { ruleKind, ruleSubject } from "../../records/rule.ts";
import { screenDoc } from "../../records/screen.ts";
import { sessionKind } from "../../records/session.ts";
import type { State } from "../../records/state.ts";
import { verdictKind } from "../../records/verdict.ts";
import { ContentError } from "../../system/errors.ts";
import { decodeText } from "../../system/files.ts";

export interface FileVersion {
  path: string;
  /** It may be empty where `dependsOnContent` is false. */
  content: Buffer;
}

/** Gives a file as others get it, or undefined where it is private. */
export type SharingFilter = (file: FileVersion) => Buffer | undefined;

const CONFLICTS = "conflicts";

const isIn = (folder: string, path: string): boolean => path.toLowerCase().startsWith(`${folder}/`);

/** The name of the folder that holds an artifact's attachment, or the parts of a conflict. */
const subfolderOf = (path: string): string | undefined => path.match(/^[^/]+\/([^/]+)\//)?.[1];

/** Whether the filter needs to see a file's content. */
export function dependsOnContent(path: string): boolean {
  if (isIn(artifactKind.folder, path)) return subfolderOf(path) === undefined;
  const kinds = [noteKind, ruleKind, approvalKind, verdictKind, handoffKind];
  return isIn(CONFLICTS, path) || kinds.some(({ folder }) => isIn(folder, path));
}

/** Gives undefined where the file cannot be read. */
function readAs<T>(content: Buffer, read: (doc: Doc) => T): T | undefined {
  try {
    return read(readDocument(decodeText(content)));
  } catch (error) {
    if (error instanceof ContentError) return undefined;
    throw error;
  }
}

/** Only a file that holds `word` is parsed. If it cannot be read, it counts as marked. */
function isMarked(content: Buffer, word: string, test: (doc: Doc) => boolean): boolean {
  // Without its NULs, a file that an editor saved as UTF-16 shows the word too.
  const text = content.toString("latin1").replaceAll("\0", "");
  return text.toLowerCase().includes(word.toLowerCase()) && (readAs(content, test) ?? true);
}

/** Session records and personal notes belong to one person. They are neither sent nor taken from a shared remote. */
export function isPersonal({ path, content }: FileVersion): boolean {
  if (isIn(sessionKind.folder, path)) return true;
  return isIn(noteKind.folder, path) && isMarked(content, "personal", (doc) => flagField(doc, "personal"));
}

/** An agent pinned it from a prompt, so its text is that prompt's. */
const isQuotedRule = (content: Buffer): boolean =>
  isMarked(content, "heard-in", (doc) => textField(doc, "heard-in") !== undefined);

const isReport = (title: string): boolean => title.startsWith(REPORT_TITLE);

/** The last failing command of a handoff is copied from its session's journal. */
function withoutFailingCommand(content: Buffer): Buffer | undefined {
  if (!content.includes(FACT_HEADINGS.failing)) return content;
  return readAs(content, () => {
    let text = decodeText(content);
    for (const { start, sectionEnd } of findSections(outlineOf(text), [FACT_HEADINGS.failing]).reverse())
      text = text.slice(0, start) + text.slice(sectionEnd);
    return Buffer.from(text);
  });
}

/** What the approvals of shared rules have as their subjects. */
function findSharedRules(state: State, files: FileVersion[]): Set<string> {
  const current = list(state, ruleKind).filter(({ heardIn }) => !heardIn);
  const earlier = files
    .filter(({ path, content }) => isIn(ruleKind.folder, path) && !isQuotedRule(content))
    .flatMap(({ content }) => readAs(content, (doc) => ruleKind.summarize(doc, doc)) ?? []);
  return new Set([...current, ...earlier].map(ruleSubject));
}

/** The paths of the artifacts' records that are shared. */
function findSharedArtifacts(state: State, files: FileVersion[]): Set<string> {
  const current = list(state, artifactKind).filter(({ title }) => !isReport(title));
  const earlier = files.filter(
    ({ path, content }) =>
      isIn(artifactKind.folder, path) && !isMarked(content, REPORT_TITLE, ({ title }) => isReport(title)),
  );
  return new Set([...current, ...earlier].map(({ path }) => path));
}

/**
 * Makes the filter for some versions of files. It needs them all at once, because an approval follows its rule, an
 * attachment its artifact, and a conflict the file that it is about.
 */
export function createSharingFilter(state: State, files: FileVersion[]): SharingFilter {
  let sharedRules: Set<string> | undefined;
  let sharedArtifacts: Set<string> | undefined;

  function namesPrivateRule(doc: Doc): boolean {
    const subject = textField(doc, "subject") ?? "";
    sharedRules ??= findSharedRules(state, files);
    return subject.startsWith(ruleSubject({ text: "" })) && !sharedRules.has(subject);
  }

  function isPrivateArtifact({ path, content }: FileVersion): boolean {
    const id = subfolderOf(path);
    if (id === undefined) return isMarked(content, REPORT_TITLE, ({ title }) => isReport(title));
    sharedArtifacts ??= findSharedArtifacts(state, files);
    return id.startsWith(`${artifactKind.prefix}-`) && !sharedArtifacts.has(`${artifactKind.folder}/${id}.md`);
  }

  /** `reflect` writes its proposals from session records, so they stay here until the person approves them. */
  function isOpenProposal({ path, content }: FileVersion): boolean {
    const waits = (doc: Doc): boolean => screenDoc(path, doc, rulingsOf(state)).withheld.length > 0;
    return isMarked(content, "proposed", (doc) => Boolean(doc.fields.proposed) && waits(doc));
  }

  function isPrivate(file: FileVersion): boolean {
    const { path, content } = file;
    if (isPersonal(file)) return true;
    if (isIn(noteKind.folder, path)) return isOpenProposal(file);
    if (isIn(ruleKind.folder, path)) return isQuotedRule(content);
    if (isIn(approvalKind.folder, path)) return isMarked(content, ruleSubject({ text: "" }), namesPrivateRule);
    if (isIn(artifactKind.folder, path)) return isPrivateArtifact(file);
    // A verdict with no task grades the work against the person's prompts, and may quote them anywhere.
    if (isIn(verdictKind.folder, path)) return readAs(content, (doc) => textField(doc, "task")) === undefined;
    return false;
  }

  function filterRecord(file: FileVersion): Buffer | undefined {
    if (isPrivate(file)) return undefined;
    return isIn(handoffKind.folder, file.path) ? withoutFailingCommand(file.content) : file.content;
  }

  const privateConflicts = findPrivateConflicts(files, filterRecord);
  return (file) =>
    isIn(CONFLICTS, file.path) && privateConflicts.has(subfolderOf(file.path)) ? undefined : filterRecord(file);
}

/** The ids of the conflicts in which either side holds something private. */
function findPrivateConflicts(files: FileVersion[], filter: SharingFilter): Set<string | undefined> {
  const parts = files.filter(({ path }) => isIn(CONFLICTS, path));
  const namesFile = ({ path }: FileVersion): boolean => path.endsWith("/path");
  const subjects = new Map(parts.filter(namesFile).map(({ path, content }) => [subfolderOf(path), String(content)]));
  const sides = parts.filter((part) => !namesFile(part));
  const privateSides = sides.filter(({ path, content }) => {
    const subject = subjects.get(subfolderOf(path))?.trim();
    return subject === undefined || filter({ path: subject, content }) !== content;
  });
  return new Set(privateSides.map(({ path }) => subfolderOf(path)));
}
