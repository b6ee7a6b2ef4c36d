// Runs a check on a tree, or takes the run that an earlier evaluation made of the same thing.
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { contentOf } from "../../records/staleness.ts";
import { digest } from "../../system/digest.ts";
import { ifPresent, readCache, writeCache } from "../../system/files.ts";
import { OUTPUT_FILE, writeEvidence } from "../checkout/evidence.ts";
import type { Check, CheckRun } from "../checkout/workbench.ts";
import type { Evaluation } from "../evaluation.ts";

const RUNS_KEPT = 200;
const OUTPUT_KEPT = 200_000;

/** The runs are stored with the state's history, because an agent that could write here could call any failure old. */
const folderOf = ({ state }: Evaluation): string => join(state.history, "cache", "check-runs");

/** All that is known to decide how a check ends. */
function keyOf({ state, rules }: Evaluation, tree: string, check: Check): string {
  const { root } = state.project;
  const setting = [rules.install(root), rules.setUp, rules.checkFiles, contentOf(root, rules.checkFiles)];
  const declared = rules.checks.filter(({ run }) => run === check.command);
  return digest(JSON.stringify([tree, check.command, check.after, declared, setting, process.version]));
}

export function saveRun(evaluation: Evaluation, tree: string, check: Check, run: CheckRun): void {
  // Screenshots and logs that the run left are evidence, which a saved run could not give again.
  if (readdirSync(run.folder).some((name) => name !== OUTPUT_FILE)) return;
  const folder = folderOf(evaluation);
  writeCache(join(folder, keyOf(evaluation, tree, check)), { ...run, output: run.output.slice(-OUTPUT_KEPT) });
  const files = (ifPresent(() => readdirSync(folder)) ?? []).map((name) => join(folder, name));
  if (files.length <= RUNS_KEPT) return;
  const ageOf = (file: string): number => Date.now() - (ifPresent(() => statSync(file).mtimeMs) ?? 0);
  for (const file of files.sort((a, b) => ageOf(a) - ageOf(b)).slice(RUNS_KEPT / 2)) rmSync(file, { force: true });
}

export function readSavedRun(evaluation: Evaluation, tree: string, check: Check): CheckRun | undefined {
  if (evaluation.afresh) return undefined;
  const key = keyOf(evaluation, tree, check);
  const run = readCache<CheckRun>(join(folderOf(evaluation), key));
  if (!run) return undefined;
  const folder = join(evaluation.bench.evidence, `check-${key.slice(0, 8)}`);
  writeEvidence(join(folder, OUTPUT_FILE), run.output);
  return { ...run, folder };
}

interface Occasion {
  /** Why it runs, for the progress line. */
  why?: string;
  /** Above 1, it is the retry of a failure. */
  attempt?: number;
  /** A time limit in place of `check-minutes`. */
  timeoutMs?: number;
}

/** A run that passed is not made again. One that failed is, since the machine may have been at fault. */
export async function runCheck(
  evaluation: Evaluation,
  tree: string,
  check: Check,
  { why, attempt = 1, timeoutMs }: Occasion = {},
): Promise<CheckRun> {
  const saved = readSavedRun(evaluation, tree, check);
  if (saved?.passed) return saved;
  const occasion = attempt === 1 ? { why } : { why: `once more ${why ?? ""}`.trim(), attempt: String(attempt) };
  const run = await evaluation.bench.run(tree, check, { ...occasion, timeoutMs });
  if (run.passed) saveRun(evaluation, tree, check, run);
  return run;
}
