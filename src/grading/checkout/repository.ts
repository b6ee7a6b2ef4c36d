// A repository that borrows the project's objects and filters. Nothing done in it reaches the project's refs or remotes.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { deflateSync } from "node:zlib";
import { objectFolders } from "../../project/private-store.ts";
import { type Checkout, checkoutsAround } from "../../project/repository.ts";
import { ifPresent, readIfPresent } from "../../system/files.ts";
import { git, nulSeparated, tryGit, WITHOUT_HOOKS } from "../../system/git.ts";
import { fetchMissingFiles, readSourceSettings, type SourceSettings } from "./source.ts";
import { discard, type Listings, seal, sweep } from "./sweep.ts";

const hashOf = (tree: string): string => (tree.length === 64 ? "sha256" : "sha1");

export class ThrowawayRepository {
  private submodules: ThrowawayRepository[] = [];
  private readonly listings: Listings = new Map();
  private settings?: SourceSettings;

  constructor(
    private readonly source: Checkout,
    readonly folder: string,
    /** Where the index that goes with the files is kept. Checks get a copy. */
    private readonly index: string,
  ) {}

  git(args: string[], env?: NodeJS.ProcessEnv): Promise<string> {
    // With both paths given, a check that removed .git cannot turn these commands on some repository above.
    const paths = [`--git-dir=${join(this.folder, ".git")}`, `--work-tree=${this.folder}`];
    return git([...paths, ...WITHOUT_HOOKS, ...args], { cwd: this.folder, env });
  }

  /** Written as files, which is quicker than `git init`. */
  private writeGitFolder(tree: string, head: string | undefined, source: SourceSettings): void {
    const dotGit = join(this.folder, ".git");
    const { commonDir } = this.source;
    for (const folder of ["objects/info", "refs", "info", "hooks"])
      mkdirSync(join(dotGit, folder), { recursive: true });
    writeFileSync(join(dotGit, "objects/info/alternates"), `${objectFolders(this.source).join("\n")}\n`);
    writeFileSync(join(dotGit, "HEAD"), `${head ?? "ref: refs/heads/main"}\n`);
    const settings = [
      "[core]\nrepositoryformatversion = 1\nfsmonitor = false\nsparseCheckout = false",
      "splitIndex = false\nignoreStat = false\ncheckStat = default\n[index]\nversion = 2",
      `[extensions]\nobjectformat = ${hashOf(tree)}`,
      `[lfs]\nstorage = ${JSON.stringify(join(commonDir, "lfs"))}`,
    ];
    // An install may add git hooks, which must not go into a folder of the person's. Otherwise the setting stays unset,
    // because lefthook and pre-commit refuse to install with it.
    if (source.hasHooksPath) settings.push(`[core]\nhooksPath = ${JSON.stringify(join(dotGit, "hooks"))}`);
    writeFileSync(join(dotGit, "config"), `${settings.join("\n")}\n${source.config}`);
    writeFileSync(join(dotGit, "info", "attributes"), source.attributes);
    writeFileSync(join(dotGit, "packed-refs"), source.refs);
    if (existsSync(join(commonDir, "shallow"))) cpSync(join(commonDir, "shallow"), join(dotGit, "shallow"));
  }

  /** Files that an earlier evaluation wrote are of no use once a filter has changed, as `git-crypt unlock` does. */
  private async loadSettings(): Promise<SourceSettings> {
    const settings = await readSourceSettings(this.source);
    const file = `${this.index}.settings`;
    const text = settings.config + settings.attributes;
    if ((readIfPresent(file) ?? "") !== text) {
      discard(this.folder, this.index);
      writeFileSync(file, text);
    }
    return settings;
  }

  /** Leaves exactly the files of `tree`, and nothing else. */
  async show(tree: string, head?: string): Promise<void> {
    this.settings ??= await this.loadSettings();
    const { settings } = this;
    if (settings.promisor) await fetchMissingFiles(this.source, settings.promisor, tree);
    const earlier = this.clear();
    const hadAttributes = this.mayTrack(".gitattributes");
    const checkOut = async (): Promise<void> => {
      this.writeGitFolder(tree, head, settings);
      rmSync(`${this.index}.lock`, { force: true });
      await this.git(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree], { GIT_INDEX_FILE: this.index });
    };
    await checkOut();
    // Attributes decide how a file is written, and git leaves the files that it has written already.
    if (earlier && earlier !== tree && (hadAttributes || this.mayTrack(".gitattributes"))) {
      const args = ["diff-tree", "-r", "--quiet", earlier, tree, "--", "*.gitattributes"];
      if ((await tryGit(args, { cwd: this.folder })).code !== 0) {
        discard(this.folder, this.index);
        await checkOut();
      }
    }
    writeFileSync(join(this.folder, ".git", "index"), readFileSync(this.index));
    await seal(this.folder, this.index, tree);
    if (existsSync(join(this.folder, ".gitmodules"))) await this.showSubmodules();
  }

  /** Leaves only files that are as git wrote them, and gives the tree that they came from. */
  clear({ onlyAdded = false } = {}): string | undefined {
    this.submodules = [];
    return sweep(this.folder, this.index, this.listings, onlyAdded);
  }

  /** Clears the checkout until the next evaluation, and leaves no file that a filter may have decrypted. */
  async close(options: { onlyAdded: boolean }): Promise<void> {
    const filters = this.settings?.secretFilters ?? [];
    if (filters.length > 0) {
      const patterns = filters.map((name) => `:(attr:filter=${name})`);
      const hasSecrets = await this.listTracked(patterns).then(
        (files) => files.length > 0,
        () => true,
      );
      if (hasSecrets) discard(this.folder, this.index);
    }
    this.clear(options);
  }

  /** False only if no path of the tree holds this text. It starts no process. */
  mayTrack(name: string): boolean {
    return ifPresent(() => readFileSync(this.index))?.includes(name) === true;
  }

  /** The tree's entries that match git's patterns, or all of them. */
  async listTracked(patterns: string[] = []): Promise<{ mode: string; id: string; path: string }[]> {
    const output = await this.git(["ls-files", "--stage", "-z", "--", ...patterns], { GIT_INDEX_FILE: this.index });
    return nulSeparated(output).map((entry) => {
      const [mode = "", id = ""] = entry.split(" ");
      return { mode, id, path: entry.slice(entry.indexOf("\t") + 1) };
    });
  }

  /** From the person's own clones, so that nothing is fetched. One that they have not initialised stays empty. */
  private async showSubmodules(): Promise<void> {
    for (const { mode, id: commit, path } of await this.listTracked()) {
      if (mode !== "160000") continue;
      const root = join(this.source.root, path);
      const [source] = checkoutsAround(root);
      if (source?.root !== root) continue;
      const submodule = new ThrowawayRepository(source, join(this.folder, path), `${this.index}-submodule`);
      this.submodules.push(submodule);
      discard(submodule.folder, submodule.index);
      await submodule.show(commit, commit);
    }
  }

  /** Makes HEAD hold the files, for checks that ask git what is committed. */
  commit(tree: string, parent: string | undefined): void {
    const by = `agentstate <agentstate@localhost> ${Math.floor(Date.now() / 1000)} +0000`;
    const body = `tree ${tree}\n${parent ? `parent ${parent}\n` : ""}author ${by}\ncommitter ${by}\n\nThe code under evaluation\n`;
    const object = `commit ${body.length}\0${body}`;
    const id = createHash(hashOf(tree)).update(object).digest("hex");
    const folder = join(this.folder, ".git", "objects", id.slice(0, 2));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, id.slice(2)), deflateSync(object));
    writeFileSync(join(this.folder, ".git", "HEAD"), `${id}\n`);
  }

  /** Paths from the checkout's root. An untracked folder is one path. */
  async untracked(): Promise<string[]> {
    const own = nulSeparated(await this.git(["ls-files", "-z", "--others", "--directory"]));
    const paths = own.map((path) => path.replace(/\/$/, ""));
    for (const submodule of this.submodules) {
      const prefix = relative(this.folder, submodule.folder).replaceAll(sep, "/");
      for (const path of await submodule.untracked()) paths.push(`${prefix}/${path}`);
    }
    return paths;
  }
}
