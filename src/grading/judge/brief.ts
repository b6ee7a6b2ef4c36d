// What the evaluator is told and shown. Nothing of the builder's conversation, notes or instructions is in it.
// The criteria are the only lines that begin with a number and a full stop, so that a program can find them.
import { quoteBlock, quoteInline } from "../../records/quote.ts";
import { gist } from "../../system/gist.ts";
import type { Evaluation, Grade } from "../evaluation.ts";
import type { Job } from "../jobs.ts";
import type { Observations } from "../observations.ts";
import { ANSWER_FORM } from "./answer.ts";
import { describeFile, joinPatches, quotePatches } from "./diff-text.ts";
import {
  checkExhibits,
  DIFF_FILE,
  EARLIER_DIFF_FILE,
  type Exhibit,
  OBSERVED_FOLDER,
  SUMMARY_FILE,
} from "./exhibits.ts";
import { type FilePatch, patchBetween, type Role } from "./patch.ts";
import { describeCrossedCheck, describeUntested, type Limits, limitList } from "./runs-text.ts";

export interface Material {
  job: Job;
  asked: Grade[];
  checks: Grade[];
  observations: Observations;
  /** What the builder saved for the task. */
  artifacts: Exhibit[];
}

export interface Brief {
  prompt: string;
  exhibits: Exhibit[];
}

/** Each part of the diff has room of its own, in characters, so that a long part takes nothing from another. */
const DIFF_PARTS: { heading: string; role: Role; room: number }[] = [
  { heading: "The diff of the source", role: "source", room: 50_000 },
  { heading: "The diff of the tests that were there before", role: "edited test", room: 25_000 },
  { heading: "The new test files", role: "new test", room: 12_000 },
  { heading: "The diff of the documents", role: "document", room: 8000 },
  { heading: "The diff of lock files and generated files", role: "generated", room: 3000 },
];
const EARLIER_DIFF_ROOM = 15_000;
const FILES_LISTED = 200;
const IN_PROMPT: Limits = { items: 30, hunkLength: 800 };
const IN_FULL: Limits = { items: Number.POSITIVE_INFINITY, hunkLength: Number.POSITIVE_INFINITY };

const NO_CHANGE = "No file changed.";
const NO_START = "There is no diff to show. Judge the code as it stands.";
const ABOUT_EXCUSED =
  "An excused failure does not count against other work. But if the work was meant to mend one of them, it is not done: fail the criterion that asks for it.";
const ABOUT_RUNNING = `You have a shell. You may run the app, or drive a browser, inside this checkout. To cite what you saw, save the output or the screenshot in ${OBSERVED_FOLDER}/ first. Your other changes are thrown away.`;

function section(heading: string, lines: string[]): string {
  return lines.length > 0 ? [`## ${heading}`, ...lines].join("\n").trimEnd() : "";
}

const joinSections = (sections: string[]): string => sections.filter(Boolean).join("\n\n");

async function readPatches(
  { state, bench }: Evaluation,
  from: string,
  to: string,
  { testPaths }: Observations,
): Promise<FilePatch[]> {
  const files = await patchBetween(state.project, from, to, testPaths);
  return files.map((file) => ({ ...file, text: bench.scrub(file.text) }));
}

async function readEarlierPatches(evaluation: Evaluation, observations: Observations): Promise<FilePatch[]> {
  if (!observations.beforeStart) return [];
  const { from, to, paths } = observations.beforeStart;
  const files = await readPatches(evaluation, from, to, observations);
  return files.filter(({ change: { path, before } }) => paths.includes(path) || paths.includes(before?.path ?? path));
}

function describeCheck({ text, reason, notes = [], run }: Grade): string {
  const details = [reason, ...notes, gist(run?.output ?? "", 600)];
  return `- ${quoteInline(text, 500)}:\n${quoteBlock(details.filter(Boolean).join("\n"))}`;
}

function describeRuns({ crossed, untested }: Observations, limits: Limits): string[] {
  return [
    section(
      "The code crossed with the tests",
      crossed.flatMap((check) => describeCrossedCheck(check, limits)),
    ),
    crossed.some(({ excused }) => excused.length > 0) ? ABOUT_EXCUSED : "",
    section("Parts of the work that no check notices", describeUntested(untested, limits)),
  ];
}

function describeDiff(files: FilePatch[]): string[] {
  return DIFF_PARTS.map(({ heading, role, room }) => {
    const part = files.filter((file) => file.role === role);
    return section(heading, quotePatches(part, room, DIFF_FILE));
  });
}

const textExhibit = (path: string, label: string, text: string): Exhibit => ({
  path,
  label,
  content: Buffer.from(text),
  isDiff: path.endsWith(".diff"),
});

export async function buildBrief(evaluation: Evaluation, material: Material): Promise<Brief> {
  const { job, asked, checks, observations, artifacts } = material;
  const files = job.base ? await readPatches(evaluation, job.base, evaluation.code, observations) : [];
  const earlier = await readEarlierPatches(evaluation, observations);
  const fileLines = files.length > 0 ? files.map(describeFile) : [job.base ? NO_CHANGE : NO_START];

  const summary = joinSections([section("Changed files", fileLines), ...describeRuns(observations, IN_FULL)]);
  const exhibits = [
    textExhibit(DIFF_FILE, "the diff", joinPatches(files)),
    textExhibit(SUMMARY_FILE, "the summary of changed files and test runs", summary),
    ...(earlier.length > 0 ? [textExhibit(EARLIER_DIFF_FILE, "the diff before the task", joinPatches(earlier))] : []),
    ...checkExhibits(checks),
    ...artifacts,
  ];
  const criteriaLines = asked.map(({ text }, index) => `${index + 1}. ${quoteInline(text, 20_000)}`);
  const exhibitLines = exhibits.map(({ path, label }) => `- ${quoteInline(path)}: ${quoteInline(label)}`);
  const earlierText = earlier.filter(({ text }) => text);

  const prompt = joinSections([
    section("The work", [quoteBlock(job.context, 20_000)]),
    section("Criteria to judge", criteriaLines),
    section("Changed files", limitList(fileLines, FILES_LISTED)),
    section("Checks that agentstate ran", checks.map(describeCheck)),
    ...describeRuns(observations, IN_PROMPT),
    ...describeDiff(files),
    section(
      "What changed before the task was started",
      quotePatches(earlierText, EARLIER_DIFF_ROOM, EARLIER_DIFF_FILE),
    ),
    section("Evidence files", limitList(exhibitLines, FILES_LISTED)),
    section("Running it", evaluation.rules.evaluator.canRun ? [ABOUT_RUNNING] : []),
    section("Your answer", [ANSWER_FORM]),
  ]);
  return { prompt, exhibits };
}
