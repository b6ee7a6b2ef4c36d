// Keeps programs in the checkout from reaching back to the person's working tree.
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, posix, sep } from "node:path";
import type { Checkout } from "../../project/repository.ts";
import { ignoredPaths } from "../../project/snapshot.ts";
import { readIfPresent } from "../../system/files.ts";

const PATH_VARIABLES = ["PATH", "PYTHONPATH", "NODE_PATH", "CLAUDE_PROJECT_DIR"];
const VENVS = [".venv", "venv"];

/** Python runs this at start-up, after an editable install has put the original tree on its path. */
const REDIRECT_IMPORTS = `import os, sys

def _moved(path, originals=os.environ["AGENTSTATE_ORIGINAL"], new=os.environ["AGENTSTATE_CHECKOUT"]):
    if "site-packages" in path or path.startswith(sys.base_prefix + os.sep + "lib"):
        return path
    for old in originals.splitlines():
        if (path + os.sep).startswith(old + os.sep):
            return new + path[len(old):]
    return path

sys.path[:] = [_moved(path) for path in sys.path]
for _name, _finder in list(sys.modules.items()):
    if _name.startswith("__editable__"):
        _finder.MAPPING.update({name: _moved(path) for name, path in _finder.MAPPING.items()})
        _finder.NAMESPACES.update({name: [_moved(path) for path in paths] for name, paths in _finder.NAMESPACES.items()})
`;

/** In a build folder that it shares with the person's tree, Cargo takes what it built there for the checkout's. */
function findCargoFolders(originals: string[], checkout: string): NodeJS.ProcessEnv {
  const { CARGO_HOME = join(homedir(), ".cargo"), CARGO_TARGET_DIR = "" } = process.env;
  const config = readIfPresent(join(CARGO_HOME, "config.toml")) ?? "";
  const target = join(checkout, "target");
  return {
    CARGO_TARGET_DIR: movePath(CARGO_TARGET_DIR, originals, checkout),
    CARGO_BUILD_TARGET_DIR: config.includes("target-dir") ? target : undefined,
    CARGO_BUILD_BUILD_DIR: config.includes("build-dir") ? target : undefined,
  };
}

function movePath(path: string, originals: string[], checkout: string): string | undefined {
  const original = originals.find((folder) => (path + sep).startsWith(folder + sep));
  return original && checkout + path.slice(original.length);
}

/** Paths into any of the `originals` lead into the checkout instead. */
export function checkoutEnvironment(originals: string[], checkout: string, scratch: string): NodeJS.ProcessEnv {
  const moved = (name: string): string[] =>
    (process.env[name]?.split(delimiter) ?? []).map((path) => movePath(path, originals, checkout) ?? path);
  const python = join(scratch, "python");
  mkdirSync(python, { recursive: true });
  writeFileSync(join(python, "sitecustomize.py"), REDIRECT_IMPORTS);
  const ofTheCaller = Object.keys(process.env).filter((name) => /^npm_(?:package|lifecycle|config_local)_/.test(name));
  return {
    ...Object.fromEntries(PATH_VARIABLES.map((name) => [name, moved(name).join(delimiter) || undefined])),
    ...Object.fromEntries([...ofTheCaller, "INIT_CWD", "OLDPWD", "VIRTUAL_ENV"].map((name) => [name, undefined])),
    PATH: [
      ...VENVS.map((name) => join(checkout, name, process.platform === "win32" ? "Scripts" : "bin")),
      ...moved("PATH"),
    ].join(delimiter),
    ...findCargoFolders(originals, checkout),
    PWD: checkout,
    PYTHONPATH: [python, ...moved("PYTHONPATH")].join(delimiter),
    // Python trusts a cached module whose source has the same size and second, as two versions of a file can.
    PYTHONDONTWRITEBYTECODE: "1",
    POETRY_VIRTUALENVS_IN_PROJECT: "true",
    UV_PROJECT_ENVIRONMENT: undefined,
    // Test runners then neither watch for changes nor rewrite their snapshots.
    CI: "true",
    AGENTSTATE: "off",
    AGENTSTATE_ORIGINAL: originals.join("\n"),
    AGENTSTATE_CHECKOUT: checkout,
  };
}

/** A bare `pip install` would change the person's own Python. */
export function withOwnVenv(commands: string[]): string[] {
  const all = commands.join("\n");
  return /\bpip3? install\b/.test(all) && !/venv|virtualenv/.test(all)
    ? ["python3 -m venv .venv", ...commands]
    : commands;
}

/** With no way to install, the person's virtual environment is used as it is. */
export function borrowVenv(original: string, checkout: string): string[] {
  const names = [...VENVS, "env"].filter(
    (name) => existsSync(join(original, name, "pyvenv.cfg")) && !existsSync(join(checkout, name)),
  );
  for (const name of names) symlinkSync(join(original, name), join(checkout, name), "junction");
  return names;
}

const LOCAL_SETTINGS = /(?:^|\/)(?:\.env(?:\.(?:local|test|testing|development)(?:\.local)?)?|local_settings\.py)$/;

/** The ignored files that checks are likely to need. */
export const localSettings = async (project: Checkout): Promise<string[]> =>
  (await ignoredPaths(project)).filter((path) => LOCAL_SETTINGS.test(path));

/** Copies in those of the ignored files that exist, and gives their paths. */
export function lendFiles(original: string, checkout: string, paths: string[]): string[] {
  const present = paths.filter((path) => existsSync(join(original, path)));
  for (const path of present)
    cpSync(join(original, path), join(checkout, path), { recursive: true, dereference: true, force: false });
  return present.map((path) => posix.normalize(path).replace(/\/$/, ""));
}
