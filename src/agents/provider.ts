// A reader gets none of the project's client settings, and a worker's worktree lacks those that git does not track.
// The part of them that chooses the model's provider and login is therefore read apart, and handed to the session.
import type { ParseError } from "jsonc-parser";
import { UserError } from "../system/errors.ts";
import { readIfPresent } from "../system/files.ts";
import { parse } from "../system/jsonc.lib.ts";
import { lineAt } from "../system/text.ts";

/** In the layout of the client's own settings. It may hold secrets, and is empty where the project chooses nothing. */
export type ProviderSettings = Record<string, unknown>;

export const isMapping = (value: unknown): value is ProviderSettings =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** A file that cannot be read may name a provider, so it is an error and not an empty file. */
export function readSettingsFile(file: string): ProviderSettings {
  const text = readIfPresent(file)?.replace(/^\ufeff/, "") ?? "";
  const errors: ParseError[] = [];
  const settings: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0])
    throw new UserError(
      "unknown-provider",
      `${file} is not valid JSON (line ${lineAt(text, errors[0].offset)}), so the project's model provider is not known.`,
      "Mend that file, then try again.",
    );
  return isMapping(settings) ? settings : {};
}

/** The entries whose keys match. */
export function pickSettings(settings: unknown, keys: RegExp): ProviderSettings {
  const entries = isMapping(settings) ? Object.entries(settings) : [];
  return Object.fromEntries(entries.filter(([key]) => keys.test(key)));
}

/** Puts settings under a key, unless there are none. */
export const nestSettings = (key: string, settings: ProviderSettings): ProviderSettings =>
  Object.keys(settings).length > 0 ? { [key]: settings } : {};

/** Later layers win, key by key, as they do in the clients. */
export function mergeSettings(...layers: ProviderSettings[]): ProviderSettings {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = merged.get(key);
    merged.set(key, isMapping(earlier) && isMapping(value) ? mergeSettings(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}
