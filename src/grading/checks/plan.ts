// Decides which checks an evaluation runs, and how it treats each.
import { type Check, inOrder } from "../checkout/workbench.ts";
import type { Rules } from "../rules.ts";
import { picomatch } from "./picomatch.lib.ts";

export interface PlannedCheck extends Check {
  /** `check` is one of the task's own, and `project` one of the project's. */
  kind: "check" | "project";
  /** It belongs to a task that must not be done twice, so it runs on the work alone. */
  isOnce: boolean;
}

function concerns(globs: string[], touched: string[]): boolean {
  if (globs.length === 0) return true;
  const plain = globs.map((glob) => glob.replace(/^\.?\/|\/$/g, ""));
  const matches = picomatch([...plain, ...plain.map((glob) => `${glob}/**`)], { dot: true });
  return touched.some((path) => matches(path));
}

export function planTaskChecks(commands: string[], { isOnce = false } = {}): PlannedCheck[] {
  return inOrder(commands).map((check) => ({ ...check, kind: "check", isOnce }));
}

/** The project's checks that concern the touched paths, less those that the task has too. */
export function planProjectChecks(rules: Rules, touched: string[], ofTask: Check[]): PlannedCheck[] {
  const commands = rules.checks.filter(({ paths }) => concerns(paths, touched)).map(({ run }) => run);
  return inOrder([...new Set(commands)])
    .filter(({ command }) => !ofTask.some((check) => check.command === command))
    .map((check) => ({ ...check, kind: "project", isOnce: false }));
}
