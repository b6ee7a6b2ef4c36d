import { rmSync } from "node:fs";
import type { Watching } from "../../grading/checkout/shell.ts";
import { rehearseChecks } from "../../grading/rehearse.ts";
import { openState } from "../../records/state.ts";
import { commitHandEdits } from "../../records/write.ts";
import { hookLogFile } from "../../store/hook-log.ts";
import type { Location } from "../../store/location.ts";
import { repairStore } from "../../store/repair.ts";
import { asUserError } from "../../system/errors.ts";
import { choicesOf, settleFiles } from "../installation.ts";
import { installLauncher } from "../launcher.ts";
import { reportEdits } from "../report.ts";
import { upgradeInstallation } from "../upgrade.ts";
import type { Finding } from "./finding.ts";
import { checkFiles, checkHooks, lastHookErrors } from "./hooks.ts";
import { checkHistory, checkRecords } from "./state.ts";

export interface Diagnosis {
  healthy: boolean;
  /** What `--fix` changed. */
  changes: string[];
  findings: Finding[];
}

type Check = (location: Location, wasFixed: boolean) => Finding[] | Promise<Finding[]>;

const CHECKS: Record<string, Check> = {
  history: checkHistory,
  state: checkRecords,
  files: checkFiles,
  hooks: checkHooks,
  "hook errors": lastHookErrors,
};

async function mendState(location: Location): Promise<string[]> {
  const wasDamaged = await repairStore(location);
  await commitHandEdits(await openState(location));
  return [...(wasDamaged ? ["Mended the history, as far as the files allow"] : []), "Cleared the caches"];
}

async function mendHooks(location: Location): Promise<string[]> {
  const choices = choicesOf(location);
  if (!choices) return [];
  installLauncher(location);
  return ["Wrote the hooks' launcher", ...reportEdits(location, await settleFiles(location, choices)).changes];
}

/** One step's failure is a finding, and does not stop the others. With `checks`, it rehearses the project's too. */
export async function diagnose(
  location: Location,
  { fix = false, checks }: { fix?: boolean; checks?: Watching } = {},
): Promise<Diagnosis> {
  const findings: Finding[] = [];
  async function attempt<T>(check: string, step: () => T[] | Promise<T[]>): Promise<T[]> {
    try {
      return await step();
    } catch (error) {
      const { message, hint } = asUserError(error);
      findings.push({ check, level: "problem", message: hint.includes("doctor") ? message : `${message} ${hint}` });
      return [];
    }
  }
  for (const message of await upgradeInstallation(location))
    findings.push({ check: "upgrade", level: "warning", message });
  const changes: string[] = [];
  for (const step of fix ? [mendState, mendHooks] : []) changes.push(...(await attempt("fix", () => step(location))));
  for (const [name, check] of Object.entries(CHECKS))
    findings.push(...(await attempt(name, () => check(location, fix))));
  const rehearse = async (): Promise<Finding[]> =>
    (await rehearseChecks(await openState(location), checks)).map((found) => ({ check: "checks", ...found }));
  if (checks) findings.push(...(await attempt("checks", rehearse)));
  // They have been shown, and `status` should stop warning of them.
  if (fix) rmSync(hookLogFile(location), { force: true });
  return { healthy: findings.every(({ level }) => level !== "problem"), changes, findings };
}
