import { join, resolve } from "node:path";
import { describeProblem } from "../../records/kind.ts";
import { KINDS } from "../../records/kinds.ts";
import { typedProgress } from "../../records/progress.ts";
import { list, orReport, report } from "../../records/read.ts";
import { ALL_SETTINGS } from "../../records/settings/catalog.ts";
import { type Config, readConfig, readSetting } from "../../records/settings/setting.ts";
import { openState } from "../../records/state.ts";
import { refuseTrackedFolder } from "../../store/folder.ts";
import { readHandEdits, survey } from "../../store/hand-edits.ts";
import { CONFIG_FILE, type Location } from "../../store/location.ts";
import { damageIn } from "../../store/repair.ts";
import { readIfPresent } from "../../system/files.ts";
import { FIX, type Finding, problemsOr } from "./finding.ts";

export async function checkHistory(location: Location, wasFixed: boolean): Promise<Finding[]> {
  await refuseTrackedFolder(location);
  const damage = await damageIn(location);
  const cure = wasFixed
    ? `The files cannot mend this. Copy the objects from another clone into ${location.history}.`
    : FIX;
  const pointer = readIfPresent(join(location.folder, ".git"))?.match(/^gitdir: (.+)/)?.[1];
  const isLinked = pointer && resolve(location.folder, pointer) === location.history;
  const problems = [
    ...(damage.length > 0 ? [`The history is damaged: ${damage.slice(0, 3).join("; ")}. ${cure}`] : []),
    ...(isLinked ? [] : [`.agentstate/.git does not point at the history. ${FIX}`]),
  ];
  return problemsOr("history", problems, "git finds nothing wrong with it.");
}

function unknownSettings({ values, lines }: Config): string[] {
  return Object.keys(values).flatMap((key) => {
    const setting = ALL_SETTINGS.find((known) => known.key === key);
    if (key === "format" || (setting && !setting.optIn)) return [];
    const message = setting
      ? `\`${key}\` does nothing in this file. Set it with \`agentstate config ${key}\`.`
      : `there is no setting \`${key}\`. \`agentstate config\` lists them.`;
    return describeProblem({ path: CONFIG_FILE, line: lines[key] ?? 1, message });
  });
}

export async function checkRecords(location: Location): Promise<Finding[]> {
  const state = await openState(location);
  for (const kind of KINDS) list(state, kind);
  orReport(state, () => typedProgress(state));
  const config = orReport(state, () => readConfig(state));
  // A damaged history has a finding of its own.
  const edited = (await survey(location).catch(() => undefined))?.edited ?? [];
  for (const problem of readHandEdits(location, edited).leftOut) report(state, problem);
  const problems = new Set([...state.problems.values()].map(describeProblem));
  // The state keeps one problem for each file, and every bad setting should be named.
  for (const setting of ALL_SETTINGS) {
    orReport(state, () => readSetting(state, setting));
    const problem = state.problems.get(CONFIG_FILE);
    if (problem) problems.add(describeProblem(problem));
  }
  return problemsOr(
    "state",
    [...problems, ...(config ? unknownSettings(config) : [])],
    "Every file and setting can be read.",
  );
}
