import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { gist } from "../system/gist.ts";
import { listed, plural } from "../system/text.ts";
import { CannotRun, type Watching } from "./checkout/shell.ts";
import { type CheckRun, inOrder, Workbench } from "./checkout/workbench.ts";
import { earlyStop } from "./checks/early-stop.ts";
import { type Versions, versionsOf } from "./definitions/versions.ts";
import type { TestResults } from "./results/results.ts";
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

const CURE = "If it passes in your own tree, it needs `check-files`, `install` or `set-up`.";

function describeCounts({ counts, tools }: TestResults): string {
  if (counts) {
    const skipped = counts.skipped > 0 ? `, and ${counts.skipped} skipped` : "";
    return `${plural(counts.passed + counts.failed, "test")} ran${skipped}.`;
  }
  return tools.length > 0 ? "It counted no tests." : "No test runner was recognised, so only its exit code counts.";
}

async function describe(run: CheckRun, versions: Versions): Promise<Rehearsed> {
  const { results } = run;
  const command = `\`${run.command}\``;
  const counts = describeCounts(results);
  const problem = (message: string): Rehearsed => ({ level: "problem", message: message.trim() });
  if (results.ranNothing) return problem(`${command} ran nothing, so it can never pass: ${results.ranNothing}`);
  if (run.passed && results.endedEarly)
    return { level: "warning", message: `${command} exits 0 before its end: ${results.endedEarly} ${counts}` };
  if (run.passed) return { level: "ok", message: `${command} passes in a fresh checkout. ${counts}` };

  const failed = results.tests.filter(({ status }) => status === "failed");
  const failures = [...new Set([...failed, ...results.errors].map(({ name }) => name))];
  if (failures.length === 0) {
    const summary = `${command} ${run.ending} and names no failure, so no work can be compared.`;
    return problem(`${summary} ${CURE}\n${gist(run.output, 600)}`);
  }
  const details = `${listed(failures)}. ${counts} ${CURE}`;
  const stop = await earlyStop(run, versions);
  if (stop)
    return problem(`${command} seems to stop at a failure (\`${stop}\`), so no work can be compared: ${details}`);
  if (results.whyIncomplete)
    return problem(`${command} fails, and no work can be compared. ${results.whyIncomplete} It names: ${details}`);
  return { level: "warning", message: `${command} has failures that will not count against new work: ${details}` };
}
