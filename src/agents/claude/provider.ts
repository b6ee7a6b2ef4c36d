import { join } from "node:path";
import { replaceFile } from "../../system/files.ts";
import { startedWithVariable } from "../../system/process-table.ts";
import { shellQuote } from "../../system/text.ts";
import type { ProjectProvider } from "../headless.ts";
import { mergeSettings, nestSettings, type ProviderSettings, pickSettings, readSettingsFile } from "../provider.ts";
import { SETTINGS } from "./settings.ts";

const PROVIDER_VARIABLES =
  /^(ANTHROPIC_|AWS_|AZURE_|GOOGLE_|GCLOUD_|CLOUD_ML_|VERTEX_|CLAUDE_CODE_(USE_|SKIP_\w+_AUTH|OAUTH_|CLIENT_|API_KEY_|DISABLE_EXPERIMENTAL_BETAS)|(HTTPS?|NO)_PROXY$|NODE_EXTRA_CA_CERTS$)/i;

/** Each of these is a command that prints or refreshes a credential. */
const HELPERS = /^(apiKeyHelper|awsAuthRefresh|awsCredentialExport|gcpAuthRefresh)$/;

export function readProvider(root: string): ProviderSettings {
  const files = [".claude/settings.json", SETTINGS].map((path) => readSettingsFile(join(root, path)));
  const settings = mergeSettings(...files);
  const provider = {
    ...nestSettings("env", pickSettings(settings.env, PROVIDER_VARIABLES)),
    ...pickSettings(settings, HELPERS),
    ...pickSettings(settings, /^forceLogin/),
  };
  if (Object.keys(provider).length === 0) return {};
  // A gateway or a cloud has its own names for models.
  return { ...provider, ...pickSettings(settings, /^(model|modelOverrides)$/) };
}

/** The settings go in a file, because other users of the machine can read a command line. */
export function providerArgs({ root, settings }: ProjectProvider, scratch: string): string[] {
  if (Object.keys(settings).length === 0) return [];
  const withHelpersAtHome = { ...settings };
  // A helper may be a script of the project's, and the session's own folder holds the work's version of that.
  for (const [key, command] of Object.entries(pickSettings(settings, HELPERS)))
    withHelpersAtHome[key] = `cd ${shellQuote(root)} && ${command}`;
  const file = join(scratch, "provider.json");
  replaceFile(file, JSON.stringify(withHelpersAtHome), { mode: 0o600 });
  return ["--settings", file];
}

const TOKEN = "CLAUDE_CODE_OAUTH_TOKEN";

/** Claude Code keeps this token from its hooks and its shell. Only Linux can tell that the session has one. */
export function withholdsLogin(): boolean {
  const { CLAUDE_PID, ANTHROPIC_API_KEY, ANTHROPIC_AUTH_TOKEN } = process.env;
  if (!Number(CLAUDE_PID) || process.env[TOKEN] || ANTHROPIC_API_KEY || ANTHROPIC_AUTH_TOKEN) return false;
  return startedWithVariable(Number(CLAUDE_PID), TOKEN);
}
