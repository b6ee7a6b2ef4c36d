// What a checkout takes over from the project's repository, so that git writes the same files there.
import { delimiter, join } from "node:path";
import { objectFolders } from "../../project/private-store.ts";
import type { Checkout } from "../../project/repository.ts";
import { readIfPresent } from "../../system/files.ts";
import { askGit, git, nulSeparated, WITHOUT_HOOKS } from "../../system/git.ts";
import { shellQuote } from "../../system/text.ts";

export interface SourceSettings {
  /** Sections for the checkout's config: the filters, and the settings that decide how a file is written. */
  config: string;
  attributes: string;
  /** The lines of a packed-refs file. Builds read their version from tags, and some checks compare with a branch. */
  refs: string;
  /** The filters that may decrypt what they write. */
  secretFilters: string[];
  /** The remote that has the objects which a partial clone lacks. */
  promisor?: string;
  /** Whether `core.hooksPath` is set, perhaps for all of the person's repositories. */
  hasHooksPath: boolean;
}

const WANTED_KEYS =
  "^(filter\\..+|core\\.(autocrlf|eol|symlinks|attributesfile|hookspath)|remote\\..+\\.promisor|extensions\\.partialclone)$";

function quoteConfig(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/** A filter finds its keys, its store and its own script through the repository that it runs in. */
function runInProject(root: string, command: string, expandsPercent: boolean): string {
  const folder = shellQuote(expandsPercent ? root.replaceAll("%", "%%") : root);
  return `cd ${folder} || exit; unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE; ${command}`;
}

export async function readSourceSettings({ root, commonDir }: Checkout): Promise<SourceSettings> {
  const refFolders = ["refs/heads", "refs/remotes", "refs/tags"];
  const [entries, refs] = await Promise.all([
    askGit(["config", "-z", "--get-regexp", WANTED_KEYS], { cwd: root }),
    git(["for-each-ref", "--format=%(objectname) %(refname)", ...refFolders], { cwd: root }),
  ]);
  const sections: string[] = [];
  const filters = new Set<string>();
  let promisor: string | undefined;
  let hasHooksPath = false;
  for (const entry of nulSeparated(entries)) {
    const [, section, name = "", key = "", value = "true"] =
      entry.match(/^(\w+)\.(?:([^\n]*)\.)?([\w-]+)(?:\n(.*))?$/s) ?? [];
    if (section === "extensions") promisor ??= value;
    if (section === "remote" && value === "true") promisor ??= name;
    if (section === "core" && key === "hookspath") hasHooksPath = true;
    else if (section === "core") sections.push(`[core]\n${key} = ${quoteConfig(value)}\n`);
    if (section !== "filter") continue;
    const isCommand = ["clean", "smudge", "process"].includes(key) && value !== "";
    const setting = isCommand ? runInProject(root, value, key !== "process") : value;
    sections.push(`[filter ${quoteConfig(name)}]\n${key} = ${quoteConfig(setting)}\n`);
    filters.add(name);
  }
  return {
    config: sections.join(""),
    attributes: readIfPresent(join(commonDir, "info", "attributes")) ?? "",
    refs: refs && `${refs}\n`,
    secretFilters: [...filters].filter((name) => name !== "lfs" && /^[\w-]+$/.test(name)),
    promisor,
    hasHooksPath,
  };
}

/** Has a partial clone fetch the files of a tree that it lacks, in one request, as `git checkout` would. */
export async function fetchMissingFiles(source: Checkout, promisor: string, tree: string): Promise<void> {
  const { root } = source;
  const folders = objectFolders(source).map((folder) => JSON.stringify(folder));
  const withStore = { cwd: root, env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: folders.join(delimiter) } };
  // A clone without trees fetches them when they are read.
  await git(["ls-tree", "-r", "-d", tree], withStore);
  const objects = await git(["rev-list", "--objects", "--no-object-names", "--missing=print", tree], withStore);
  const missing = objects.split("\n").filter((line) => line.startsWith("?"));
  if (missing.length === 0) return;
  const settings = [...WITHOUT_HOOKS, "-c", "fetch.negotiationAlgorithm=noop"];
  const flags = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"];
  const input = missing.map((line) => `${line.slice(1)}\n`).join("");
  await git([...settings, "fetch", ...flags, "--", promisor], { cwd: root, input });
}
