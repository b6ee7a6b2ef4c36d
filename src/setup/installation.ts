// What agentstate has put in the project's checkouts, and what it should have.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import type { Placement } from "../agents/install.ts";
import { allAdapters } from "../agents/registry.ts";
import { templateFolder } from "../store/create.ts";
import { filesUnder } from "../store/folder.ts";
import type { Location } from "../store/location.ts";
import { withLock } from "../store/lock.ts";
import { ifPresent, readIfPresent, readSaved, replaceFile } from "../system/files.ts";
import { planGitHooks } from "./git/hooks.ts";
import { startCommand } from "./launcher.ts";
import { applyEdits, hidingLines, receiptsAfter } from "./placing/apply.ts";
import { type FileEdit, planFiles, type Receipts, receiptKey, withholdShared } from "./placing/plan.ts";
import { SAFE_COMMANDS } from "./safe-commands.ts";

/** What the person asked `init` for. */
export interface Choices {
  agents: string[];
  mcp: boolean;
}

interface Installation {
  /** Absent after `uninstall`. */
  choices?: Choices;
  receipts: Receipts;
}

const installationFile = ({ history }: Location): string => join(history, "installed.json");

const readInstallation = (location: Location): Installation | undefined => readSaved(installationFile(location));

export const choicesOf = (location: Location): Choices | undefined => readInstallation(location)?.choices;

/** The ids of the clients that `init` has set up; none where there is no state yet. */
export const clientsSetUp = (location: Location | undefined): string[] =>
  (location && choicesOf(location)?.agents) ?? [];

export const adaptersIn = ({ agents }: Choices): Adapter[] => allAdapters().filter(({ id }) => agents.includes(id));

function checkoutRoots({ project, folder }: Location): string[] {
  const worktrees = join(project.commonDir, "worktrees");
  const linked = (ifPresent(() => readdirSync(worktrees)) ?? []).flatMap((name) => {
    const gitfile = readIfPresent(join(worktrees, name, "gitdir"))?.trim();
    return gitfile ? dirname(resolve(worktrees, name, gitfile)) : [];
  });
  return [...new Set([dirname(folder), project.root, ...linked])].filter((root) => existsSync(join(root, ".git")));
}

export function skillsIn(folder: string): Placement[] {
  const source = join(templateFolder, "skills");
  return (ifPresent(() => filesUnder(source)) ?? []).map((path) => ({
    path: join(folder, path),
    format: "whole",
    text: readFileSync(join(source, path), "utf8"),
  }));
}

function clientFiles(location: Location, root: string, choices: Choices): Placement[] {
  const mcp = choices.mcp ? { command: startCommand(location), args: ["mcp"] } : undefined;
  return adaptersIn(choices)
    .flatMap(({ install }) => [
      ...install.files({ root, folder: location.folder, safeCommands: SAFE_COMMANDS, mcp }),
      ...(install.skillsFolder ? skillsIn(install.skillsFolder) : []),
    ])
    .map((placement) => ({ ...placement, path: join(root, placement.path) }));
}

export interface SettleOptions {
  dryRun?: boolean;
  /** Asked about each file that is not the person's alone. */
  consent?(file: string, reason: string): boolean | Promise<boolean>;
}

export interface Settlement {
  edits: FileEdit[];
  /** What cannot be hooked at all. */
  warnings: string[];
}

async function settle(
  location: Location,
  choices: Choices | undefined,
  { dryRun, consent }: SettleOptions,
): Promise<Settlement> {
  const earlier = readInstallation(location);
  const roots = checkoutRoots(location);
  const { files, warnings } = choices ? await planGitHooks(location, roots) : { files: [], warnings: [] };
  const wanted = choices ? [...roots.flatMap((root) => clientFiles(location, root, choices)), ...files] : [];
  const excludeKey = receiptKey(location, join(location.project.commonDir, "info", "exclude"));
  const { [excludeKey]: hidden, ...receipts } = earlier?.receipts ?? {};
  const edits = planFiles(location, wanted, receipts);
  await withholdShared(location, roots, edits);
  for (const edit of edits) {
    if (edit.needsConsent && (await consent?.(edit.file, String(edit.refusal)))) edit.refusal = undefined;
  }
  edits.unshift(...planFiles(location, hidingLines(location, roots, edits), hidden ? { [excludeKey]: hidden } : {}));
  if (dryRun) return { edits, warnings };
  const save = (saved: Receipts): void =>
    replaceFile(installationFile(location), JSON.stringify({ choices, receipts: saved }));
  const after = receiptsAfter(location, edits, earlier?.receipts ?? {});
  // Saved before as well, so that a kill in between leaves nothing that uninstall does not know of.
  save({ ...earlier?.receipts, ...after });
  applyEdits(edits);
  save(after);
  return { edits, warnings };
}

/** Makes every checkout hold the files that `choices` call for and no others; with none, takes them all out. */
export const settleFiles = (
  location: Location,
  choices: Choices | undefined,
  options: SettleOptions = {},
): Promise<Settlement> =>
  options.dryRun
    ? settle(location, choices, options)
    : withLock(join(location.history, "install-lock"), () => settle(location, choices, options));

/** Gives a new worktree the clients' files. */
export async function setUpWorktrees(location: Location): Promise<void> {
  const choices = choicesOf(location);
  if (choices) await settleFiles(location, choices);
}
