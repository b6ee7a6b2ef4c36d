import { summarise } from "../checks/failures.ts";
import type { TestResults } from "./results.ts";

export interface ReportingOptions {
  command: string;
  /** The folder in which the command runs. */
  checkout: string;
  /** An empty folder outside the checkout, for this run alone. */
  scratch: string;
  env: NodeJS.ProcessEnv;
}

export interface Reporting {
  /** The variables to run the command with, which make test runners write their reports. */
  env: NodeJS.ProcessEnv;
  read(outcome: { passed: boolean; timedOut: boolean; output: string }): TestResults;
}

/** Prepares one run of a check so that its results can be read afterwards. */
export function startReporting({ env }: ReportingOptions): Reporting {
  return {
    env,
    read(outcome) {
      const { failures } = summarise(outcome);
      return {
        tools: [],
        tests: (failures ?? []).map((name) => ({ name, status: "failed" })),
        errors: [],
        listsEveryTest: false,
        whyIncomplete: failures ? undefined : "The output does not name the failures.",
      };
    },
  };
}
