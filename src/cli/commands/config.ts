import type { Command } from "commander";
import { ALL_SETTINGS } from "../../records/settings/catalog.ts";
import { changeSetting, type SettingView, settingNamed, viewSetting } from "../../setup/configure.ts";
import { withState } from "../action.ts";
import { styled } from "../output.ts";

const line = ({ key, value }: SettingView): string => `${key}: ${JSON.stringify(value)}`;

export function register(program: Command): void {
  program
    .command("config [key] [value]")
    .description("Show or change the settings")
    .option("--unset", "return the setting to its default")
    .action(
      withState(async (state, key: string | undefined, value: string | undefined, { unset }: { unset?: boolean }) => {
        if (key === undefined) {
          const views = ALL_SETTINGS.map((setting) => viewSetting(state, setting));
          return { json: views, text: views.map((view) => `${line(view)}\n  ${styled("dim", view.about)}`).join("\n") };
        }
        const setting = settingNamed(key);
        if (unset || value !== undefined) await changeSetting(state, setting, unset ? undefined : value);
        const view = viewSetting(state, setting);
        return { json: view, text: line(view) };
      }),
    );
}
