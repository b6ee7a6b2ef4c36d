// Installed dependencies are moved aside between evaluations, under a key made from the lock files.
import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { digest } from "../../system/digest.ts";
import { readCache, readIfPresent } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";
import type { ThrowawayRepository } from "./repository.ts";
import { removeFolder } from "./sweep.ts";

const INPUTS =
  `*.lock *.lockb *-lock.json *-lock.yaml *npm-shrinkwrap.json *package.json *requirements*.txt *pyproject.toml
  *setup.py *setup.cfg *Pipfile *Cargo.toml *Gemfile *go.sum *.npmrc *.patch`.split(/\s+/);
const PACKAGE_FIELDS = /dependencies|^(?:name|bin|workspaces|overrides|resolutions)$/i;
const DEPENDENCY = /^(?:node_modules|\.?venv|vendor|\.bundle|\.yarn|\.pnp\..+|.+\.egg-info)$/;
const BYPRODUCT = /^(?:__pycache__|_|.+\.lock|.+-lock\.\w+)$/;
/** This copies the project's own code into the environment. */
const INSTALLS_PROJECT = /\bpip3? install(?![^;&|]* (?:-e|--editable))[^;&|]* ["']?\.(?:\/\S*|\[|["'\s]|$)/;
const KEPT = 3;

interface Stash {
  paths: string[];
  /** False where installing also built something from the code, so that it has to be done for each tree. */
  isComplete: boolean;
}

/** Of a package.json, only what installing reads: a changed script or version needs no new install. */
function installInput(file: string): unknown {
  const manifest = basename(file) === "package.json" && readCache<Record<string, Record<string, unknown>>>(file);
  if (!manifest) return readIfPresent(file);
  const scripts = Object.entries(manifest.scripts ?? {}).filter(([name]) => /install$|^prepare$/.test(name));
  return [Object.entries(manifest).filter(([field]) => PACKAGE_FIELDS.test(field)), scripts];
}

export class Dependencies {
  private inUse?: { folder: string; isComplete: boolean };
  /** The sets that this evaluation has used, each with whether an earlier evaluation installed it. */
  private readonly isInherited = new Map<string, boolean>();
  private readonly setByTree = new Map<string, string>();

  constructor(
    private readonly repository: ThrowawayRepository,
    private readonly store: string,
    private readonly furtherFolders: string[],
  ) {}

  private isDependency(path: string): boolean {
    const isCargos = basename(path) === "target" && existsSync(join(dirname(path), "Cargo.toml"));
    const isNamed = this.furtherFolders.includes(relative(this.repository.folder, path).replaceAll("\\", "/"));
    return DEPENDENCY.test(basename(path)) || isCargos || isNamed;
  }

  async provide(tree: string, commands: string[], install: (command: string) => Promise<void>): Promise<void> {
    const root = this.repository.folder;
    if (commands.length === 0 && !existsSync(join(root, "Cargo.toml"))) return;
    const scripts = commands.flatMap((command) => command.match(/[\w/.-]+\.\w+/g) ?? []).map((name) => basename(name));
    const patterns = [...INPUTS, ...scripts.map((name) => `*${name}`)];
    const files = nulSeparated(await this.repository.git(["ls-files", "-z", "--", ...patterns]));
    const inputs = files.map((path) => [path, installInput(join(root, path))]);
    const folder = join(this.store, digest(JSON.stringify([commands, process.version, inputs])));

    const stash = readCache<Stash>(join(folder, "stash.json"));
    // A cleaner of temporary files may have been here.
    const isWhole = stash?.paths.every((path, index) => {
      const [from, to] = [join(folder, String(index)), join(root, path)];
      return existsSync(from) && existsSync(dirname(to)) && !existsSync(to);
    });
    if (stash && isWhole)
      for (const [index, path] of stash.paths.entries()) renameSync(join(folder, String(index)), join(root, path));
    removeFolder(folder);
    this.setByTree.set(tree, folder);
    if (!this.isInherited.has(folder)) this.isInherited.set(folder, Boolean(isWhole && stash?.paths.length));
    if (stash?.isComplete && isWhole) {
      this.inUse = { folder, isComplete: true };
      return;
    }
    const present = await this.repository.untracked();
    for (const command of commands) await install(command);
    const [made, edited] = await Promise.all([this.repository.untracked(), this.repository.git(["ls-files", "-m"])]);
    const isComplete =
      made.every((path) => present.includes(path) || this.isDependency(path) || BYPRODUCT.test(basename(path))) &&
      edited.split("\n").every((path) => !path || BYPRODUCT.test(basename(path))) &&
      !commands.some((command) => INSTALLS_PROJECT.test(command));
    this.inUse = { folder, isComplete };
  }

  wereInherited(tree: string): boolean {
    return this.isInherited.get(this.setByTree.get(tree) ?? "") === true;
  }

  /** Call it once the dependencies have been put away. */
  discard(tree: string): void {
    const folder = this.setByTree.get(tree);
    if (!folder) return;
    removeFolder(folder);
    this.isInherited.set(folder, false);
  }

  async putAway(): Promise<void> {
    if (!this.inUse) return;
    const { folder, isComplete } = this.inUse;
    this.inUse = undefined;
    const found = (await this.repository.untracked()).filter((path) => this.isDependency(path));
    mkdirSync(folder, { recursive: true });
    for (const [index, path] of found.entries()) renameSync(path, join(folder, String(index)));
    const paths = found.map((path) => relative(this.repository.folder, path));
    writeFileSync(join(folder, "stash.json"), JSON.stringify({ paths, isComplete } satisfies Stash));
    const stashes = readdirSync(this.store).map((name) => join(this.store, name));
    for (const old of stashes.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs).slice(KEPT)) removeFolder(old);
  }
}
