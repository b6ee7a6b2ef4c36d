// What a worker may run without asking. It is fixed when the run starts, so that no worker can widen it.
import type { SessionResult } from "../agents/headless.ts";
import { detectCommands } from "../project/commands.ts";
import { unapprovedCheck } from "../records/foreign-checks.ts";
import { rulesInForce } from "../records/grading-rules.ts";
import { list, readStoredDoc } from "../records/read.ts";
import { installCommands, projectChecks } from "../records/settings/project.ts";
import { workerAllow } from "../records/settings/runner.ts";
import { readSetting, settingIn } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";
import { criteriaOf, type Task, taskKind } from "../records/task.ts";
import { SAFE_COMMANDS } from "../setup/safe-commands.ts";
import { clip, oneLine, shellQuote } from "../system/text.ts";

/** None reaches a remote, or throws uncommitted work away. */
const LOCAL_GIT = ["status", "diff", "log", "show", "blame", "ls-files", "rev-parse", "add", "mv", "rm", "commit"];

export interface Profile {
  git: string[];
  /** The project's install, build and test commands. */
  project: string[];
  /** What the person added. */
  allowed: string[];
  /** The checks of the tasks that were open at the start. Each task's worker may run its own. */
  taskChecks: Set<string>;
}

const checksOf = (state: State, { path }: Task): string[] =>
  criteriaOf(readStoredDoc(state, path)).flatMap(({ kind, text }) => (kind === "check" ? text : []));

/** These come from a fixed table, so they can be looked for again once a task has made the project's skeleton. */
const detected = (state: State): string[] => Object.values(detectCommands(state.project.root)).flat();

export function readProfile(state: State): Profile {
  const rules = rulesInForce(state);
  const approved = (commands: string[]): string[] => commands.filter((command) => !unapprovedCheck(state, command));
  const configured = [...settingIn(rules, installCommands), ...settingIn(rules, projectChecks).map(({ run }) => run)];
  const open = list(state, taskKind).filter(({ stored }) => stored !== "dropped");
  return {
    git: LOCAL_GIT.map((name) => `git ${name}`),
    project: [...new Set([...approved(configured), ...detected(state)])],
    allowed: readSetting(state, workerAllow),
    taskChecks: new Set(approved(open.flatMap((task) => checksOf(state, task)))),
  };
}

/** Clients match a rule against one plain command. In a rule, `*` would match anything, and `)` or `,` would end it. */
const isPlainCommand = (command: string): boolean => /^[\w@%+=:./' "-]+$/.test(command);

/** A rule for one of these would allow anything, or reach beyond the project. */
const TOO_BROAD =
  /^(?:\S*\/)?(?:(?:sudo|su|env|eval|exec|xargs|ssh|scp|rsync|curl|wget|rm|git|gh|agentstate)(?: |$)|(?:\w*sh|node|deno|bunx?|python[\d.]*|ruby|perl|php|npx|npm|pnpm|yarn|uvx?|cargo|docker)(?: -\w+| exec| dlx)?$)|\b(?:publish|deploy|push)\b|=/;

/** For a command that an agent may have written: a planner's proposal, or a task's check. */
export const isFitRule = (command: string): boolean => isPlainCommand(command) && !TOO_BROAD.test(command);

export function allowedFor(state: State, profile: Profile, task: Task): string[] {
  const own = checksOf(state, task).filter((check) => profile.taskChecks.has(check));
  const parts = (commands: string[]): string[] => commands.flatMap((command) => command.split(" && "));
  const fromProject = parts([...profile.project, ...detected(state)]).filter(isPlainCommand);
  return [
    ...new Set([...SAFE_COMMANDS, ...profile.git, ...fromProject, ...parts(own).filter(isFitRule), ...profile.allowed]),
  ];
}

/** What was denied, and how the person can allow it. */
export function describeDenial(
  profile: Profile,
  { tool, detail }: SessionResult["denials"][number],
  allowed: string[],
): string {
  const denied = `${tool} was denied: ${clip(oneLine(detail), 200)}`;
  if (!/bash|shell|command/i.test(tool))
    return `${denied}. A rule for ${tool} in the client's own user settings would allow it.`;
  const parts = detail.split(/&&|\|\||[;|\n]/).map((part) => part.trim());
  const starts = parts
    .filter((part) => !part.startsWith("cd ") && !allowed.some((rule) => `${part} `.startsWith(`${rule} `)))
    .flatMap((part) => part.match(/^[\w./-]+(?: [a-z][\w:-]*(?= |$))?/) ?? []);
  if (starts.length === 0) return `${denied}. The command is allowed, but not in that form; no rule would change that.`;
  const rules = JSON.stringify([...new Set([...profile.allowed, ...starts.slice(0, 3)])]);
  return `${denied}. To allow it: agentstate config ${workerAllow.key} ${shellQuote(rules)}`;
}
