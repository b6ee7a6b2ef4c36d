import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readCache, touch, writeCache } from "../../system/files.ts";
import { compareListings, copyFiles, type Listing, listFiles, movePaths, removeFiles } from "./listing.ts";
import { removeFolder } from "./sweep.ts";

interface Manifest {
  /** The outermost paths that the install made, such as `node_modules`. */
  paths: string[];
  /** False where installing also built something from the code, so that it has to be done for each tree. */
  isComplete: boolean;
  /** The working copy as it was before any check ran. */
  files: [string, string][];
}

/**
 * What one install made, in two copies. Checks use the working copy, which moves in and out of the checkout by
 * renaming. They never see the original, from which every file that they changed is put back.
 */
export class DependencySet {
  private readonly manifestFile: string;
  private readonly original: string;
  private manifest?: Manifest;

  constructor(
    private readonly checkout: string,
    private readonly kept: string,
    /** Where the working copy waits, on the checkout's file system. */
    private readonly parked: string,
  ) {
    this.manifestFile = join(kept, "manifest.json");
    this.original = join(kept, "original");
    this.manifest = readCache(this.manifestFile);
  }

  get isComplete(): boolean {
    return this.manifest?.isComplete === true;
  }

  get paths(): string[] {
    return this.manifest?.paths ?? [];
  }

  /** Puts the files into the checkout exactly as they were installed, or else returns false and puts none. */
  restore(): boolean {
    const { manifest, checkout } = this;
    if (!manifest || manifest.paths.some((path) => existsSync(join(checkout, path)))) return false;
    try {
      movePaths(this.parked, checkout, manifest.paths);
      const expected: Listing = new Map(manifest.files);
      const { changed, removed } = this.removeAdditions(expected);
      const repaired = copyFiles(this.original, checkout, [...changed, ...removed]);
      if (repaired.size > 0) this.writeManifest({ ...manifest, files: [...new Map([...expected, ...repaired])] });
      touch(this.kept, new Date());
      return true;
    } catch {
      // The original is missing or damaged, and the install is the way to get it again.
      for (const path of manifest.paths) removeFolder(join(checkout, path));
      this.discard();
      return false;
    }
  }

  /** Notes what an install has just made. `privatePaths` are no part of it, even if they are inside `paths`. */
  save(paths: string[], isComplete: boolean, privatePaths: string[]): void {
    this.discard();
    const files = listFiles(this.checkout, paths, (path) => privatePaths.includes(path));
    try {
      // An install that runs each time would be copied each time.
      if (isComplete) copyFiles(this.checkout, this.original, [...files.keys()]);
    } catch {
      // On a full disk the working copy still serves until a check changes it.
      removeFolder(this.original);
    }
    this.writeManifest({ paths, isComplete, files: [...files] });
  }

  /** Takes the working copy out of the checkout. `cleanNow` is for when a check may have put a secret into it. */
  park({ cleanNow = false } = {}): void {
    if (!this.manifest) return;
    if (cleanNow) {
      const { changed } = this.removeAdditions(new Map(this.manifest.files));
      for (const path of changed) removeFolder(join(this.checkout, path));
    }
    removeFolder(this.parked);
    movePaths(this.checkout, this.parked, this.manifest.paths);
  }

  discard(): void {
    this.manifest = undefined;
    rmSync(this.manifestFile, { force: true });
    removeFolder(this.kept);
    removeFolder(this.parked);
  }

  private removeAdditions(expected: Listing): { changed: string[]; removed: string[] } {
    const found = listFiles(this.checkout, this.paths);
    const difference = compareListings(expected, found);
    removeFiles(this.checkout, found, difference.added);
    return difference;
  }

  private writeManifest(manifest: Manifest): void {
    this.manifest = manifest;
    writeCache(this.manifestFile, manifest);
  }
}
