import { dirname, join, resolve } from "node:path";
import { textAt } from "../events.ts";
import { isMapping, mergeSettings, type ProviderSettings, pickSettings, readSettingsFile } from "../provider.ts";

/** In the order in which opencode reads them. */
const FILES = ["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"];

/** `{file:./key}` stands for a file's text, and its path is from the folder of the settings that name it. */
function withAbsolutePaths(settings: ProviderSettings, folder: string): ProviderSettings {
  const anchor = (text: string): string =>
    text.replace(/\{file:(?!~)([^}]+)\}/g, (_, path: string) => `{file:${resolve(folder, path)}}`);
  return JSON.parse(JSON.stringify(settings), (_, value) => (typeof value === "string" ? anchor(value) : value));
}

export function readProvider(root: string): ProviderSettings {
  const files = FILES.map((path) => join(root, path));
  const settings = mergeSettings(...files.map((file) => withAbsolutePaths(readSettingsFile(file), dirname(file))));
  const provider = pickSettings(settings, /^(provider|model|small_model|(en|dis)abled_providers)$/);
  // The model of the agent that the project works with comes before the general one.
  const agents = isMapping(settings.agent) ? settings.agent : {};
  const model = textAt(agents[textAt(settings, "default_agent") || "build"], "model");
  return model ? { ...provider, model } : provider;
}
