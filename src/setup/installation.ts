// What agentstate has put in the project's checkouts, and what it should have.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import type { InstallContext, Placement } from "../agents/install.ts";
import { allAdapters } from "../agents/registry.ts";
import { chosenClients, installationFile } from "../records/clients.ts";
import { settingOrFallback } from "../records/settings/setting.ts";
import { autoSync } from "../records/settings/team.ts";
import { stateAt } from "../records/state.ts";
import { templateFolder } from "../store/create.ts";
import { filesUnder } from "../store/folder.ts";
import type { Location } from "../store/location.ts";
import { withLock } from "../store/lock.ts";
import { lacksCargoStub, writeToolSettings } from "../store/tool-settings.ts";
import { ifPresent, readIfPresent, readSaved, replaceFile } from "../system/files.ts";
import { parse } from "../system/jsonc.lib.ts";
import { type GitHookNeeds, planGitHooks } from "./git/hooks.ts";
import { startCommand } from "./launcher.ts";
import { applyEdits, hidingLines, isChange, receiptsAfter } from "./placing/apply.ts";
import { findJsonLayout, formatJson } from "./placing/json-layout.ts";
import {
  type FileEdit,
  holdsOnlyOwnParts,
  isInside,
  isTakenOver,
  planFiles,
  type Receipts,
  receiptKey,
  withholdShared,
} from "./placing/plan.ts";
import { ignoreFiles, withIgnoreComments } from "./project-tools.ts";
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

const readInstallation = (location: Location): Installation | undefined => readSaved(installationFile(location));

export const choicesOf = (location: Location): Choices | undefined => readInstallation(location)?.choices;

/** The ids of the clients that `init` has set up; none where there is no state yet. */
export const clientsSetUp = (location: Location | undefined): string[] => (location ? chosenClients(location) : []);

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

export function installContext(location: Location, root: string, choices: Choices): InstallContext {
  const mcp = choices.mcp ? { command: startCommand(location), args: ["mcp"] } : undefined;
  return { root, folder: location.folder, history: location.history, safeCommands: SAFE_COMMANDS, mcp };
}

function clientFiles(location: Location, root: string, choices: Choices): Placement[] {
  const context = installContext(location, root, choices);
  const filesOf = ({ id, install }: Adapter): Placement[] => {
    if (!choices.agents.includes(id)) return install.sandboxFiles?.(context) ?? [];
    return [...install.files(context), ...(install.skillsFolder ? skillsIn(install.skillsFolder) : [])];
  };
  return allAdapters()
    .flatMap(filesOf)
    .map((placement) => withIgnoreComments({ ...placement, path: join(root, placement.path) }));
}

/** The clients' files and the git hooks, with the ignore files that keep the project's tools from noticing them. */
async function wantedFiles(
  location: Location,
  roots: string[],
  choices: Choices,
  hooks: Placement[],
): Promise<Placement[]> {
  const receipts = readInstallation(location)?.receipts ?? {};
  const isOwn = (file: string): boolean => {
    const receipt = receipts[receiptKey(location, file)];
    return !existsSync(file) || (receipt?.was === null && !isTakenOver(readIfPresent(file), receipt));
  };
  const inCheckouts = roots.map(async (root) => {
    const files = clientFiles(location, root, choices);
    // A hook manager keeps its scripts among the project's files.
    const hooksHere = hooks.filter(({ path }) => isInside(root, path) && !isInside(location.project.commonDir, path));
    const paths = [...files, ...hooksHere].map(({ path }) => path);
    return [...files, ...(await ignoreFiles(location, root, paths, isOwn))];
  });
  return [...(await Promise.all(inCheckouts)).flat(), ...hooks];
}

/** A file that holds anything of the person's keeps its layout, and so does one that their formatter has been over. */
function layOutOwnJson(location: Location, edits: FileEdit[]): void {
  const layout = findJsonLayout(dirname(location.folder));
  for (const edit of edits) {
    const { after, receipt } = edit;
    if (!after || receipt.was !== null || !receipt.format.startsWith("json")) continue;
    const value: unknown = parse(after);
    const laidOut = formatJson(value, layout);
    const isUnformatted = isChange(edit) || after === `${JSON.stringify(value, null, 2)}\n`;
    if (laidOut !== after && isUnformatted && holdsOnlyOwnParts(after, receipt)) edit.after = laidOut;
  }
}

const gitHookNeeds = (location: Location, { agents }: Choices): GitHookNeeds => ({
  setsUpWorktrees: agents.length > 0,
  syncsOnPush: settingOrFallback(stateAt(location), autoSync),
});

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
  const { files, warnings } = choices
    ? await planGitHooks(location, roots, gitHookNeeds(location, choices))
    : { files: [], warnings: [] };
  const wanted = choices ? await wantedFiles(location, roots, choices, files) : [];
  const excludeKey = receiptKey(location, join(location.project.commonDir, "info", "exclude"));
  const { [excludeKey]: hidden, ...receipts } = earlier?.receipts ?? {};
  const edits = planFiles(location, wanted, receipts);
  layOutOwnJson(location, edits);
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
  if (choices && existsSync(location.folder)) writeToolSettings(location);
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

/**
 * Whether Git LFS has written its own hook over agentstate's, the person has written in a file that git is not shown,
 * or the project has become a Cargo package.
 */
export function wasChangedByOthers(location: Location): boolean {
  if (lacksCargoStub(location) && choicesOf(location)) return true;
  return Object.entries(readInstallation(location)?.receipts ?? {}).some(([key, receipt]) => {
    const read = (): string | undefined => readIfPresent(resolve(location.history, key));
    if (receipt.format === "script-end") return !read()?.includes("# agentstate");
    return receipt.format === "text" && receipt.was === null && isTakenOver(read(), receipt);
  });
}

/** Brings every checkout in line with what the person last chose. A new worktree gets the clients' files this way. */
export async function setUpWorktrees(location: Location): Promise<void> {
  const choices = choicesOf(location);
  if (choices) await settleFiles(location, choices);
}
