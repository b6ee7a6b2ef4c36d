// Which client, provider and login a session that agentstate starts may use. The project's settings choose them, but
// the work can edit those settings, so a change counts only once the person has approved it.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Adapter } from "../agents/adapter.ts";
import type { ProjectProvider } from "../agents/headless.ts";
import { isMapping } from "../agents/provider.ts";
import { allAdapters, installedAdapters } from "../agents/registry.ts";
import type { Location } from "../store/location.ts";
import { digest } from "../system/digest.ts";
import { UserError } from "../system/errors.ts";
import { readSaved, replaceFile } from "../system/files.ts";
import { redact } from "../system/redact.ts";
import { oneLine } from "../system/text.ts";
import { chosenClients, firedFile } from "./clients.ts";
import { type ReviewItem, type ReviewSource, rulingOn } from "./review.ts";

/** By client, the fingerprint of the approved settings. The settings themselves hold secrets, and are never copied. */
type Approved = Record<string, string>;

const approvedFile = ({ history }: Location): string => join(history, "providers.json");

const fingerprintOf = ({ settings }: Pick<ProjectProvider, "settings">): string => digest(JSON.stringify(settings));

/** The main checkout has the files that git does not track. A worktree's own count where that chooses nothing. */
function statedProvider({ folder, project }: Location, { headless }: Adapter): ProjectProvider {
  for (const root of new Set([dirname(folder), project.root])) {
    const settings = headless?.readProvider?.(root) ?? {};
    if (Object.keys(settings).length > 0) return { root, settings };
  }
  return { root: dirname(folder), settings: {} };
}

/** Leaves out the clients whose settings cannot be read. A session of theirs is refused with the reason. */
function readableProviders(location: Location): [Adapter, ProjectProvider][] {
  return allAdapters().flatMap((adapter): [Adapter, ProjectProvider][] => {
    try {
      return adapter.headless?.readProvider ? [[adapter, statedProvider(location, adapter)]] : [];
    } catch (error) {
      if (error instanceof UserError) return [];
      throw error;
    }
  });
}

function isApproved(location: Location, { id }: Adapter, provider: ProjectProvider): boolean {
  const approved = readSaved<Approved>(approvedFile(location))?.[id] ?? fingerprintOf({ settings: {} });
  return approved === fingerprintOf(provider);
}

function saveApproved(location: Location, providers: [Adapter, ProjectProvider][]): void {
  const approved = readSaved<Approved>(approvedFile(location)) ?? {};
  for (const [{ id }, provider] of providers) approved[id] = fingerprintOf(provider);
  replaceFile(approvedFile(location), JSON.stringify(approved), { durable: true });
}

/** Takes the settings that the project has when it is first set up as the person's own. Later calls change nothing. */
export function adoptProviders(location: Location): void {
  if (!readSaved(approvedFile(location))) saveApproved(location, readableProviders(location));
}

/** The provider that the project uses with a client. Throws where that is not known or not approved. */
export function approvedProvider(location: Location, adapter: Adapter): ProjectProvider {
  const withheld = process.env.AGENTSTATE_WITHHELD_LOGIN === adapter.id || adapter.headless?.withholdsLogin?.();
  if (withheld)
    throw new UserError(
      "not-logged-in",
      `${adapter.name} does not pass this session's login token on to hooks and commands.`,
      "Run the command in your own terminal, where the token is set.",
    );
  const provider = statedProvider(location, adapter);
  if (isApproved(location, adapter, provider)) return provider;
  throw new UserError(
    "unapproved-provider",
    `The project's settings for ${adapter.name}'s provider or login have changed.`,
    "Approve the change in `agentstate review`, or undo it, and try again.",
  );
}

const HOLDS_SECRET = /(key|token|secret|password|headers?|authorization)$/i;

/** One line for each value, with the secrets left out. */
function describeSettings(value: unknown, path: string[] = []): string[] {
  if (path.some((key) => HOLDS_SECRET.test(key))) return [`${path.join(".")}: (not shown)`];
  if (!isMapping(value)) return [`${path.join(".")}: ${redact(JSON.stringify(value))}`];
  return Object.entries(value).flatMap(([key, inner]) => describeSettings(inner, [...path, oneLine(key)]));
}

export const changedProviders: ReviewSource = (state) =>
  readableProviders(state).flatMap(([adapter, provider]): ReviewItem[] => {
    const subject = `provider ${adapter.id} ${fingerprintOf(provider)}`;
    if (isApproved(state, adapter, provider) || rulingOn(state, subject) === "rejected") return [];
    const lines = describeSettings(provider.settings);
    return [
      {
        subject,
        topic: "provider",
        title: `The project's provider settings for ${adapter.name} have changed`,
        detail: [
          ...(lines.length > 0
            ? lines
            : ["The project no longer chooses a provider, so the client's default is used."]),
          `Approve to let the evaluator, the planner and workers send the project's code there. Until then agentstate does not start ${adapter.name}.`,
        ].join("\n"),
        apply: (tx, ruling) => (ruling === "approved" ? saveApproved(tx, [[adapter, provider]]) : undefined),
      },
    ];
  });

/**
 * The client to start where none is named: of those that the project uses, the one that last had a session in it.
 * Another client that happens to be installed would send the code to a provider that the project never chose.
 */
export function usualClient(location: Location): Adapter | undefined {
  const firedAt = ({ id }: Adapter): number =>
    statSync(firedFile(location, id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const used = allAdapters().filter((adapter) => firedAt(adapter) > 0);
  const inUse = used.length > 0 ? used.map(({ id }) => id) : chosenClients(location);
  return installedAdapters()
    .filter(({ id, headless }) => headless && (inUse.length === 0 || inUse.includes(id)))
    .sort((a, b) => firedAt(b) - firedAt(a))[0];
}
