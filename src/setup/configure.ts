import { readMapping } from "../markdown/yaml.ts";
import { ALL_SETTINGS } from "../records/settings/catalog.ts";
import { putSetting, type Setting, settingOrFallback } from "../records/settings/setting.ts";
import { autoSync } from "../records/settings/team.ts";
import type { State } from "../records/state.ts";
import { write } from "../records/write.ts";
import { ContentError, usageError } from "../system/errors.ts";
import { setUpWorktrees } from "./installation.ts";

export interface SettingView {
  key: string;
  value: unknown;
  about: string;
  optIn: boolean;
}

export function settingNamed(key: string): Setting {
  const setting = ALL_SETTINGS.find((candidate) => candidate.key === key);
  if (!setting) throw usageError(`There is no setting "${key}".`, "Run `agentstate config` to see them all.");
  return setting;
}

export const viewSetting = (state: State, setting: Setting): SettingView => ({
  key: setting.key,
  value: settingOrFallback(state, setting) ?? null,
  about: setting.about,
  optIn: setting.optIn ?? false,
});

/** `[ -f x ]`, `[ "$A" = b ]` and `{ a; b; }` are commands, though YAML can read them. */
const SHELL_BRACKETS = /^\[\[? (?:! |-[a-zA-Z] |"?\$)|;\s*\}$/;

/** Numbers, switches, `[lists]` and `{maps}` are read as YAML. Anything else is text, `#` and `: ` included. */
function readValue(typed: string): unknown {
  if (!/^(?:\[.*\]|\{.*\}|-?[\d.]+|true|false)$/s.test(typed.trim()) || SHELL_BRACKETS.test(typed.trim())) return typed;
  try {
    return readMapping(`value: ${typed}`, "core").values.value;
  } catch (error) {
    throw error instanceof ContentError ? usageError(error.message, "Write a list as `[a, b]`.") : error;
  }
}

/** Sets a setting from the text that the person typed or, with undefined, returns it to its default. */
export async function changeSetting(state: State, setting: Setting, typed: string | undefined): Promise<void> {
  await write(state, "config", (tx) => {
    tx.subject = typed === undefined ? `Unset ${setting.key}` : `Set ${setting.key} to ${typed}`;
    putSetting(tx, setting, typed === undefined ? undefined : readValue(typed));
  });
  // The pre-push hook is there only while this is on.
  if (setting === autoSync) await setUpWorktrees(state);
}
