// Dependencies are installed once for each set of lock files, and kept for later trees and evaluations.
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { ifPresent } from "../../system/files.ts";
import { nulSeparated } from "../../system/git.ts";
import { DependencySet } from "./dependency-set.ts";
import { digestInstallInputs } from "./install-inputs.ts";
import type { ThrowawayRepository } from "./repository.ts";
import { InstallFailed } from "./shell.ts";
import type { Storage } from "./storage.ts";
import { removeFolder } from "./sweep.ts";

const DEPENDENCY = /(?:^|\/)(?:node_modules|\.?venv|vendor|\.bundle|\.yarn|\.tox|\.pnp\.[^/]+|[^/]+\.egg-info)(?:\/|$)/;
const LOCK_FILE = /\.lock$|-lock\.\w+$/;
/** Python's compiled modules, and the folder of husky's hooks. */
const BYPRODUCT = /^(?:__pycache__|_)$/;
/** Pip then copies the project's own code into the environment, and Composer lists the project's classes there. */
const READS_THE_CODE =
  /\bpip3? install(?![^;&|]* (?:-e|--editable))[^;&|]* ["']?\.(?:\/\S*|\[|["'\s]|$)|\bcomposer (?:install|update)\b/;
const SETS_KEPT = 3;

export interface Installation {
  commands: string[];
  /** Copies in the ignored files that an install may need, and gives their paths. */
  lendFiles(): string[];
  run(command: string): Promise<void>;
}

export class Dependencies {
  private readonly sets = new Map<string, DependencySet>();
  private readonly setsByTree = new Map<string, DependencySet>();
  /** The sets that an earlier evaluation installed. */
  private readonly inherited = new Set<DependencySet>();
  private inUse?: { set: DependencySet; hasPrivateFiles: boolean };
  private lastInstalled?: DependencySet;

  constructor(
    private readonly repository: ThrowawayRepository,
    private readonly storage: Storage,
    private readonly furtherFolders: string[],
  ) {}

  /**
   * Gives the checkout, which shows `tree`, its dependencies. It returns false where an install failed on top of kept
   * ones. They are then discarded, and the install deserves another try in a clean checkout.
   */
  async provide(tree: string, { commands, lendFiles, run }: Installation): Promise<boolean> {
    if (commands.length === 0) {
      lendFiles();
      return true;
    }
    const key = await digestInstallInputs(this.repository, commands);
    const known = this.sets.get(key);
    const set = known ?? this.openSet(key);
    this.setsByTree.set(tree, set);
    // An install that left nothing in the checkout wrote elsewhere, where the next one may have undone its work.
    const isRestored = set.paths.length > 0 ? set.restore() : set === this.lastInstalled;
    if (isRestored && !known) this.inherited.add(set);
    const privatePaths = lendFiles();
    try {
      if (!isRestored || !set.isComplete) await this.install(set, commands, run, privatePaths);
    } catch (error) {
      if (!(error instanceof InstallFailed) || !isRestored || set.paths.length === 0) throw error;
      this.inherited.delete(set);
      set.discard();
      return false;
    }
    this.inUse = { set, hasPrivateFiles: privatePaths.length > 0 };
    return true;
  }

  /** Takes the dependencies out of the checkout. */
  putAway(): void {
    const { inUse } = this;
    this.inUse = undefined;
    inUse?.set.park({ cleanNow: inUse.hasPrivateFiles });
  }

  wereInherited(tree: string): boolean {
    const set = this.setsByTree.get(tree);
    return set !== undefined && this.inherited.has(set);
  }

  /** Call it once the dependencies have been put away. */
  discardInherited(tree: string): void {
    const set = this.setsByTree.get(tree);
    if (set && this.inherited.delete(set)) set.discard();
  }

  private openSet(key: string): DependencySet {
    const { kept, parked } = this.storage.open();
    const set = new DependencySet(this.repository.folder, join(kept, "sets", key), join(parked, "working", key));
    this.sets.set(key, set);
    return set;
  }

  private async install(
    set: DependencySet,
    commands: string[],
    run: Installation["run"],
    privatePaths: string[],
  ): Promise<void> {
    const present = await this.repository.untracked();
    this.lastInstalled = undefined;
    for (const command of commands) await run(command);
    const [untracked, edited] = await Promise.all([
      this.repository.untracked(),
      this.repository.git(["ls-files", "-z", "--modified"]),
    ]);
    const paths = untracked.filter((path) => this.isDependency(path) && !privatePaths.includes(path));
    const built = untracked.filter((path) => !paths.includes(path) && !present.includes(path));
    const isComplete =
      built.every((path) => BYPRODUCT.test(basename(path))) &&
      nulSeparated(edited).every((path) => LOCK_FILE.test(path)) &&
      !commands.some((command) => READS_THE_CODE.test(command));
    set.save(paths, isComplete, privatePaths);
    this.lastInstalled = set;
    this.removeOldSets();
  }

  private isDependency(path: string): boolean {
    return DEPENDENCY.test(path) || LOCK_FILE.test(path) || this.furtherFolders.includes(path);
  }

  private removeOldSets(): void {
    const { kept, parked } = this.storage.open();
    const usedAt = (key: string): number => statSync(join(kept, "sets", key)).mtimeMs;
    const keys = ifPresent(() => readdirSync(join(kept, "sets"))) ?? [];
    const latest = keys.sort((a, b) => usedAt(b) - usedAt(a)).slice(0, SETS_KEPT);
    for (const folder of [join(kept, "sets"), join(parked, "working")]) {
      for (const key of ifPresent(() => readdirSync(folder)) ?? []) {
        if (!latest.includes(key) && !this.sets.has(key)) removeFolder(join(folder, key));
      }
    }
  }
}
