// What a check builds is needed by the checks after it, and must not help any other. It is saved, so that it can be
// taken away and brought back without running the check again.
import { join } from "node:path";
import { errorCode } from "../../system/errors.ts";
import { compareListings, copyFiles, type Listing, listFiles, removeFiles } from "./listing.ts";
import type { ThrowawayRepository } from "./repository.ts";
import { removeFolder } from "./sweep.ts";

/** Matches a part of the path of what tools write for themselves or for people, and not for a later check. */
const REPORT = /cache|^\.?coverage|^\.nyc_output$|^\.vite(?:-temp|st)?$|\.log$|\.tsbuildinfo$|^test-results$/i;

/** What one run of a check did to the files that git does not track. */
export interface Products {
  /** Holds copies of the files that it wrote. */
  folder: string;
  written: string[];
  removed: string[];
  /** Whether it did more than write reports and caches. */
  isBuild: boolean;
}

/** A test of permissions may leave a file that cannot be read, and a server may remove one at any moment. */
function copyIfReadable(fromRoot: string, toRoot: string, path: string): boolean {
  try {
    copyFiles(fromRoot, toRoot, [path]);
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "EACCES") return false;
    throw error;
  }
}

/** Follows the untracked files of a checkout, from when it has been prepared until it shows another tree. */
export class ProductTracker {
  private prepared: Listing = new Map();
  private current: Listing = new Map();
  private applied: Products[] = [];
  private saved = 0;

  constructor(
    private readonly repository: ThrowawayRepository,
    private readonly store: string,
    private readonly skip: (path: string) => boolean,
  ) {
    this.removeSaved();
  }

  /** `isPlain` says that the checkout has only the tree's own files. */
  async begin({ isPlain }: { isPlain: boolean }): Promise<void> {
    this.prepared = isPlain ? new Map() : await this.list();
    this.current = this.prepared;
    this.applied = [];
  }

  /** Saves what the check that has just run left. */
  async save(): Promise<Products> {
    const listing = await this.list();
    const { added, changed, removed } = compareListings(this.current, listing);
    const folder = join(this.store, String(++this.saved));
    const written = [...changed, ...added].filter((path) => copyIfReadable(this.repository.folder, folder, path));
    // A folder that was made only to hold a cache, as node_modules can be, is no build.
    const parents = new Set(written.map((path) => path.slice(0, path.lastIndexOf("/") + 1)));
    const isBuild = [...written, ...removed].some(
      (path) => !parents.has(`${path}/`) && !path.split("/").some((name) => REPORT.test(name)),
    );
    const products = { folder, written, removed, isBuild };
    this.current = listing;
    this.applied.push(products);
    return products;
  }

  /**
   * Leaves the checkout with these products and no others. It returns false where that takes preparing it again.
   * With `hasServers` it removes nothing, since a file that appeared during a check may be a server's.
   */
  switchTo(wanted: Products[], { hasServers }: { hasServers: boolean }): boolean {
    const unwanted = this.applied.filter((products) => !wanted.includes(products));
    if (hasServers) {
      if (unwanted.some(({ isBuild }) => isBuild)) return false;
    } else if (unwanted.some(({ written, removed }) => written.length + removed.length > 0)) {
      if (!this.removeAll()) return false;
    }
    for (const products of wanted) {
      if (!this.applied.includes(products)) this.apply(products);
    }
    return true;
  }

  removeSaved(): void {
    removeFolder(this.store);
  }

  private removeAll(): boolean {
    const { added, changed, removed } = compareListings(this.prepared, this.current);
    if (changed.length + removed.length > 0) return false;
    try {
      removeFiles(this.repository.folder, this.current, added);
    } catch {
      // A check left a read-only folder, which only a full sweep removes.
      return false;
    }
    this.current = this.prepared;
    this.applied = [];
    return true;
  }

  private apply(products: Products): void {
    const root = this.repository.folder;
    removeFiles(root, this.current, products.removed);
    this.current = new Map([...this.current, ...copyFiles(products.folder, root, products.written)]);
    for (const path of products.removed) this.current.delete(path);
    this.applied.push(products);
  }

  private async list(): Promise<Listing> {
    return listFiles(this.repository.folder, await this.repository.untracked(), this.skip);
  }
}
