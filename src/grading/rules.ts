import { detectCommands } from "../project/commands.ts";
import { differences, EVALUATOR_PROMPT, rulesInForce, statedRules } from "../records/grading-rules.ts";
import { builtInPrompt } from "../records/prompts.ts";
import * as settings from "../records/settings/evaluate.ts";
import { installCommands, type ProjectCheck, projectChecks } from "../records/settings/project.ts";
import { readSetting, type Setting, settingIn } from "../records/settings/setting.ts";
import type { State } from "../records/state.ts";

/** The settings that an evaluation goes by. */
export interface Rules {
  checks: ProjectCheck[];
  install(checkout: string): string[];
  setUp: string[];
  tearDown: string[];
  checkFiles: string[];
  dependencyFolders: string[];
  checkMinutes: number;
  evaluator: { name?: string; command?: string; model?: string; minutes: number; maxUsd: number; canRun: boolean };
  prompt: string;
  /** The settings whose changes do not count yet. */
  unapproved: string[];
}

/** With `asStated`, what the files say now, whether or not it has been approved. */
export function readRules(state: State, { asStated = false } = {}): Rules {
  const stated = statedRules(state);
  const rules = asStated ? stated : rulesInForce(state);
  const get = <Value>(setting: Setting<Value>): Value =>
    setting.optIn ? readSetting(state, setting) : settingIn(rules, setting);
  const unapproved = differences(rules, stated);
  const isInstallSet = installCommands.key in rules.values;
  return {
    checks: get(projectChecks),
    // A project may have had nothing to install when it was set up.
    install: (checkout) => (isInstallSet ? get(installCommands) : detectCommands(checkout).install),
    setUp: get(settings.setUpCommands),
    tearDown: get(settings.tearDownCommands),
    checkFiles: get(settings.checkFiles),
    dependencyFolders: get(settings.dependencyFolders),
    checkMinutes: get(settings.checkMinutes),
    evaluator: {
      name: get(settings.evaluatorName),
      command: get(settings.evaluatorCommand),
      model: get(settings.evaluatorModel),
      minutes: get(settings.evaluatorMinutes),
      maxUsd: get(settings.evaluatorMaxUsd),
      canRun: get(settings.evaluatorCanRun),
    },
    prompt: rules.prompt || builtInPrompt(EVALUATOR_PROMPT),
    unapproved,
  };
}
