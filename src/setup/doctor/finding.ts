export interface Finding {
  check: string;
  /** A `problem` makes `doctor` exit 1. */
  level: "ok" | "warning" | "problem";
  message: string;
}

export const FIX = "Run `agentstate doctor --fix`.";

/** A problem for each message or, with none, one finding that all is well. */
export const problemsOr = (check: string, problems: string[], allWell: string): Finding[] =>
  problems.length > 0
    ? problems.map((message) => ({ check, level: "problem", message }))
    : [{ check, level: "ok", message: allWell }];
