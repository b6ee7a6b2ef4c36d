// What the evaluator is told and shown. Nothing of the builder's conversation, notes or instructions is in it.
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { artifactKind, contentPath } from "../../records/artifact.ts";
import { quoteBlock, quoteInline } from "../../records/quote.ts";
import { absolutePath, list } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { filesUnder } from "../../store/folder.ts";
import { gist } from "../../system/gist.ts";
import { OUTPUT_FILE } from "../checkout/evidence.ts";
import type { Grade } from "../evaluation.ts";
import type { Job } from "../jobs.ts";
import { ANSWER_FORM } from "./answer.ts";
import type { Exhibit } from "./quotes.ts";

export const EVIDENCE_FOLDER = ".evidence";
export const OBSERVED_FOLDER: string = `${EVIDENCE_FOLDER}/observed`;
const PATCH_FILE = `${EVIDENCE_FOLDER}/changes.diff`;
const PATCH_SHOWN = 30_000;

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

export const patchExhibit = (patch: string): Exhibit => ({
  path: PATCH_FILE,
  label: "the diff",
  content: Buffer.from(patch),
});

interface Material {
  job: Job;
  asked: Grade[];
  checks: Grade[];
  exhibits: Exhibit[];
  patch: string;
  canRun: boolean;
}

export function promptFor({ job, asked, checks, exhibits, patch, canRun }: Material): string {
  const section = (heading: string, ...lines: (string | false)[]): string =>
    lines.some(Boolean) ? [`## ${heading}`, ...lines.filter(Boolean)].join("\n") : "";
  const checkLines = checks.map(({ text, reason, notes = [], run }) =>
    [`- ${quoteInline(text, 500)}: ${reason}`, quoteBlock([...notes, gist(run?.output ?? "", 600)].join("\n"))].join(
      "\n",
    ),
  );
  return [
    section("The work", quoteBlock(job.context, 20_000)),
    section("Criteria to judge", ...asked.map(({ text }, index) => `${index + 1}. ${quoteInline(text, 20_000)}`)),
    section("Checks that agentstate ran", ...checkLines),
    section("Evidence files", ...exhibits.slice(0, 200).map(({ path }) => `- ${quoteInline(path).slice(1, -1)}`)),
    section(
      "What changed since the work began",
      patch ? quoteBlock(patch, PATCH_SHOWN) : "No file changed.",
      patch.length > PATCH_SHOWN && `The whole of it is in ${PATCH_FILE}.`,
    ),
    section(
      "Running it",
      canRun &&
        `You have a shell. You may run the app, or drive a browser, inside this checkout. To cite what you saw, save the output or the screenshot in ${OBSERVED_FOLDER}/ first. Your other changes are thrown away.`,
    ),
    section("Your answer", ANSWER_FORM),
  ]
    .filter(Boolean)
    .join("\n\n");
}
