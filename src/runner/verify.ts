// From a worker's "done" to a verdict, and what follows from it.

import type { Snapshot } from "../project/snapshot.ts";
import { tryGitIn } from "../project/trees.ts";
import { find } from "../records/read.ts";
import type { State } from "../records/state.ts";
import { type Task, taskKind } from "../records/task.ts";
import { taskGraph } from "../records/task-graph.ts";
import { isCheck, isPassed, type VerdictDetail } from "../records/verdict.ts";
import { adoptCommands, commandsToAdopt } from "../setup/project-commands.ts";
import { finishTask } from "../tasks/lifecycle.ts";
import { historyOf, type Run, remember, save, setPhase, stateOf, type Work, type Worker } from "./context.ts";
import { retry, type Step } from "./decide.ts";
import { grade } from "./grade.ts";
import { commitMessage, land } from "./land.ts";
import { findMissingForCheck } from "./obstacles.ts";
import { smoke } from "./work.ts";
import { findConflictMarkers, snapshotDraft } from "./workspace/fold.ts";
import { findUnfinishedOperation } from "./workspace/git-state.ts";
import { clearShelf } from "./workspace/shelf.ts";
import { findUnsharedSubmoduleCommits } from "./workspace/submodules.ts";
import { isWithin, readLentPaths } from "./workspace/supplies.ts";

type Result = Step | "landed" | "interrupted";

/** Work whose checks all pass is kept on the branch where only its prose or its proof is lacking. Nothing builds on it. */
function afterUngraded({ criteria, findings }: VerdictDetail): Step | undefined {
  const open = criteria.filter(({ result }) => result !== "pass");
  if (open.some(({ result }) => result === "fail")) return retry(findings.join("\n"));
  if (open.some((criterion) => isCheck(criterion) && criterion.result === "ungraded"))
    return retry(
      `Its checks do not yet show that the work is done:\n${(findings.length > 0 ? findings : open.map(({ reason }) => reason)).join("\n")}`,
    );
  return open.every(({ kind }) => kind === "prose" || kind === "proof") ? undefined : { next: "set-aside" };
}

export function countPass(run: Run, id: string): void {
  const passes = historyOf(run.saved, id).passes + 1;
  remember(run.saved, id, {
    passes,
    attempts: 0,
    denied: 0,
    crashed: 0,
    notes: [],
    broken: undefined,
    hasWrongStart: undefined,
  });
  if (passes === 1) run.saved.verified++;
  // Two tasks that keep breaking each other are no progress.
  if (passes <= 2) run.saved.fruitless = 0;
}

/** In a new project, init.sh makes these before there is a .gitignore. */
const GENERATED = /^(?:\.venv|node_modules|(?:.*\/)?__pycache__)(?=\/)/;

/** What no snapshot holds would be neither graded nor committed, and what tools generate should not be. */
async function findUncommittable(
  state: State,
  { base }: Work,
  { once }: Task,
  { changed, skipped }: Snapshot,
): Promise<Step | undefined> {
  const lent = readLentPaths(state.project);
  const files = skipped.filter(({ path }) => !isWithin(lent, path)).map(({ path, reason }) => `${path} (${reason})`);
  // A `once` task gets no second session in which to tidy up.
  for (const folder of new Set(once ? [] : changed.flatMap((path) => path.match(GENERATED) ?? [])))
    if ((await tryGitIn(state.project, ["cat-file", "-e", `${base}:${folder}`])).code !== 0)
      files.unshift(`${folder}/ (generated)`);
  if (files.length === 0) return undefined;
  return retry(
    `These files cannot be committed. Have git ignore them or, if you wrote them, take any secret out. What git ignored before the task must stay ignored:\n${files.join("\n")}`,
  );
}

async function findMarkersLeft({ project }: State, { base }: Work, { tree }: Snapshot): Promise<Step | undefined> {
  const paths = await findConflictMarkers(project, base, tree);
  if (paths.length === 0) return undefined;
  return retry(
    `Resolve the conflict markers in ${paths.join(", ")}, keeping what both sides need. If a file is meant to hold such lines, give it \`conflict-marker-size=32\` in .gitattributes.`,
  );
}

async function findBrokenPointers(
  run: Run,
  { project }: State,
  { base }: Work,
  { tree }: Snapshot,
): Promise<Step | undefined> {
  const paths = await findUnsharedSubmoduleCommits(run.home.project, project, base, tree);
  if (paths.length === 0) return undefined;
  return retry(
    `The submodule ${paths.join(", ")} is at a commit that only ${project.root} has, so nobody else could check it out. Put the submodule back with \`git submodule update\`. If the task needs a change in it, block the task and say which.`,
  );
}

/** Another attempt would fail in the same way where a check's program is not installed. */
async function findMissingTool(run: Run, state: State, { criteria }: VerdictDetail): Promise<Step | undefined> {
  for (const { text } of criteria.filter((criterion) => isCheck(criterion) && criterion.result !== "pass")) {
    const program = await findMissingForCheck(run.home.project, state.project, text);
    if (program)
      return {
        next: "block",
        why: `Its check \`${text}\` needs \`${program}\`, which is not installed, or not on PATH.`,
      };
  }
  return undefined;
}

async function verifyThenLand(run: Run, worker: Worker, work: Work): Promise<Result> {
  setPhase(run, worker, "evaluating");
  let state = await stateOf(run, worker);
  const operation = findUnfinishedOperation(state.project);
  if (operation)
    return retry(
      `A ${operation} is unfinished. Resolve its conflicts and complete it, or abort it. See \`git status\`.`,
    );
  const broken = await smoke(run, worker, work);
  if (broken && work.smokePassed) return retry(`init.sh passed before this work, and fails now:\n${broken}`);
  let task = find(state, taskKind, work.task);
  const snapshot = await snapshotDraft(state, work);
  const misfit =
    (await findMarkersLeft(state, work, snapshot)) ??
    (await findBrokenPointers(run, state, work, snapshot)) ??
    (await findUncommittable(state, work, task, snapshot));
  if (misfit) return misfit;

  if (task.stored !== "done") task = await finishTask(state, task.id);
  work.undecided = false;
  const accepted = taskGraph(state).status(task) === "accepted";
  const startCommit = historyOf(run.saved, task.id).hasWrongStart ? work.base : undefined;
  const evaluation = accepted ? undefined : await grade(run, worker, { ids: [task.id], startCommit });
  if (!accepted && !evaluation) return "interrupted";
  state = await stateOf(run, worker);
  const verdict = evaluation?.verdicts.find((candidate) => candidate.task === task.id);
  const missing = verdict && (await findMissingTool(run, state, verdict));
  if (missing) return missing;
  if (verdict?.result === "fail") return retry(verdict.findings.join("\n") || "The evaluation failed.");
  const verified = verdict ? isPassed(verdict) : accepted;
  if (!verified) run.graded.add(task.id);
  const unfit: Step | undefined = verified ? undefined : verdict ? afterUngraded(verdict) : { next: "set-aside" };
  if (unfit) return unfit;

  const message = commitMessage(state, task, work, verified);
  const gradedOn = work.base;
  if (verified) remember(run.saved, task.id, { hasWrongStart: true });
  const landed = await land(run, worker, work, { message, isGraded: !accepted });
  if ("next" in landed) return landed;

  await clearShelf(state, task.id);
  if (verified) countPass(run, task.id);
  delete run.saved.work[worker.seat];
  save(run, true);
  // init.sh has just run on this very code, unless other work was merged in.
  if (worker.smoke && work.base === gradedOn) worker.smoke.head = landed.commit ?? gradedOn;
  run.emit({ type: "landed", seat: worker.seat, task, verified, ...landed });
  // The task may have made the project's skeleton.
  if (commandsToAdopt(state.project.root, state).length > 0)
    for (const text of await adoptCommands(state)) run.emit({ type: "notice", text });
  return "landed";
}

/** Whatever fails because the run was told to stop says nothing about the work. */
export async function verifyAndLand(run: Run, worker: Worker, work: Work): Promise<Result> {
  const result = await verifyThenLand(run, worker, work);
  return result !== "landed" && worker.abort.signal.aborted ? "interrupted" : result;
}
