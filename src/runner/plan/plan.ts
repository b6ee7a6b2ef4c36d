// The initializer: a fresh, read-only session turns a spec into a plan, which is checked before any of it is saved.

import type { Adapter } from "../../agents/adapter.ts";
import { runHeadless } from "../../agents/headless.ts";
import { typedProgress } from "../../records/progress.ts";
import { fillPrompt, readPrompt } from "../../records/prompts.ts";
import { approvedProvider, usualClient } from "../../records/providers.ts";
import { quoteBlock } from "../../records/quote.ts";
import { list, readText, screened } from "../../records/read.ts";
import { workerAllow } from "../../records/settings/runner.ts";
import { putSetting, readSetting } from "../../records/settings/setting.ts";
import { openState, type State } from "../../records/state.ts";
import { taskKind, writeCriterion } from "../../records/task.ts";
import { putFile, type Transaction } from "../../records/transaction.ts";
import { write } from "../../records/write.ts";
import { INIT_SCRIPT } from "../../setup/project-commands.ts";
import { guardJobs } from "../../store/jobs.ts";
import { findLocation } from "../../store/location.ts";
import { UserError } from "../../system/errors.ts";
import { clip } from "../../system/text.ts";
import { putProgress } from "../../tasks/progress.ts";
import { listTasks, showTask, type TaskView } from "../../tasks/view.ts";
import { refuseWorker } from "../operator.ts";
import { budgetCannotHold, chooseClients, notLoggedIn } from "../prepare.ts";
import { isFitRule } from "../profile.ts";
import { type ExistingTask, MAX_CRITERIA, PLAN_SCHEMA, type Plan, readPlan } from "./answer.ts";
import { type Amendment, applyTasks, isAmendable } from "./apply.ts";
import { ensureProject } from "./project.ts";
import { type Spec, specPath } from "./spec.ts";

export interface PlanOptions {
  agent?: string;
  model?: string;
  budget?: number;
  /** Plans again although the spec has not changed. */
  force?: boolean;
  seat?: string;
  onProgress(text: string): void;
}

export interface PlanResult extends Amendment {
  goal: string;
  tasks: TaskView[];
  /** Unset where the spec had not changed, and no session was started. */
  costUsd?: number;
  /** The new init.sh, where there is one. */
  initScript?: string;
  /** Of the commands that the planner proposed for workers, those now allowed and those left to the person. */
  allowed: string[];
  notAllowed: string[];
}

const TRIES = 3;
const DEFAULT_BUDGET_USD = 5;
const PLANNER_MS = 30 * 60_000;

function request(state: State, spec: Spec): string {
  const tasks = list(state, taskKind).map((task) => {
    const { id, title, status, after, body, criteria } = showTask(state, task.id);
    if (!isAmendable(state, task, spec.name)) return JSON.stringify({ id, title, status, after, fixed: true });
    return JSON.stringify({ id, title, status, after, body, criteria: criteria.map(writeCriterion) });
  });
  const part = (heading: string, text: string | undefined): string[] =>
    text ? [`${heading}\n${quoteBlock(text)}`] : [];
  return [
    ...part("The spec:", spec.text),
    ...part("The spec as it was last planned:", screened(state, readText(state, specPath(spec.name)))),
    ...part("The tasks that exist. Those marked fixed cannot change, and can be waited on:", tasks.join("\n")),
    ...part("The present init.sh:", readText(state, INIT_SCRIPT)),
  ].join("\n\n");
}

async function askPlanner(
  state: State,
  client: Adapter,
  spec: Spec,
  options: PlanOptions,
): Promise<{ plan: Plan; costUsd: number }> {
  const existing = list(state, taskKind).map(
    (task): ExistingTask => ({ id: task.id, after: task.after, open: isAmendable(state, task, spec.name) }),
  );
  const budget = options.budget ?? DEFAULT_BUDGET_USD;
  let [costUsd, feedback, problems] = [0, "", [""]];
  for (let tries = 0; tries < TRIES && costUsd < budget; tries++) {
    const cap = client.headless?.reportsCost ? `, for at most $${(budget - costUsd).toFixed(2)}` : "";
    options.onProgress(`${client.name} is planning${cap}.`);
    const result = await runHeadless(client, {
      role: "reader",
      provider: approvedProvider(state, client),
      cwd: state.project.root,
      instructions: fillPrompt(readPrompt(state, "planner"), { maxCriteria: String(MAX_CRITERIA) }),
      prompt: request(state, spec) + feedback,
      schema: PLAN_SCHEMA,
      model: options.model,
      maxUsd: budget - costUsd,
      timeoutMs: PLANNER_MS,
    });
    costUsd += result.costUsd;
    if (result.outcome === "not-logged-in") throw notLoggedIn(client);
    if (result.outcome !== "finished") {
      const hint = result.outcome === "out-of-budget" ? "Raise --budget." : "Try again later.";
      throw new UserError(
        result.outcome,
        `The planner did not finish: ${clip(result.text, 500)}`,
        `${hint} Nothing was planned.`,
      );
    }
    const read = readPlan(result.answer, existing);
    if (read.plan) return { plan: read.plan, costUsd };
    problems = read.problems.slice(0, 20);
    options.onProgress(`The plan was refused: ${problems.join(" ")}`);
    feedback = `\n\nYour last answer was:\n${quoteBlock(JSON.stringify(result.answer ?? null))}\n\nIt was refused. Give a whole new answer that mends this:\n${quoteBlock(problems.join("\n"))}`;
  }
  throw new UserError(
    "bad-plan",
    `The planner gave no sound plan: ${problems.join(" ")}`,
    "Nothing was planned. Make the spec plainer, or try again.",
  );
}

/** Only the person's own `plan` widens the workers' profile. */
function allowCommands(tx: Transaction, proposed: string[]): Pick<PlanResult, "allowed" | "notAllowed"> {
  const known = readSetting(tx, workerAllow);
  const commands = [...new Set(proposed)].filter((command) => !known.includes(command));
  const allowed = tx.byAgent ? [] : commands.filter(isFitRule);
  if (allowed.length > 0) putSetting(tx, workerAllow, [...known, ...allowed]);
  return { allowed, notAllowed: commands.filter((command) => !allowed.includes(command)) };
}

function choosePlanner(cwd: string, named: string | undefined): Adapter {
  const location = findLocation(cwd);
  // This also says when no client is installed at all.
  const [installed] = chooseClients(named ? [named] : undefined, []) as [Adapter];
  if (named || !location) return installed;
  const usual = usualClient(location);
  if (usual) return usual;
  throw new UserError(
    "no-client",
    "No client that this project uses can plan.",
    `To send the plan to ${installed.name} and its provider, add \`--agent ${installed.id}\`.`,
  );
}

export async function planProject(cwd: string, spec: Spec, options: PlanOptions): Promise<PlanResult> {
  refuseWorker("plan");
  const client = choosePlanner(cwd, options.agent);
  if (options.budget !== undefined && !client.headless?.reportsCost)
    throw budgetCannotHold(client.name, `Leave it out: planning takes at most ${TRIES} sessions.`);
  for (const change of await ensureProject(cwd, spec, client.id)) options.onProgress(change);
  const state = await openState(cwd, { seat: options.seat });
  const outcome = (): Pick<PlanResult, "goal" | "tasks"> => ({
    goal: typedProgress(state).goal,
    tasks: listTasks(state, { all: true }),
  });
  if (!options.force && readText(state, specPath(spec.name)) === spec.text)
    return { ...outcome(), added: [], changed: [], dropped: [], allowed: [], notAllowed: [] };

  await guardJobs(state);
  const { plan, costUsd } = await askPlanner(state, client, spec, options);
  const script = plan.initScript.trim();
  const initScript = script ? `${script.startsWith("#!") ? "" : "#!/bin/sh\n"}${script}\n` : undefined;
  const changes = await write(state, "plan", (tx) => {
    tx.subject = `Plan ${spec.name}: ${plan.goal}`;
    putProgress(tx, plan.goal, "Goal");
    putFile(tx, specPath(spec.name), spec.text);
    if (initScript) putFile(tx, INIT_SCRIPT, initScript);
    return { ...applyTasks(tx, plan.tasks, spec.name), ...allowCommands(tx, plan.commands) };
  });
  return { ...outcome(), ...changes, initScript, costUsd };
}
