import type { State } from "../records/state.ts";
import type { GradedCriterion } from "../records/verdict.ts";
import type { Watching } from "./checkout/shell.ts";
import type { CheckRun, Workbench } from "./checkout/workbench.ts";
import type { Rules } from "./rules.ts";

/** What the steps of one evaluation share. */
export interface Evaluation extends Watching {
  state: State;
  rules: Rules;
  bench: Workbench;
  /** The tree under evaluation, and the commit that it sits on. */
  code: string;
  head?: string;
  /** Trusts no cached run of the starting code. */
  afresh?: boolean;
}

/** A criterion's grade, with what the verdict says about it elsewhere. */
export interface Grade extends GradedCriterion {
  finding?: string;
  notes?: string[];
  run?: CheckRun;
}
