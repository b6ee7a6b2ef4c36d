// A task's work is all that changed since it started, and that can include other tasks' work. One proof verifies one task.
import { list } from "../../records/read.ts";
import type { State } from "../../records/state.ts";
import { criterionKey } from "../../records/task.ts";
import { verdictKind } from "../../records/verdict.ts";
import { readVerdict } from "../../records/verdict-report.ts";
import { checksum } from "../../system/ids.ts";
import { compareText } from "../../system/text.ts";
import { intersect, isTest, labelOf } from "../checks/compare.ts";
import type { Evaluation } from "../evaluation.ts";
import type { Facts } from "../facts.ts";
import type { Job } from "../jobs.ts";
import { runOn } from "./cross.ts";
import type { Proof } from "./proof.ts";

interface Claim {
  /** The keys of what proved a task, and of that task's criteria. */
  proof: string[];
  criteria: string[];
}

export const keyOfProof = ({ mended }: Proof): string => checksum(labelOf(mended));

/** What fails only when another task has begun, after this one was done, is that task's to mend. */
export async function keepProofFromBeforeNextTask(evaluation: Evaluation, job: Job, proof: Proof[]): Promise<Proof[]> {
  const { nextStart } = job;
  if (!nextStart) return proof;
  const kept: Proof[] = [];
  for (const crossing of new Set(proof.map((item) => item.crossing))) {
    const run = await runOn(evaluation, crossing, nextStart, "as the next task found it");
    const passing = run?.results.tests.filter(({ status }) => status === "passed") ?? [];
    const wasMended = ({ mended }: Proof): boolean =>
      isTest(mended) && crossing.work.results.listsEveryTest
        ? intersect([mended], passing).length > 0
        : run?.passed === true && nextStart !== job.base;
    kept.push(...proof.filter((item) => item.crossing === crossing && wasMended(item)));
  }
  return kept;
}

function readClaims(state: State, { task, begun }: Job): Claim[] {
  if (!begun) return [];
  return list(state, verdictKind)
    .filter((verdict) => verdict.task && verdict.task !== task?.id && verdict.base && verdict.created > begun)
    .map((verdict) => ({ proof: readVerdict(state, verdict).proof ?? [], criteria: verdict.criteria }));
}

/** Takes from each task's facts the proof that another has used. The task that began last has the first choice. */
export function shareOutProof({ state, rules }: Evaluation, gathered: [Job, Facts][]): void {
  const claims: Claim[] = [];
  const latestFirst = gathered.toSorted(([a], [b]) => compareText(b.begun ?? "", a.begun ?? ""));
  for (const [job, facts] of latestFirst.filter(([, { proof }]) => proof.length > 0)) {
    const rivals = [...claims, ...readClaims(state, job)];
    const isTaken = (item: Proof): boolean => {
      const { command } = item.crossing.work;
      // A check that only this task has speaks for this task, whatever other check runs the same test.
      const isShared = (rival: Claim): boolean =>
        rules.checks.some(({ run }) => run === command) ||
        rival.criteria.includes(criterionKey({ kind: "check", text: command }));
      return rivals.some((rival) => rival.proof.includes(keyOfProof(item)) && isShared(rival));
    };
    const own = facts.proof.filter((item) => !isTaken(item));
    facts.isProofOfOthers ||= own.length === 0;
    facts.proof = own;
    claims.push({ proof: own.map(keyOfProof), criteria: job.criteria.map(criterionKey) });
  }
}
