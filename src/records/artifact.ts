import { isUtf8 } from "node:buffer";
import { textField } from "../markdown/fields.ts";
import { gist } from "../system/gist.ts";
import { newId } from "../system/ids.ts";
import { withoutPrivate, withoutPrivateSpans } from "../system/private-text.ts";
import { REDACTED, redact } from "../system/redact.ts";
import { clip, oneLine, plural } from "../system/text.ts";
import { suspectPassages } from "./guard.ts";
import type { Entry, Kind } from "./kind.ts";
import { authorship, create, putFile, type Transaction } from "./transaction.ts";

export interface ArtifactSummary {
  /** The path in the state of the file as it was given. Short prose has none: it is the record's body. */
  attachment?: string;
  /** "120 lines" or "5120 bytes". */
  size?: string;
  task?: string;
  seat?: string;
  session?: string;
  created?: string;
}

export type Artifact = Entry<ArtifactSummary>;

/** How the title of a subagent's final message starts. */
export const REPORT_TITLE = "Report of a subagent";

export const artifactKind: Kind<ArtifactSummary> = {
  name: "artifact",
  folder: "artifacts",
  prefix: "art",
  listCommand: "artifact list",
  summarize: (doc) => ({
    attachment: textField(doc, "attachment")?.match(/^artifacts\/[\w-]+\/[^./\\][^/\\]*$/)?.[0],
    size: textField(doc, "size"),
    task: textField(doc, "task"),
    seat: textField(doc, "seat"),
    session: textField(doc, "session"),
    created: textField(doc, "created"),
  }),
};

/** The path in the state of the file that holds an artifact's content. */
export const contentPath = ({ attachment, path }: Artifact): string => attachment ?? path;

export const asText = (bytes: Buffer): string | undefined =>
  isUtf8(bytes) && !bytes.includes(0) ? bytes.toString().replace(/^\ufeff/, "") : undefined;

export interface ArtifactInput {
  content: Buffer;
  /** The file's name, without its folder. */
  name?: string;
  /** By default, the first line. */
  title?: string;
  task?: string;
}

const MAX_PROSE = 30_000;

export function putArtifact(tx: Transaction, { content, name = "text.txt", title, task }: ArtifactInput): Artifact {
  const id = newId(artifactKind.prefix);
  const raw = asText(content);
  const text = raw === undefined ? undefined : withoutPrivateSpans(raw, REDACTED);
  const isProse = /\.(?:md|markdown|txt)$/i.test(name);
  // A record's body would end at a private tag that is never closed, as in macOS's logs.
  const isInline = text !== undefined && isProse && text.length <= MAX_PROSE && withoutPrivate(text) === text;
  const fileName = redact(name).replace(/^\.|[^\p{L}\p{N}_.-]/gu, "_");
  const attachment = isInline ? undefined : `${artifactKind.folder}/${id}/${fileName}`;
  if (attachment) putFile(tx, attachment, text === undefined || text === raw ? content : text);
  // An attachment's suspect passages are copied into its record, where `review` finds them.
  const excerpts =
    text && !isInline ? [gist(text), ...suspectPassages(text).map(({ start, end }) => text.slice(start, end))] : [];
  const size = text === undefined ? plural(content.length, "byte") : plural(text.trimEnd().split("\n").length, "line");
  const firstLine = isProse ? text?.match(/[\p{L}\p{N}].*/u)?.[0] : undefined;
  const draft = {
    fields: { attachment, size, task, ...authorship(tx) },
    title: title?.trim() || clip(oneLine(firstLine ?? name), 120),
    body: isInline ? text : "",
    sections: [{ heading: "Excerpts", verbatim: excerpts.slice(0, 20).map((excerpt) => clip(excerpt, 20_000)) }],
  };
  return create(tx, artifactKind, draft, id);
}
