// `evaluate --thorough` undoes each hunk of the work in turn, and lists those that no check notices.
import { gitIn, tryGitIn, withIndexOf } from "../project/trees.ts";
import { verdictsOf } from "../records/verdict.ts";
import { plural } from "../system/text.ts";
import { unlessCannotRun } from "./checkout/shell.ts";
import type { CheckRun } from "./checkout/workbench.ts";
import type { CheckGrade } from "./checks/grade-checks.ts";
import { failuresBeyond, isStatic } from "./crossing/cross.ts";
import { isTestFile } from "./crossing/test-files.ts";
import { findTestChanges, withEntries } from "./crossing/trees.ts";
import type { Evaluation } from "./evaluation.ts";
import type { Facts } from "./facts.ts";
import type { Job } from "./jobs.ts";
import type { Observations, UntestedHunk } from "./observations.ts";
import { firstStart } from "./starting-code.ts";

type Untested = NonNullable<Observations["untested"]>;

interface Hunk extends UntestedHunk {
  /** A patch that makes this change alone, as Latin-1, so that any bytes survive. */
  patch: string;
}

/** No check is expected to notice a change to these. */
const NOT_CODE = /\.(?:md|rst|adoc|lock)$|(?:^|\/)(?:LICEN[CS]E|CHANGE(?:S|LOG)|AUTHORS)[^/]*$|-lock\.\w+$|^\.github\//;
/** Undoing a hunk can leave a loop with no end, so a run gets a few times as long as it took on the work. */
const SLOWDOWN_ALLOWED = 4;
const LEAST_SECONDS = 15;

export function splitIntoHunks(path: string, patch: string): Hunk[] {
  const [header = "", ...hunks] = patch.split(/(?<=\n)(?=@@ )/);
  return hunks.map((hunk) => {
    const firstLine = Number(hunk.match(/^@@ \S+ \+(\d+)/)?.[1]);
    const contextLines = hunk.split("\n").findIndex((line, index) => index > 0 && !line.startsWith(" ")) - 1;
    const text = Buffer.from(hunk, "latin1").toString().trimEnd();
    return { path, line: Math.max(1, firstLine + contextLines), text, patch: header + hunk };
  });
}

async function findHunks({ state, code }: Evaluation, start: string, paths: string[]): Promise<Hunk[]> {
  // With the work's tests on both sides, tests inside source files are not in the diff.
  const tests = await findTestChanges(state.project, start, code, new Set());
  const from = await withEntries(state.project, start, tests.newTests);
  const hunks: Hunk[] = [];
  for (const path of paths.filter((path) => !isTestFile(path) && !NOT_CODE.test(path))) {
    const args = ["--literal-pathspecs", "diff-tree", "-p", "--no-renames", from, code, "--", path];
    hunks.push(...splitIntoHunks(path, (await tryGitIn(state.project, args)).stdout.toString("latin1")));
  }
  return hunks;
}

function undoHunk({ state: { project }, code }: Evaluation, { patch }: Hunk): Promise<string | undefined> {
  return withIndexOf(project, code, async (env) => {
    const args = ["apply", "--cached", "--reverse", "--whitespace=nowarn"];
    const applied = await tryGitIn(project, args, { env, input: Buffer.from(patch, "latin1") });
    return applied.code === 0 ? gitIn(project, ["write-tree"], { env }) : undefined;
  });
}

function notices(run: CheckRun, work: CheckRun): boolean {
  if (run.passed) return false;
  return work.passed || Boolean(run.results.whyIncomplete) || failuresBeyond(run, work, []).length > 0;
}

/** Undefined where the time ran out, or the checks could not be run, before that was known. */
async function isNoticed(
  evaluation: Evaluation,
  hunk: Hunk,
  grades: CheckGrade[],
  deadline: number,
): Promise<boolean | undefined> {
  const tree = Date.now() < deadline ? await undoHunk(evaluation, hunk) : undefined;
  if (!tree) return undefined;
  for (const { check, run: work } of grades) {
    const timeLeft = deadline - Date.now();
    if (!work || timeLeft <= 0) return undefined;
    const timeAllowed = Math.max(LEAST_SECONDS, work.seconds * SLOWDOWN_ALLOWED) * 1000;
    const occasion = { why: `without ${hunk.path}:${hunk.line}`, timeoutMs: Math.min(timeAllowed, timeLeft) };
    const run = await evaluation.bench.run(tree, check, occasion).catch(unlessCannotRun);
    if (!run || (run.timedOut && timeLeft < timeAllowed)) return undefined;
    if (notices(run, work)) return true;
  }
  return false;
}

/** Adds what it finds to the facts, for the evaluator and for the verdict's notes. */
export async function addUntestedHunks(
  evaluation: Evaluation,
  job: Job,
  facts: Facts,
  deadline: number,
): Promise<void> {
  const start = facts.start ?? (await findVerifiedStart(evaluation, job));
  if (!start) return;
  const untested = await findUntestedHunks(evaluation, { start, paths: facts.touched, checks: facts.checks }, deadline);
  facts.observations.untested = untested;
  facts.notes.push(...describeUntested(untested));
}

/** Where a task that is being checked again began. */
async function findVerifiedStart({ state }: Evaluation, { task }: Job): Promise<string | undefined> {
  const code = verdictsOf(state, task?.id).findLast(({ base }) => base)?.base;
  return (await firstStart(state, [{ code }]))?.base;
}

async function findUntestedHunks(
  evaluation: Evaluation,
  { start, paths, checks }: { start: string; paths: string[]; checks: CheckGrade[] },
  deadline: number,
): Promise<Untested> {
  const usable = checks.filter(({ result, check }) => result === "pass" && !check.isOnce);
  // The tests are likelier to notice than the linters, so they go first.
  const grades = [...usable.filter((grade) => !isStatic(grade)), ...usable.filter(isStatic)];
  const untested: Untested = { hunks: [], untried: 0 };
  for (const hunk of await findHunks(evaluation, start, paths)) {
    const noticed = await isNoticed(evaluation, hunk, grades, deadline);
    if (noticed === undefined) untested.untried++;
    if (noticed === false) untested.hunks.push({ path: hunk.path, line: hunk.line, text: hunk.text });
  }
  return untested;
}

function describeUntested({ hunks, untried }: Untested): string[] {
  const notes = hunks.map(({ path, line, text }) => {
    const changed = text.split("\n").filter((row) => /^[+-].*\w/.test(row));
    const sample = changed.find((row) => row.startsWith("+")) ?? changed[0] ?? "";
    return `Untested: no check notices when the change at ${path}:${line} is undone. ${sample.replace(/\s+/g, " ").slice(0, 100)}`.trim();
  });
  if (untried > 0)
    notes.push(`${plural(untried, "hunk was", "hunks were")} not tried. \`--thorough-minutes\` gives more time.`);
  return notes.length > 0 ? notes : ["No hunk of the work's code can be undone without a check noticing."];
}
