import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { gist } from "../system/gist.ts";
import { CannotRun, type Watching } from "./checkout/shell.ts";
import { type CheckRun, inOrder, Workbench } from "./checkout/workbench.ts";
import { earlyStop } from "./checks/early-stop.ts";
import { type Versions, versionsOf } from "./definitions/versions.ts";
import { readRules } from "./rules.ts";

interface Rehearsed {
  level: "ok" | "warning" | "problem";
  message: string;
}

/** Does all that `evaluate` would for the project's checks, by the settings as they are written, and records nothing. */
export async function rehearseChecks(state: State, watching: Watching = {}): Promise<Rehearsed[]> {
  const rules = readRules(state, { asStated: true });
  const { tree, head } = await snapshotOf(state);
  const bench = new Workbench(state, rules, head, watching);
  const findings: Rehearsed[] = [];
  try {
    for (const check of inOrder([...new Set(rules.checks.map(({ run }) => run))]))
      findings.push(await describe(await bench.run(tree, check), versionsOf(state.project, tree, tree, [])));
    if (rules.checks.length === 0) {
      await bench.prepare(tree, rules.checkFiles);
      findings.push({
        level: "warning",
        message:
          "The project has none yet. A run looks for its test command after each task, or you can set one: agentstate config checks 'COMMAND'",
      });
    }
  } catch (error) {
    if (!(error instanceof CannotRun)) throw error;
    findings.push({ level: "problem", message: error.message });
  } finally {
    await bench.close();
  }
  return [...findings, ...bench.warnings.map((message): Rehearsed => ({ level: "problem", message }))];
}

const MAX_NAMES = 5;

function listed(names: string[]): string {
  const rest = names.length > MAX_NAMES ? `, and ${names.length - MAX_NAMES} more` : "";
  return names.slice(0, MAX_NAMES).join("; ") + rest;
}

async function describe(run: CheckRun, versions: Versions): Promise<Rehearsed> {
  const { command } = run;
  if (run.passed) return { level: "ok", message: `\`${command}\` passes in a fresh checkout.` };
  const { tests, errors } = run.results;
  const failures = [...tests.filter(({ status }) => status === "failed"), ...errors].map(({ name }) => name);
  const cure = "If it passes in your own tree, it needs `check-files`, `install` or `set-up`.";
  const stop = failures.length > 0 && (await earlyStop(run, versions));
  if (stop)
    return {
      level: "problem",
      message: `\`${command}\` seems to stop at a failure (\`${stop}\`), so no work can be compared: ${listed(failures)}. ${cure}`,
    };
  return failures.length > 0
    ? {
        level: "warning",
        message: `\`${command}\` has failures that will not count against new work: ${listed(failures)}. ${cure}`,
      }
    : {
        level: "problem",
        message:
          `\`${command}\` ${run.ending} and names no failure, so no work can be compared. ${cure}\n${gist(run.output, 600)}`.trim(),
      };
}
