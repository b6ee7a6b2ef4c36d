// Two trees share their dependencies if they agree on everything that installing reads.
import { basename, join, posix } from "node:path";
import { digest } from "../../system/digest.ts";
import { readCache } from "../../system/files.ts";
import type { ThrowawayRepository } from "./repository.ts";

const INPUT_PATTERNS = [
  ["*.lock", "*.lockb", "*-lock.json", "*-lock.yaml", "*.patch", "*.tgz", "*.whl"],
  ["*package.json", "*npm-shrinkwrap.json", "*.npmrc", "*.yarnrc*", "*pnpm-workspace.yaml", "*.prisma"],
  ["*requirements*.txt", "*pyproject.toml", "*setup.py", "*setup.cfg", "*Pipfile", "*tox.ini"],
  ["*Cargo.toml", "*go.sum", "*Gemfile", "*.gemspec", "*composer.json", "*deno.json", "*deno.jsonc"],
].flat();
const INSTALL_FIELD = /dependencies|^(?:name|bin|workspaces|overrides|resolutions|packageManager|pnpm)$/i;
const INSTALL_SCRIPT = /install$|^prepare$/;

type Manifest = Record<string, Record<string, unknown> | undefined>;

/** A changed test script or version needs no new install. */
function pickInstallFields(manifest: Manifest): unknown {
  const fields = Object.entries(manifest).filter(([field]) => INSTALL_FIELD.test(field));
  return [fields, pickInstallScripts(manifest)];
}

function pickInstallScripts({ scripts }: Manifest): [string, unknown][] {
  return Object.entries(scripts ?? {}).filter(([name]) => INSTALL_SCRIPT.test(name));
}

/** Patterns for the files that commands name, such as a script that they run. */
function findNamedFiles(commands: unknown[]): string[] {
  const names = commands.join(" ").match(/[\w/.-]+\.\w+/g) ?? [];
  return names.map((name) => `*${basename(name)}`);
}

/** Yarn and pnpm copy a `file:` dependency where npm links it. */
function findLocalPackages(path: string, manifest: Manifest): string[] {
  const versions = Object.values({ ...manifest.dependencies, ...manifest.devDependencies }).map(String);
  return versions
    .filter((version) => version.startsWith("file:"))
    .map((version) => posix.join(posix.dirname(path), version.slice("file:".length)))
    .filter((folder) => !folder.startsWith(".."));
}

/** A name for the dependencies that `commands` would install in the tree that is shown. */
export async function digestInstallInputs(repository: ThrowawayRepository, commands: string[]): Promise<string> {
  const inputs = new Map<string, unknown>();
  const furtherPatterns: string[] = [];
  for (const { path, id } of await repository.listTracked([...INPUT_PATTERNS, ...findNamedFiles(commands)])) {
    const manifest = basename(path) === "package.json" ? readCache<Manifest>(join(repository.folder, path)) : undefined;
    inputs.set(path, manifest ? pickInstallFields(manifest) : id);
    if (!manifest) continue;
    furtherPatterns.push(...findNamedFiles(pickInstallScripts(manifest).map(([, script]) => script)));
    if (!commands.every((command) => command.startsWith("npm ")))
      furtherPatterns.push(...findLocalPackages(path, manifest));
  }
  const further = furtherPatterns.length > 0 ? await repository.listTracked(furtherPatterns) : [];
  return digest(JSON.stringify([commands, process.version, process.arch, [...inputs], further]));
}
