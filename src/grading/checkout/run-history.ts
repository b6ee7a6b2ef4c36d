import { digest } from "../../system/digest.ts";
import { readCache, writeCache } from "../../system/files.ts";
import type { TestResults } from "../results/results.ts";
import type { Products } from "./products.ts";
import type { Outcome } from "./shell.ts";

export interface CheckRun extends Outcome {
  command: string;
  results: TestResults;
  /** How long the command took, without installing or set-up. */
  seconds: number;
  /** Holds its output, and whatever it left in $AGENTSTATE_EVIDENCE. */
  folder: string;
}

export interface PastRun {
  tree: string;
  attempt?: string;
  /** The commands before it in its list. */
  after: string[];
  /** Those of them whose builds were in the checkout. */
  builders: string[];
  run: CheckRun;
  /** Known once the checkout has been looked at, which waits until something else needs the checkout. */
  products?: Products;
}

export function listBuilders(earlier: PastRun[]): string[] {
  return earlier.filter(({ products }) => products?.isBuild).map(({ run }) => run.command);
}

/** A run that had other builds may have leant on them. One that failed with fewer may have lacked one. */
function standsFor(past: PastRun, builders: string[]): boolean {
  const hadNoOthers = past.builders.every((command) => builders.includes(command));
  return hadNoOthers && (past.run.passed || past.builders.length === builders.length);
}

const IDLE_RUNS_KEPT = 300;

const digestRun = (tree: string, command: string): string => digest(`${tree} ${command}`);

/** The runs of one evaluation, by which no command has to run twice on a tree. */
export class RunHistory {
  private readonly runs: PastRun[] = [];

  /** `idleFile` lists the runs of earlier evaluations that passed and built nothing, as those are not made again. */
  constructor(private readonly idleFile: string) {}

  get size(): number {
    return this.runs.length;
  }

  add(past: PastRun): void {
    this.runs.push(past);
  }

  noteProducts(past: PastRun, products: Products): void {
    past.products = products;
    if (products.isBuild || !past.run.passed) return;
    const idle = new Set([...this.readIdleRuns(), digestRun(past.tree, past.run.command)]);
    writeCache(this.idleFile, [...idle].slice(-IDLE_RUNS_KEPT));
  }

  /** A run of the same check in the same list. */
  findSame(tree: string, command: string, attempt: string | undefined, after: string[]): PastRun | undefined {
    const list = JSON.stringify(after);
    return this.runsOf(tree, command).find((past) => past.attempt === attempt && JSON.stringify(past.after) === list);
  }

  /** A run in another list, which tells how the command fares after these builders. */
  findEquivalent(tree: string, command: string, attempt: string | undefined, builders: string[]): PastRun | undefined {
    return this.runsOf(tree, command).find((past) => past.attempt === attempt && standsFor(past, builders));
  }

  /** The run whose products the checks after it get. One that passed comes before a later one that failed. */
  findBuilder(tree: string, command: string, builders: string[]): PastRun | undefined {
    const fitting = this.runsOf(tree, command).filter((past) => past.products && standsFor(past, builders));
    return fitting.findLast(({ run }) => run.passed) ?? fitting.at(-1);
  }

  /** Whether the command has passed on this tree or another of this evaluation, and has built nothing on any. */
  buildsNothing(tree: string, command: string): boolean {
    if (this.runs.some(({ run, products }) => run.command === command && products?.isBuild)) return false;
    const idle = this.readIdleRuns();
    return [tree, ...this.runs.map((past) => past.tree)].some((other) => idle.includes(digestRun(other, command)));
  }

  /** What was built on faulty dependencies has to be built again. */
  forgetBuilds(tree: string): void {
    for (const past of this.runs) {
      if (past.tree === tree && past.products?.isBuild) past.products = undefined;
    }
  }

  private readIdleRuns(): string[] {
    return readCache(this.idleFile) ?? [];
  }

  private runsOf(tree: string, command: string): PastRun[] {
    return this.runs.filter((past) => past.tree === tree && past.run.command === command);
  }
}
