import { readFileSync, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { SECRET_FILE } from "../project/snapshot.ts";
import { type Artifact, type ArtifactInput, artifactKind, contentPath, putArtifact } from "../records/artifact.ts";
import { heldTask } from "../records/overview.ts";
import { quoteInline } from "../records/quote.ts";
import { find, list } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { taskKind } from "../records/task.ts";
import { write } from "../records/write.ts";
import { MAX_FILE_BYTES } from "../store/hand-edits.ts";
import { UserError, usageError } from "../system/errors.ts";
import { ifPresent } from "../system/files.ts";
import { compareText } from "../system/text.ts";
import { insideProject } from "./project-files.ts";

interface ArtifactView {
  id: string;
  title: string;
  summary: string;
  task?: string;
  created?: string;
  held: boolean;
  /** The file that holds the content. */
  file: string;
}

function view(state: State, artifact: Artifact): ArtifactView {
  const { id, title, size, task, created, held } = artifact;
  const summary = `${id} ${quoteInline(title)}${size ? `, ${size.replace(/[^\w ]/g, "")}` : ""}${held ? "; part of it is held for review" : ""}`;
  return {
    id,
    title,
    summary,
    task,
    created,
    held: held !== undefined,
    file: join(state.folder, contentPath(artifact)),
  };
}

/** Clients run `artifact save` without asking, so it must not be an agent's way round their limits on reading. */
function refuseOutOfReach(state: State, file: string): void {
  const path = insideProject(state, realpathSync(file));
  if (path && !SECRET_FILE.test(path) && !/(?:^|\/)\.git\//i.test(path)) return;
  throw new UserError(
    "out-of-reach",
    `"${file}" is ${path ? "private" : "outside the project"}, so an agent cannot save it by name.`,
    "Write the report inside the project, or pipe its text in.",
  );
}

export function artifactFromFile(state: State, file: string): ArtifactInput {
  const stats = ifPresent(() => statSync(file));
  if (!stats || stats.isDirectory())
    throw new UserError("no-file", `"${file}" is not a file.`, "Name a file, or pipe the text in.");
  if (state.byAgent) refuseOutOfReach(state, file);
  if (stats.size > MAX_FILE_BYTES)
    throw new UserError(
      "too-large",
      `"${file}" is over the limit of 10 MB.`,
      "Save a part of it. For a command's output, use `agentstate exec`.",
    );
  return { content: readFileSync(file), name: basename(file) };
}

export async function saveArtifact(state: State, input: ArtifactInput): Promise<ArtifactView> {
  if (!/\S/.test(input.content.toString("latin1")))
    throw usageError("There is nothing to save.", "Name a file, or pipe the text in.");
  const artifact = await write(state, "artifact save", (tx) => {
    const saved = putArtifact(tx, { ...input, task: (input.task ? find(tx, taskKind, input.task) : heldTask(tx))?.id });
    tx.subject = `Save ${saved.id}: ${saved.title}`;
    return saved;
  });
  return view(state, artifact);
}

export const listArtifacts = (state: State): ArtifactView[] =>
  list(state, artifactKind)
    .map((artifact) => view(state, artifact))
    .sort((a, b) => compareText(b.created ?? "", a.created ?? ""));
