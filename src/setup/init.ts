import { existsSync } from "node:fs";
import { join } from "node:path";
import { adapterNamed, installedAdapters } from "../agents/registry.ts";
import { findImportable } from "../import/sources.ts";
import { checkoutsAround } from "../project/repository.ts";
import { adoptProviders } from "../records/providers.ts";
import { openState, stateAt } from "../records/state.ts";
import { commitHandEdits } from "../records/write.ts";
import { createStore } from "../store/create.ts";
import { refuseTrackedFolder } from "../store/folder.ts";
import { findLocation, type Location, locationIn } from "../store/location.ts";
import { asUserError, UserError } from "../system/errors.ts";
import { redact } from "../system/redact.ts";
import { type SyncResult, setRemote, sync } from "../team/sync/sync.ts";
import { proposeCheckNeeds } from "./check-needs.ts";
import { adaptersIn, type Choices, choicesOf, clientsSetUp, type SettleOptions, settleFiles } from "./installation.ts";
import { installLauncher } from "./launcher.ts";
import { adoptCommands, commandsToAdopt, describeDetectionGaps } from "./project-commands.ts";
import { type Report, reportEdits } from "./report.ts";
import { upgradeInstallation } from "./upgrade.ts";

interface InitOptions extends SettleOptions {
  /** The clients to add, or `none`. By default, those already set up, or else those on PATH. */
  agents?: string[];
  mcp?: boolean;
  /** Joins the state that is there, or starts it. */
  remote?: string;
  /** Puts a proposal to the person. Without it, none is taken. */
  ask?: (question: string) => Promise<boolean>;
}

export interface InitResult extends Report, Choices {
  folder: string;
  created: boolean;
  dryRun: boolean;
  /** With a remote: what the sync did, or why it failed. The rest of the set-up is done either way. */
  synced?: SyncResult;
  syncFailure?: string;
  /** What the person does next. */
  steps: string[];
  /** Other tools' files that a new state could start from, as paths from the project's root. */
  importable: string[];
}

function projectAround(cwd: string): Location {
  // The state's own folder is a checkout too, and its history is known by the record of that folder.
  const project = [...checkoutsAround(cwd)].find(({ gitDir }) => !existsSync(join(gitDir, "folder")));
  if (project) return locationIn(project);
  throw new UserError("not-a-repository", "This folder is not in a git repository.", "Run `git init` first.");
}

function choose(location: Location, { agents, mcp }: InitOptions): Choices {
  const earlier = choicesOf(location);
  const named = agents?.filter((name) => name !== "none").map((name) => adapterNamed(name).id);
  const onPath = installedAdapters().map(({ id }) => id);
  // Claude Code's editor extensions and desktop app put nothing on PATH.
  const found = earlier ? [] : onPath.length > 0 ? onPath : ["claude"];
  const kept = agents?.includes("none") ? [] : (earlier?.agents ?? []);
  return { agents: [...new Set([...kept, ...(named ?? found)])], mcp: mcp ?? earlier?.mcp ?? false };
}

type Shared = Pick<InitResult, "synced" | "syncFailure">;

async function share(location: Location): Promise<Shared> {
  try {
    return { synced: await sync(await openState(location)) };
  } catch (error) {
    const { message, hint } = asUserError(error);
    return { syncFailure: `${message}\n${hint}` };
  }
}

/** Each step leaves alone what is already in place, so this can be run again at any time. */
export async function initialise(cwd: string, options: InitOptions = {}): Promise<InitResult> {
  const location = projectAround(cwd);
  const choices = choose(location, options);
  const { dryRun = false } = options;
  const created = dryRun ? !existsSync(join(location.history, "HEAD")) : await createStore(location);
  const changes = created ? ["Made the state in .agentstate/"] : [];
  let shared: Shared = {};
  if (dryRun) {
    if (options.remote) changes.push(`Synced with ${redact(options.remote)}`);
    await refuseTrackedFolder(location);
    changes.push(...commandsToAdopt(location.project.root, created ? undefined : stateAt(location)));
  } else {
    // The first write begins the list of the commands that are typed on this machine.
    await commitHandEdits(await openState(location));
    if (options.remote !== undefined) {
      await setRemote(await openState(location), options.remote, cwd);
      // What the remote already has comes first, so that no draft is made in its place.
      shared = await share(location);
    }
    const adopted = await adoptCommands(await openState(location));
    if (shared.synced && adopted.length > 0) shared = { ...(await share(location)), synced: shared.synced };
    changes.push(...adopted);
    adoptProviders(location);
    installLauncher(location);
  }
  const needs = dryRun ? { changes: [], steps: [] } : await proposeCheckNeeds(await openState(location), options.ask);
  const files = reportEdits(location, await settleFiles(location, choices, options));
  const adapters = adaptersIn(choices);
  return {
    ...choices,
    folder: location.folder,
    created,
    dryRun,
    ...shared,
    importable: created && !shared.synced?.received ? findImportable(location.project.root) : [],
    changes: [...changes, ...needs.changes, ...files.changes],
    warnings: [
      ...files.warnings,
      ...adapters.flatMap(({ install }) => install.obstacle?.(location.project.root) ?? []),
    ],
    steps: [
      ...adapters.flatMap(({ name, install }) => (install.trustStep ? `${name}: ${install.trustStep}` : [])),
      ...describeDetectionGaps(location.project.root, dryRun && created ? undefined : stateAt(location)),
      ...needs.steps,
    ],
  };
}

/** For a command that is about to start clients: adds those that are not set up yet, and says so briefly. */
export async function setUpClients(cwd: string, ids: string[]): Promise<string[]> {
  const location = findLocation(cwd);
  const known = clientsSetUp(location);
  const agents = ids.filter((id) => !known.includes(id));
  if (agents.length === 0) return location ? upgradeInstallation(location) : [];
  const { created, warnings } = await initialise(cwd, { agents });
  const names = agents.map((id) => adapterNamed(id).name).join(" and ");
  return [
    `${created ? "Made the state in .agentstate/, and set" : "Set"} up the hooks for ${names}, as \`agentstate init\` does.`,
    ...warnings.map((warning) => `Warning: ${warning}`),
  ];
}
