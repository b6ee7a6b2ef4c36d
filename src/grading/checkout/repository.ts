// A repository that borrows the project's objects and shares nothing else: no branch, config, hook or remote.
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { objectFolders } from "../../project/private-store.ts";
import { type Checkout, checkoutsAround } from "../../project/repository.ts";
import { ifPresent } from "../../system/files.ts";
import { git, nulSeparated, tryGit, WITHOUT_HOOKS } from "../../system/git.ts";
import { discard, type Listings, seal, sweep } from "./sweep.ts";

const hashOf = (tree: string): string => (tree.length === 64 ? "sha256" : "sha1");

export class ThrowawayRepository {
  private submodules: ThrowawayRepository[] = [];
  private readonly listings: Listings = new Map();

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
  private writeGitFolder(tree: string, head: string | undefined): void {
    const dotGit = join(this.folder, ".git");
    const { commonDir } = this.source;
    for (const folder of ["objects/info", "refs"]) mkdirSync(join(dotGit, folder), { recursive: true });
    writeFileSync(join(dotGit, "objects/info/alternates"), `${objectFolders(this.source).join("\n")}\n`);
    writeFileSync(join(dotGit, "HEAD"), `${head ?? "ref: refs/heads/main"}\n`);
    const settings = [
      "[core]\nrepositoryformatversion = 1\nfsmonitor = false\nsparseCheckout = false\nhooksPath = /dev/null",
      "splitIndex = false\nignoreStat = false\ncheckStat = default\n[index]\nversion = 2",
      `[extensions]\nobjectformat = ${hashOf(tree)}`,
      `[lfs]\nstorage = ${JSON.stringify(join(commonDir, "lfs"))}`,
    ];
    writeFileSync(join(dotGit, "config"), `${settings.join("\n")}\n`);
    // Builds read their version from tags.
    const hasLooseTags = ifPresent(() => readdirSync(join(commonDir, "refs/tags")))?.length;
    for (const name of ["shallow", "packed-refs", ...(hasLooseTags ? ["refs/tags"] : [])])
      if (existsSync(join(commonDir, name))) cpSync(join(commonDir, name), join(dotGit, name), { recursive: true });
  }

  /** Leaves exactly the files of `tree`, and nothing else. */
  async show(tree: string, head?: string): Promise<void> {
    const earlier = this.clear();
    const hadAttributes = this.hasAttributes();
    const checkOut = async (): Promise<void> => {
      this.writeGitFolder(tree, head);
      rmSync(`${this.index}.lock`, { force: true });
      await this.git(["read-tree", "--reset", "-u", "--no-recurse-submodules", tree], { GIT_INDEX_FILE: this.index });
    };
    await checkOut();
    // Attributes decide how a file is written, and git leaves the files that it has written already.
    if (earlier && earlier !== tree && (hadAttributes || this.hasAttributes())) {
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

  private hasAttributes(): boolean {
    return ifPresent(() => readFileSync(this.index))?.includes(".gitattributes") === true;
  }

  /** From the person's own clones, so that nothing is fetched. One that they have not initialised stays empty. */
  private async showSubmodules(): Promise<void> {
    for (const entry of nulSeparated(await this.git(["ls-files", "--stage", "-z"]))) {
      const [, commit, path] = entry.match(/^160000 (\w+) \d\t(.+)/s) ?? [];
      if (!commit || !path) continue;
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

  /** Absolute paths. An untracked folder is one path, ending in a slash. */
  async untracked(): Promise<string[]> {
    const own = nulSeparated(await this.git(["ls-files", "-z", "--others", "--directory"]));
    const inner = await Promise.all(this.submodules.map((submodule) => submodule.untracked()));
    return [...own.map((path) => `${this.folder}/${path}`), ...inner.flat()];
  }
}
