// The state's folder lies in the project, where packers, formatters and linters that do not read git's private ignore
// list would find it. Each of these files, at the top of the folder, tells some of them to pass it by.
import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readIfPresent, replaceFile } from "../system/files.ts";
import type { Location } from "./location.ts";

/** Makes Biome pass by the folder that holds it. */
export const BIOME_SETTINGS = '{ "root": false, "files": { "includes": ["!**"] } }\n';

/** With an `include` list, Cargo reads no ignore file. It still passes by any folder that has a manifest. */
export const CARGO_STUB = "# Keeps this folder out of `cargo package`. It is no package itself.\n";

const CARGO_MANIFEST = "Cargo.toml";

const TOOL_SETTINGS: Record<string, string> = {
  // npm, pnpm and Yarn read this. A .gitignore would hide the files from the state's own history.
  ".npmignore": "*\n",
  // Prettier reads no ignore file below the top. It skips files without a pragma, unless it parses them as JSON.
  ".prettierrc.yaml": "requirePragma: true\nparser: yaml\n",
  ".markdownlint-cli2.yaml": 'ignores: ["**"]\n',
  "biome.json": BIOME_SETTINGS,
};

/** They are not part of the state, so they are never committed or received. */
export const isToolSettings = (path: string): boolean => Object.hasOwn(TOOL_SETTINGS, path) || path === CARGO_MANIFEST;

/** Only a Rust project gets the stub, since an editor would take any other for one because of it. */
export const lacksCargoStub = ({ folder }: Location): boolean =>
  existsSync(join(dirname(folder), CARGO_MANIFEST)) && !existsSync(join(folder, CARGO_MANIFEST));

export function writeToolSettings(location: Location): void {
  const { history, folder } = location;
  const settings = lacksCargoStub(location) ? { ...TOOL_SETTINGS, [CARGO_MANIFEST]: CARGO_STUB } : TOOL_SETTINGS;
  const exclude = join(history, "info", "exclude");
  const excluded = (readIfPresent(exclude) ?? "").split(/\r?\n/);
  mkdirSync(dirname(exclude), { recursive: true });
  for (const [name, text] of Object.entries(settings)) {
    if (!excluded.includes(`/${name}`)) appendFileSync(exclude, `\n/${name}\n`);
    if (readIfPresent(join(folder, name)) !== text) replaceFile(join(folder, name), text);
  }
}
