import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "../../system/dotenv.lib.ts";
import { readIfPresent } from "../../system/files.ts";
import type { ProjectProvider } from "../headless.ts";
import { nestSettings, type ProviderSettings, pickSettings, readSettingsFile } from "../provider.ts";
import { SETTINGS, userFile } from "./settings.ts";

const PROVIDER_VARIABLES =
  /^(GEMINI_(API_KEY|MODEL$|CLI_CUSTOM_HEADERS$|DEFAULT_AUTH_TYPE$)|GOOGLE_(API_KEY$|CLOUD_|GENAI_|GEMINI_|VERTEX_|APPLICATION_CREDENTIALS$)|CODE_ASSIST_|(HTTPS?|NO)_PROXY$)/i;

const envFilesIn = (folder: string): string[] => [join(folder, ".gemini", ".env"), join(folder, ".env")];

/** Gemini CLI reads only the first of these files that exists. */
function variablesInFirst(files: string[]): ProviderSettings {
  const file = files.find((candidate) => existsSync(candidate));
  return pickSettings(parse((file && readIfPresent(file)) ?? ""), PROVIDER_VARIABLES);
}

export function readProvider(root: string): ProviderSettings {
  const { security } = readSettingsFile(join(root, SETTINGS));
  return {
    ...nestSettings("env", variablesInFirst(envFilesIn(root))),
    ...nestSettings("security", pickSettings(security, /^auth$/)),
  };
}

/** The files above the project, and then those in the person's home. */
function personalEnvFiles(root: string): string[] {
  const files: string[] = [];
  for (let folder = root; folder !== dirname(folder); folder = dirname(folder))
    files.push(...envFilesIn(dirname(folder)));
  return [...files, userFile(".env"), userFile("../.env")];
}

/** The variables that Gemini CLI would have loaded in the project. As there, those that are already set win. */
export function providerEnv({ root, settings }: ProjectProvider): NodeJS.ProcessEnv {
  const variables = (settings.env ?? variablesInFirst(personalEnvFiles(root))) as Record<string, string>;
  return Object.fromEntries(Object.entries(variables).filter(([name]) => process.env[name] === undefined));
}
