// A repository that borrows the project's objects and shares nothing else: no branch, config, hook or remote.
import { cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Checkout, checkoutsAround } from "../../project/repository.ts";
import { git, nulSeparated, WITHOUT_HOOKS } from "../../system/git.ts";

const IDENTITY = ["-c", "user.name=agentstate", "-c", "user.email=agentstate@localhost"];

export const removeFolder = (folder: string): void => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });

export class ThrowawayRepository {
  private submodules: ThrowawayRepository[] = [];
  private isUsed = false;

  constructor(
    private readonly source: Checkout,
    readonly folder: string,
  ) {}

  git(...args: string[]): Promise<string> {
    // With both paths given, a check that removed .git cannot turn these commands on some repository above.
    const paths = [`--git-dir=${join(this.folder, ".git")}`, `--work-tree=${this.folder}`];
    return git([...paths, ...WITHOUT_HOOKS, ...args], { cwd: this.folder });
  }

  /** Written as files, which is quicker than `git init` and undoes whatever a check did to the settings. */
  private writeGitFolder(tree: string, head: string | undefined): void {
    const dotGit = join(this.folder, ".git");
    const { commonDir } = this.source;
    for (const folder of ["objects/info", "refs"]) mkdirSync(join(dotGit, folder), { recursive: true });
    writeFileSync(join(dotGit, "objects/info/alternates"), `${join(commonDir, "objects")}\n`);
    writeFileSync(join(dotGit, "HEAD"), `${head ?? "ref: refs/heads/main"}\n`);
    const settings = [
      "[core]\nrepositoryformatversion = 1\nfsmonitor = false\nsparseCheckout = false\nhooksPath = /dev/null",
      `[extensions]\nobjectformat = ${tree.length === 64 ? "sha256" : "sha1"}`,
      `[lfs]\nstorage = ${JSON.stringify(join(commonDir, "lfs"))}`,
    ];
    writeFileSync(join(dotGit, "config"), `${settings.join("\n")}\n`);
    // Builds read their version from tags.
    for (const name of ["shallow", "packed-refs", "refs/tags"])
      if (existsSync(join(commonDir, name))) cpSync(join(commonDir, name), join(dotGit, name), { recursive: true });
  }

  /** Leaves exactly the files of `tree`, and nothing else. */
  async show(tree: string, head?: string): Promise<void> {
    for (const { folder } of this.submodules.splice(0)) removeFolder(folder);
    this.writeGitFolder(tree, head);
    await this.git("read-tree", "--reset", "-u", "--no-recurse-submodules", tree);
    if (this.isUsed) await this.git("clean", "-ffdxq");
    this.isUsed = true;
    if (existsSync(join(this.folder, ".gitmodules"))) await this.showSubmodules();
  }

  /** From the person's own clones, so that nothing is fetched. One that they have not initialised stays empty. */
  private async showSubmodules(): Promise<void> {
    for (const entry of nulSeparated(await this.git("ls-files", "--stage", "-z"))) {
      const [, commit, path] = entry.match(/^160000 (\w+) \d\t(.+)/s) ?? [];
      if (!commit || !path) continue;
      const root = join(this.source.root, path);
      const [source] = checkoutsAround(root);
      if (source?.root !== root) continue;
      const submodule = new ThrowawayRepository(source, join(this.folder, path));
      this.submodules.push(submodule);
      await submodule.show(commit, commit);
    }
  }

  /** Makes HEAD hold the files, for checks that ask git what is committed. */
  async commit(tree: string, parent: string | undefined): Promise<void> {
    const args = ["commit-tree", "--no-gpg-sign", "-m", "The code under evaluation", ...(parent ? ["-p", parent] : [])];
    writeFileSync(join(this.folder, ".git", "HEAD"), `${await this.git(...IDENTITY, ...args, tree)}\n`);
  }

  /** Absolute paths. An untracked folder is one path, ending in a slash. */
  async untracked(): Promise<string[]> {
    const own = nulSeparated(await this.git("ls-files", "-z", "--others", "--directory"));
    const inner = await Promise.all(this.submodules.map((submodule) => submodule.untracked()));
    return [...own.map((path) => `${this.folder}/${path}`), ...inner.flat()];
  }
}
