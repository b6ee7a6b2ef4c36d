// Sets up a worktree as a run would, to find what would end the run before any work is done.
import type { Watching } from "../grading/checkout/shell.ts";
import { projectHead } from "../project/repository.ts";
import type { State } from "../records/state.ts";
import { UserError } from "../system/errors.ts";
import { seatState } from "./context.ts";
import { findMissingForCheck, refuseMissingTools } from "./obstacles.ts";
import type { RunSetup } from "./prepare.ts";
import { smokeTest } from "./smoke.ts";
import { supplyFiles, supplySubmodules } from "./workspace/supplies.ts";
import { deleteWorktree, openWorktree } from "./workspace/worktree.ts";

export interface Finding {
  level: "warning" | "problem";
  message: string;
}

async function trySetUp(home: State, state: State, setup: RunSetup, watching: Watching): Promise<Finding[]> {
  const { signal } = watching;
  await supplySubmodules(home.project, state.project);
  await supplyFiles(home, state);
  const failure = await smokeTest(home.project, state, setup.initScript, { ...watching, isFirst: true });
  if (failure) return [{ level: "warning", message: `init.sh fails in a fresh worktree:\n${failure}` }];
  await refuseMissingTools(home.project, state, signal);
  const findings: Finding[] = [];
  for (const check of setup.profile.taskChecks) {
    const program = await findMissingForCheck(home.project, state.project, check);
    if (program)
      findings.push({
        level: "warning",
        message: `A task's check needs \`${program}\`, which is not installed: ${check}`,
      });
  }
  return findings;
}

export async function rehearseWorktree(home: State, setup: RunSetup, watching: Watching): Promise<Finding[]> {
  const head = await projectHead(home.project);
  if (!head) return [];
  const seat = `dry-run-${process.pid}`;
  const worktree = await openWorktree(home, seat, head);
  try {
    return await trySetUp(home, await seatState(home, seat, worktree), setup, watching);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return [{ level: "problem", message: `${error.message} ${error.hint}` }];
  } finally {
    await deleteWorktree(home.project, worktree);
  }
}
