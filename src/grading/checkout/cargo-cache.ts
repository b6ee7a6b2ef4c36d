// Cargo judges what to compile again by the times of files, and never removes a program whose source has gone. So only
// its work on published crates is kept, and the project's own crates are compiled for each tree.
import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { ifPresent, readCache, readIfPresent, writeCache } from "../../system/files.ts";
import { parse } from "../../system/toml.lib.ts";
import { movePaths } from "./listing.ts";
import type { ThrowawayRepository } from "./repository.ts";
import type { Storage } from "./storage.ts";
import { removeFolder } from "./sweep.ts";

/** These folders have an entry for each crate. Cargo compiles a crate whose entry is missing. */
const PER_CRATE = [".fingerprint", "build"];
const INTERMEDIATE = [...PER_CRATE, "deps", "incremental"];
const INTERMEDIATE_PATH = /(?:^|\/)target\/(?:[^/]+\/){1,2}(?:\.fingerprint|build|deps|incremental)$/;

const listFolder = (folder: string): string[] => ifPresent(() => readdirSync(folder)) ?? [];

/** The names of the crates that come from a registry or a git commit, and so never change. */
function readPublishedCrates(lockFile: string): Set<string> {
  let crates: { name: string; source?: string }[];
  try {
    crates = [...parse(readIfPresent(lockFile) ?? "").package];
  } catch {
    return new Set();
  }
  const own = new Set(crates.filter(({ source }) => !source).map(({ name }) => name));
  return new Set(crates.map(({ name }) => name).filter((name) => !own.has(name)));
}

export class CargoCache {
  private isInUse = false;
  private isInherited?: boolean;

  constructor(
    private readonly repository: ThrowawayRepository,
    private readonly storage: Storage,
  ) {}

  /** Whether this is a folder that only Cargo reads, and that is no check's product. */
  holds(path: string): boolean {
    return this.isInUse && INTERMEDIATE_PATH.test(path);
  }

  /** Gives whether it put anything into the checkout. */
  provide(): boolean {
    // Vendored crates count as published, and yet the work can edit them.
    if (!this.repository.mayTrack("Cargo.toml") || this.repository.mayTrack(".cargo-checksum.json")) return false;
    const paths = readCache<string[]>(this.pathsFile) ?? [];
    const root = this.repository.folder;
    const fitting = paths.filter((path) => {
      const crate = path.slice(0, path.lastIndexOf("target/"));
      return existsSync(join(root, crate, "Cargo.toml")) && !existsSync(join(root, path));
    });
    movePaths(this.folder, root, fitting);
    this.discard();
    this.isInherited ??= fitting.length > 0;
    this.isInUse = true;
    return fitting.length > 0;
  }

  async putAway(): Promise<void> {
    if (!this.isInUse) return;
    this.isInUse = false;
    const targets = (await this.repository.untracked()).filter((path) => posix.basename(path) === "target");
    const paths = targets.flatMap((target) => this.pruneTarget(target));
    movePaths(this.repository.folder, this.folder, paths);
    writeCache(this.pathsFile, paths);
  }

  get wasInherited(): boolean {
    return this.isInherited === true;
  }

  /** Call it once the cache has been put away. */
  discardInherited(): void {
    if (this.wasInherited) this.discard();
    this.isInherited &&= false;
  }

  private get folder(): string {
    return join(this.storage.open().parked, "cargo");
  }

  private get pathsFile(): string {
    return join(this.folder, "paths.json");
  }

  private discard(): void {
    removeFolder(this.folder);
  }

  /** Makes Cargo forget the project's own crates, and gives the folders that are worth keeping. */
  private pruneTarget(target: string): string[] {
    const root = this.repository.folder;
    const published = readPublishedCrates(join(root, target, "..", "Cargo.lock"));
    if (published.size === 0) return [];
    // A profile is `target/debug`, or `target/<platform>/debug`.
    const listInside = (path: string): string[] => listFolder(join(root, path)).map((name) => `${path}/${name}`);
    const profiles = listInside(target)
      .flatMap((path) => [path, ...listInside(path)])
      .filter((path) => existsSync(join(root, path, ".fingerprint")));
    for (const profile of profiles) {
      for (const entry of PER_CRATE.flatMap((name) => listInside(`${profile}/${name}`))) {
        const crate = posix.basename(entry).replace(/-[0-9a-f]{16}$/, "");
        if (!published.has(crate)) removeFolder(join(root, entry));
      }
    }
    return profiles.flatMap((profile) => INTERMEDIATE.map((name) => `${profile}/${name}`));
  }
}
