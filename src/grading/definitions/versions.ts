import { posix } from "node:path";
import type { Checkout } from "../../project/repository.ts";
import { gitIn, tryGitIn } from "../../project/trees.ts";
import { nulSeparated } from "../../system/git.ts";
import type { FileChange } from "../diff.ts";

/** The files as the work found them and as it left them. Nothing is read until it is asked for. */
export interface Versions {
  before(path: string): Promise<string | undefined>;
  after(path: string): Promise<string | undefined>;
  isAdded(path: string): boolean;
  /** The paths that the starting code had. */
  paths(): Promise<string[]>;
  named(name: string): Promise<string[]>;
}

export function versionsOf(project: Checkout, base: string, code: string, changes: FileChange[]): Versions {
  const texts = new Map<string, Promise<string | undefined>>();
  const read = (tree: string, path: string): Promise<string | undefined> => {
    const name = `${tree}:${path}`;
    const text =
      texts.get(name) ??
      tryGitIn(project, ["cat-file", "blob", name]).then(({ code, stdout }) =>
        code === 0 ? String(stdout) : undefined,
      );
    texts.set(name, text);
    return text;
  };
  const touched = new Set(changes.flatMap(({ before, after }) => [before?.path, after?.path]));
  let listing: Promise<string[]> | undefined;
  const paths = (): Promise<string[]> => {
    listing ??= gitIn(project, ["ls-tree", "-r", "-z", "--name-only", base]).then(nulSeparated);
    return listing;
  };
  return {
    before: (path) => read(base, path),
    after: (path) => read(touched.has(path) ? code : base, path),
    isAdded: (path) => changes.some(({ before, after }) => after?.path === path && before?.path !== path),
    paths,
    named: async (name) => (await paths()).filter((path) => posix.basename(path) === name),
  };
}
