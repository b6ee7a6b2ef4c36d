import { join } from "node:path";
import { contentOf } from "../../records/staleness.ts";
import { digest } from "../../system/digest.ts";
import { readCache, writeCache } from "../../system/files.ts";
import { unlessCannotRun } from "../checkout/shell.ts";
import type { Check } from "../checkout/workbench.ts";
import type { Evaluation } from "../evaluation.ts";
import { beyond, inBoth, type RunSummary, summarise } from "./failures.ts";

const RUNS_KEPT = 300;
const WHY = "on the starting code";

/** Beside the history: an agent that could write here could call any failure an old one. */
const fileOf = ({ state }: Evaluation): string => join(state.history, "cache", "check-runs.json");

const keyOf = ({ state, rules: { setUp, checkFiles } }: Evaluation, tree: string, command: string): string =>
  digest(JSON.stringify([tree, command, setUp, checkFiles, contentOf(state.project.root, checkFiles)]));

const remembered = (evaluation: Evaluation): [string, RunSummary][] => readCache(fileOf(evaluation)) ?? [];

export function rememberRun(evaluation: Evaluation, tree: string, command: string, summary: RunSummary): void {
  const key = keyOf(evaluation, tree, command);
  const others = remembered(evaluation).filter(([other]) => other !== key);
  writeCache(fileOf(evaluation), [...others.slice(-RUNS_KEPT), [key, summary]]);
}

const rememberedRun = (evaluation: Evaluation, tree: string, command: string): RunSummary | undefined =>
  evaluation.afresh ? undefined : new Map(remembered(evaluation)).get(keyOf(evaluation, tree, command));

/**
 * How the command fares on the starting code. A failure that names nothing is not kept, as it may be the machine's. So
 * may those of a run whose failures are not all among `failing` now, and it is not trusted to excuse the rest.
 */
export async function baselineRun(
  evaluation: Evaluation,
  base: string,
  check: Check,
  failing: string[] = [],
): Promise<RunSummary> {
  const { command } = check;
  const known = rememberedRun(evaluation, base, command);
  const gone = beyond(known?.failures ?? [], failing).length;
  if (known && (gone === 0 || gone === known.failures?.length)) return known;
  const first = summarise(await evaluation.bench.run(base, check, { why: WHY }));
  const summary = first.failures?.length ? await confirmed(evaluation, base, check, first.failures) : first;
  if (summary.failures) rememberRun(evaluation, base, command, summary);
  return summary;
}

/** A test that failed by chance must not excuse work that breaks it for good. */
async function confirmed({ bench }: Evaluation, base: string, check: Check, earlier: string[]): Promise<RunSummary> {
  const again = summarise(await bench.run(base, check, { why: `once more ${WHY}`, attempt: "second" }));
  if (again.passed || !again.failures) return again;
  const failures = inBoth(again.failures, earlier);
  return { ...again, failures, flaked: failures.length < earlier.length };
}

/** Without `mayRun`, only a remembered run can tell. */
export async function passedBefore(
  evaluation: Evaluation,
  base: string,
  check: Check,
  mayRun: boolean,
): Promise<boolean> {
  const known = rememberedRun(evaluation, base, check.command);
  if (known || !mayRun) return known?.passed === true;
  const run = await evaluation.bench.run(base, check, { why: WHY }).catch(unlessCannotRun);
  if (run?.passed) rememberRun(evaluation, base, check.command, summarise(run));
  return run?.passed === true;
}
