// `run --dry-run`: finds what would otherwise go wrong after the person has walked away.
import { CannotRun, Workbench } from "../evaluate/checkout/workbench.ts";
import { readRules } from "../evaluate/rules.ts";
import { snapshotOf } from "../records/snapshot.ts";
import type { State } from "../records/state.ts";
import { isClosed, taskGraph } from "../records/task-graph.ts";
import { gist } from "../system/gist.ts";
import { plural } from "../system/text.ts";

export interface Rehearsal {
  notes: string[];
  problems: string[];
}

/** The login and the profile are settled by `prepareRun`. This runs the project's checks in a throwaway checkout. */
export async function rehearseRun(state: State, onProgress: (text: string) => void): Promise<Rehearsal> {
  const graph = taskGraph(state);
  const open = graph.tasks.filter((task) => !isClosed(task));
  const notes = [`${plural(open.length, "task")} open, ${open.filter(graph.isReady).length} ready.`];
  const rules = readRules(state);
  const { tree, head } = await snapshotOf(state);
  const bench = new Workbench(state, rules, head, { onProgress });
  try {
    for (const { run } of rules.checks) {
      const { passed, output } = await bench.run(tree, run);
      notes.push(
        passed ? `\`${run}\` passes.` : `\`${run}\` fails already; only new failures will count:\n${gist(output)}`,
      );
    }
    if (rules.checks.length === 0) notes.push("The project has no checks yet, so only each task's own will run.");
    return { notes, problems: [] };
  } catch (error) {
    if (error instanceof CannotRun) return { notes, problems: [error.message] };
    throw error;
  } finally {
    await bench.close();
  }
}
