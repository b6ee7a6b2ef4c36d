// The files that the evaluator finds in `.evidence/`, and may cite.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { artifactKind, contentPath } from "../../records/artifact.ts";
import { absolutePath, list } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { filesUnder } from "../../store/folder.ts";
import { OUTPUT_FILE } from "../checkout/evidence.ts";
import type { Grade } from "../evaluation.ts";
import type { Job } from "../jobs.ts";

/** A file that agentstate put in `.evidence/`. It is kept here too, where the evaluator cannot edit it. */
export interface Exhibit {
  path: string;
  /** How a verdict names it. */
  label: string;
  content: Buffer;
  isOutput?: boolean;
  isDiff?: boolean;
}

export const EVIDENCE_FOLDER = ".evidence";
export const OBSERVED_FOLDER = ".evidence/observed";
export const DIFF_FILE = ".evidence/changes.diff";
export const EARLIER_DIFF_FILE = ".evidence/before-start.diff";
export const SUMMARY_FILE = ".evidence/summary.md";

export const filesAsExhibits = (folder: string, at: string, label: (name: string) => string): Exhibit[] =>
  (existsSync(folder) ? filesUnder(folder) : []).map((name) => ({
    path: `${at}/${name}`,
    label: label(name),
    content: readFileSync(join(folder, name)),
    isOutput: name === OUTPUT_FILE,
  }));

/** The artifacts saved for the task, and those that its text names. */
export function builderExhibits(state: State, { task, context }: Job, asked: Grade[]): Exhibit[] {
  const text = [context, ...asked.map((grade) => grade.text)].join("\n");
  return list(state, artifactKind)
    .filter((artifact) => (task && artifact.task === task.id) || text.includes(artifact.id))
    .flatMap((artifact) => {
      const file = absolutePath(state, { path: contentPath(artifact) });
      if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return [];
      const name = contentPath(artifact).split("/").slice(1).join("/");
      const label = `the builder's artifact ${artifact.id}`;
      return { path: `${EVIDENCE_FOLDER}/builder/${name}`, label, content: readFileSync(file) };
    });
}

export const checkExhibits = (checks: Grade[]): Exhibit[] =>
  [...new Set(checks.flatMap(({ run }) => run ?? []))].flatMap(({ folder, command }) =>
    filesAsExhibits(folder, `${EVIDENCE_FOLDER}/${basename(folder)}`, (name) =>
      name === OUTPUT_FILE ? `output of \`${command}\`` : `${name}, left by \`${command}\``,
    ),
  );
