// The settings and the prompt that decide a grade. Once frozen, only added checks count without the person's approval.
import { sectionItems } from "../markdown/document.ts";
import { writeMapping } from "../markdown/yaml.ts";
import { promptPath } from "../store/location.ts";
import { checksum } from "../system/ids.ts";
import { printable } from "../system/text.ts";
import { frozenKind, frozenRecords } from "./frozen.ts";
import { readStoredDoc, readText } from "./read.ts";
import { nextSequence } from "./sequence.ts";
import * as evaluate from "./settings/evaluate.ts";
import { installCommands, projectChecks } from "./settings/project.ts";
import { type Config, parseConfig, readConfig, type Setting, settingIn } from "./settings/setting.ts";
import type { State } from "./state.ts";
import { create, type Transaction } from "./transaction.ts";

export const EVALUATOR_PROMPT = "evaluator";

export const GUARDED_SETTINGS: Setting[] = [
  projectChecks,
  installCommands,
  ...Object.values(evaluate).filter(({ optIn }) => !optIn),
];

export interface GradingRules extends Config {
  /** The person's own prompt, where there is one. */
  prompt?: string;
}

/** As the files have them now. A value that is not valid is refused, so that it cannot be frozen. */
export function statedRules(state: State): GradingRules {
  const config = readConfig(state);
  const set = GUARDED_SETTINGS.filter((setting) => settingIn(config, setting) !== setting.fallback);
  const values = Object.fromEntries(set.map(({ key }) => [key, config.values[key]]));
  const prompt = readText(state, promptPath(EVALUATOR_PROMPT));
  return {
    values,
    lines: config.lines,
    prompt:
      prompt &&
      printable(prompt)
        .replace(/^\ufeff/, "")
        .trim(),
  };
}

export function frozenRules(state: State): GradingRules | undefined {
  const record = frozenRecords(state, undefined).at(-1);
  if (!record) return undefined;
  const doc = readStoredDoc(state, record.path);
  return { ...parseConfig(sectionItems(doc, "Settings")[0] ?? ""), prompt: sectionItems(doc, "Prompt")[0] };
}

/** The frozen rules, with any checks that have been added since. */
export function rulesInForce(state: State): GradingRules {
  const stated = statedRules(state);
  // Usually nothing has changed, and `status` need not load the parser to see that.
  const isUnchanged = frozenRecords(state, undefined).at(-1)?.fingerprint === fingerprintOf(stated);
  const frozen = isUnchanged ? stated : (frozenRules(state) ?? stated);
  const listed = [...settingIn(frozen, projectChecks), ...settingIn(stated, projectChecks)];
  // A command's results come from the file that was first named for it, until another is approved.
  const checks = listed.map((check) => ({ ...check, junit: listed.find(({ run }) => run === check.run)?.junit }));
  // A check that runs everywhere covers the same one limited to some paths.
  const widest = checks.filter(
    ({ run, paths }) => paths.length === 0 || !checks.some((other) => other.run === run && other.paths.length === 0),
  );
  const distinct = [...new Map(widest.map((check) => [JSON.stringify(check), check])).values()];
  const plain = distinct.map((check) => (check.paths.length > 0 || check.junit ? check : check.run));
  return { ...frozen, values: { ...frozen.values, [projectChecks.key]: plain } };
}

function comparable(rules: GradingRules, setting: Setting): string {
  // Unset, the install is detected, so an empty list is a change.
  if (setting === installCommands && String(rules.values[setting.key]) === "") return "none";
  if (setting !== projectChecks) return JSON.stringify(settingIn(rules, setting) ?? null);
  return String([...new Set(settingIn(rules, projectChecks).map((check) => JSON.stringify(check)))].sort());
}

/** Tells a record that keeps an empty `install` from one by version 0.1.0, which left it out. */
export const FINGERPRINT_PREFIX = "v2-";

const fingerprintOf = (rules: GradingRules): string =>
  FINGERPRINT_PREFIX +
  checksum(JSON.stringify([GUARDED_SETTINGS.map((setting) => comparable(rules, setting)), rules.prompt || ""]));

/** The keys of the settings that differ, and "prompt" if that does. */
export const differences = (a: GradingRules, b: GradingRules): string[] => [
  ...GUARDED_SETTINGS.filter((setting) => comparable(a, setting) !== comparable(b, setting)).map(({ key }) => key),
  ...((a.prompt || "") === (b.prompt || "") ? [] : ["prompt"]),
];

export function freezeRules(tx: Transaction, rules: GradingRules): void {
  const [earlier, fingerprint] = [frozenRecords(tx, undefined), fingerprintOf(rules)];
  if (earlier.at(-1)?.fingerprint === fingerprint) return;
  create(tx, frozenKind, {
    fields: { sequence: nextSequence(earlier), fingerprint },
    title: "How work is graded",
    sections: [
      {
        heading: "Settings",
        verbatim: [writeMapping(rules.values, { keepsEmptyLists: true }).trimEnd()].filter(Boolean),
      },
      { heading: "Prompt", verbatim: rules.prompt ? [rules.prompt] : [] },
    ],
  });
}
