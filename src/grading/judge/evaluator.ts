import { type ProjectProvider, runHeadless, type SessionResult } from "../../agents/headless.ts";
import { jsonIn } from "../../agents/plain-answer.ts";
import { adapterNamed, installedAdapters } from "../../agents/registry.ts";
import { unapprovedCheck } from "../../records/foreign-checks.ts";
import { approvedProvider, usualClient } from "../../records/providers.ts";
import type { State } from "../../records/state.ts";
import { requireText, UserError } from "../../system/errors.ts";
import { findProgram } from "../../system/files.ts";
import { gist } from "../../system/gist.ts";
import { runShell } from "../../system/process.ts";
import type { Rules } from "../rules.ts";
import { ANSWER_SCHEMA } from "./answer.ts";

export interface Question {
  cwd: string;
  instructions: string;
  prompt: string;
  maxUsd: number;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

export interface ReadyEvaluator {
  name: string;
  command?: string;
  ask(question: Question): Promise<SessionResult>;
}

interface MissingEvaluator {
  name: "none";
  command?: undefined;
  ask?: undefined;
  whyNot: string;
  /** What to do to have one. */
  step: string;
}

export type Evaluator = ReadyEvaluator | MissingEvaluator;

export interface EvaluatorChoice {
  /** A client's name, or "none". */
  evaluator?: string;
  evaluatorCommand?: string;
}

const none = (whyNot: string, step: string): Evaluator => ({ name: "none", whyNot, step });

function withoutClient(): Evaluator {
  const other = installedAdapters().find(({ headless }) => headless);
  if (other)
    return none(
      "No agent that this project uses can judge it.",
      `To send the work to ${other.name} and its provider, run \`agentstate evaluate --evaluator ${other.id}\`.`,
    );
  return none(
    "No agent is installed to judge it.",
    "Install an agent's command line, such as Claude Code's (its editor extension is not enough), and run `agentstate evaluate` again.",
  );
}

export function chooseEvaluator(state: State, { evaluator: rules }: Rules, choice: EvaluatorChoice): Evaluator {
  const timeoutMs = rules.minutes * 60_000;
  if (choice.evaluatorCommand !== undefined && choice.evaluatorCommand !== rules.command) {
    if (state.byAgent)
      throw new UserError(
        "person-only",
        "An agent cannot choose the program that grades its work.",
        "Run `agentstate evaluate` without --evaluator-command.",
      );
    return commandEvaluator(requireText(choice.evaluatorCommand, "The evaluator's command"), timeoutMs);
  }
  if (rules.command && (choice.evaluatorCommand || !choice.evaluator)) {
    const foreign = unapprovedCheck(state, rules.command);
    if (!foreign) return commandEvaluator(rules.command, timeoutMs);
    return none(
      `The evaluator's command came by ${foreign.origin}, and needs approval.`,
      "Approve the evaluator's command in `agentstate review`, and run `agentstate evaluate` again.",
    );
  }
  const name = choice.evaluator ?? rules.name;
  if (name?.toLowerCase() === "none") {
    const client = usualClient(state)?.id ?? "claude";
    return none(
      "No model was asked to read the work.",
      `Have a model read the work: run \`agentstate evaluate --evaluator ${client}\`.`,
    );
  }
  const adapter = name ? adapterNamed(name) : usualClient(state);
  if (!adapter) return withoutClient();
  if (!findProgram(adapter.program))
    return none(
      `${adapter.name} is not installed.`,
      `Install ${adapter.name}, or choose another evaluator with \`--evaluator NAME\`.`,
    );
  let provider: ProjectProvider;
  try {
    provider = approvedProvider(state, adapter);
  } catch (error) {
    if (error instanceof UserError) return none(error.message, error.hint);
    throw error;
  }
  const { model, canRun } = rules;
  return {
    name: [adapter.id, model].filter(Boolean).join(" "),
    ask: (question) =>
      runHeadless(adapter, { ...question, role: "reader", provider, schema: ANSWER_SCHEMA, model, timeoutMs, canRun }),
  };
}

const commandEvaluator = (command: string, timeoutMs: number): Evaluator => ({
  name: command,
  command,
  async ask({ cwd, instructions, prompt, maxUsd, env, signal }) {
    const { code, stdout, stderr, timedOut } = await runShell(command, {
      ...{ cwd, signal, timeoutMs, input: `${instructions}\n\n${prompt}` },
      env: { ...env, AGENTSTATE: "off", AGENTSTATE_MAX_USD: String(maxUsd) },
    });
    const answer = jsonIn(stdout.toString());
    const { costUsd, model } = (answer ?? {}) as { costUsd?: unknown; model?: unknown };
    const cost = Number(costUsd);
    const ending = timedOut ? "ran out of time" : `exited ${code}`;
    return {
      outcome: timedOut ? "timed-out" : code === 0 ? "finished" : "failed",
      text: code === 0 && !timedOut ? "" : `Its command ${ending}. ${gist(stderr, 400)}`.trim(),
      answer,
      costUsd: Number.isFinite(cost) ? Math.max(cost, 0) : 0,
      model: typeof model === "string" ? model : undefined,
      denials: [],
    };
  },
});
