// Keeps the files that agentstate makes away from the project's packers, formatters and linters. The state's own folder
// has its settings in store/tool-settings.ts.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Placement } from "../agents/install.ts";
import { storeFolder } from "../project/private-store.ts";
import type { Location } from "../store/location.ts";
import { BIOME_SETTINGS, CARGO_STUB } from "../store/tool-settings.ts";
import { readIfPresent, readPlainFile } from "../system/files.ts";
import { askGit, nulSeparated } from "../system/git.ts";
import { parse } from "../system/jsonc.lib.ts";
import { isInside } from "./placing/plan.ts";

/** Says whether a file is, or is about to be, one that agentstate made. */
type IsOwn = (file: string) => boolean;

const linesOf = (text: string): string[] => text.split("\n").map((line) => line.trim());

/** Adds the comments that make formatters and linters pass a file by, whatever their settings are. */
export function withIgnoreComments(placement: Placement): Placement {
  if (placement.format !== "whole") return placement;
  const { path, text } = placement;
  if (path.endsWith(".js")) {
    const heading = ["format", "lint", "assist"].map((part) => `// biome-ignore-all ${part}: generated\n`).join("");
    // Prettier's comment covers one statement, so the plugin is a single function.
    const code = text.replace(/^export /m, "// prettier-ignore\n$&");
    return { ...placement, text: `${heading}/* eslint-disable */\n${code}` };
  }
  if (basename(path) !== "SKILL.md") return placement;
  const marked = text
    .replace(/^description:/m, "# prettier-ignore\n$&")
    .replace("\n---\n\n", "$&<!-- markdownlint-disable -->\n<!-- prettier-ignore-start -->\n\n");
  return { ...placement, text: `${marked}\n<!-- prettier-ignore-end -->\n` };
}

const readPackage = (root: string): { files?: unknown; private?: unknown; name?: unknown; version?: unknown } =>
  parse(readIfPresent(join(root, "package.json")) ?? "") ?? {};

/** A `files` list leaves the top folder's other files out, and npm publishes no package that is private or has no version. */
function publishesTopFolder(root: string): boolean {
  const manifest = readPackage(root);
  return Boolean(manifest.version) && !manifest.private && !manifest.files;
}

/** npm, pnpm and Yarn read an ignore file in every folder. */
function hideFromPackers(root: string, file: string, isOwn: IsOwn): Placement[] {
  const folder = dirname(file);
  if (folder === root && !publishesTopFolder(root)) return [];
  // They read `.gitignore` only where there is no `.npmignore`.
  const path = join(folder, existsSync(join(folder, ".npmignore")) ? ".npmignore" : ".gitignore");
  const covering = ["*", basename(file), ...(basename(file).startsWith(".") ? [".*"] : [])];
  const isIgnored = linesOf(readIfPresent(path) ?? "").some((line) => covering.includes(line));
  if (!isOwn(path) && (isIgnored || !existsSync(join(root, "package.json")))) return [];
  // Yarn 2 and later start the first pattern at the package's top. Only they understand the second.
  const lines = `/${basename(file)}\n./${basename(file)}`;
  return [{ path, format: "text", lines, purpose: `keep ${basename(file)} out of npm packages` }];
}

/** Patterns such as `*.md`, which can match a record at any depth. */
const REACHES_RECORDS = /^(?:\.?\/)?(?:\*\*?\/)*\*+(?:\.(?:md|\*|\{.*\bmd\b.*\}))?$/;

/** In pnpm 10 and Yarn, a pattern in `files` overrules the ignore files in a folder. */
function hideFromFilesList(root: string, folders: string[], clientPaths: string[]): Placement[] {
  const { files, private: isPrivate } = readPackage(root);
  if (isPrivate || !Array.isArray(files) || !files.some((pattern) => REACHES_RECORDS.test(pattern))) return [];
  // Yarn 1 must not get these entries: one that starts with `!` makes it pack every other file.
  const usesNewerYarn = readIfPresent(join(root, "yarn.lock"))?.includes("__metadata:");
  if (!usesNewerYarn && !existsSync(join(root, "pnpm-lock.yaml"))) return [];
  const patterns = [...folders.map((folder) => `${folder}/**`), ...clientPaths];
  const entries = [{ at: ["files"], items: patterns.map((pattern) => `!${pattern}`) }];
  return [{ path: join(root, "package.json"), format: "json", entries, purpose: "keep the state out of packages" }];
}

/** The commands of a MANIFEST.in that take files from every folder, or from the hidden ones. */
const TAKES_EVERY_FOLDER =
  /^\s*(?:graft\s+(?:\.\/?|\*+)\s*$|(?:global-include|recursive-include\s+(?:\.\/?|\*+))\s(?:.*\s)?\*(?:\.md|\.\*)?(?:\s|$))/m;

/** setuptools reads no ignore file, and of its commands the last one counts. */
function hideFromSetuptools(root: string, folders: string[], clientPaths: string[]): Placement[] {
  const path = join(root, "MANIFEST.in");
  if (!TAKES_EVERY_FOLDER.test(readIfPresent(path) ?? "")) return [];
  const lines = [...folders.map((folder) => `prune ${folder}`), ...clientPaths.map((file) => `exclude ${file}`)];
  return lines.map((line) => ({ path, format: "text", lines: line, purpose: "keep the state out of Python packages" }));
}

/** A pattern in Cargo's `include`, such as `*.md`, matches at any depth. A skill's folder holds nothing of the person's. */
function hideFromCargo(root: string, files: string[]): Placement[] {
  if (!/^\s*(?:package\.)?include\b/m.test(readIfPresent(join(root, "Cargo.toml")) ?? "")) return [];
  return files
    .filter((file) => basename(file) === "SKILL.md")
    .map((file) => ({ path: join(dirname(file), "Cargo.toml"), format: "whole", text: CARGO_STUB }));
}

/** Biome takes a skill's front matter for headings. Told to use git's ignore files, it never sees the skill. */
function hideFromBiome(root: string, files: string[]): Placement[] {
  const settings = readIfPresent(join(root, "biome.json")) ?? readIfPresent(join(root, "biome.jsonc"));
  if (settings === undefined || /"useIgnoreFile"\s*:\s*true/.test(settings)) return [];
  return files
    .filter((file) => basename(file) === "SKILL.md")
    .map((file) => ({ path: join(dirname(file), "biome.json"), format: "whole", text: BIOME_SETTINGS }));
}

const FIRST_LINE = "# Added by agentstate. If you add to this file and git does not show it, run `agentstate init`.";
const LAST_LINE = "# End of agentstate's lines.";

/** Docker's patterns start at the top of the context, and one that matches a folder covers all that is in it. */
function dockerIgnores(rules: string[], path: string): boolean {
  const covering = [path, path.split("/")[0], "*", "**", ".*"];
  return rules.some((rule) => covering.includes(rule.replace(/^(\*\*|\.)?\/|\/\*{0,2}$/g, "")));
}

const isDockerfile = (path: string): boolean =>
  /^(Docker|Container)file(\.|$)|\.Dockerfile$/i.test(basename(path)) && !path.endsWith(".dockerignore");

const COPIES_WHOLE_CONTEXT = /^\s*(?:COPY|ADD)\s+(?:--(?!from)\S+\s+)*(?:\[\s*)?"?(?:\.\/?|\/|(?:\.\/)?\*)["\s]/im;

/** The ignore files that builds from the top folder read. A Dockerfile anywhere can be built from there. */
async function findDockerIgnoreFiles(root: string): Promise<string[]> {
  const patterns = [":(icase)*/*dockerfile*", ":(icase)*/containerfile*"];
  const tracked = nulSeparated(await askGit(["ls-files", "-z", "--", ...patterns], { cwd: root }));
  const below = tracked.filter((path) => COPIES_WHOLE_CONTEXT.test(String(readPlainFile(join(root, path)) ?? "")));
  const dockerfiles = [...readdirSync(root), ...below].filter(isDockerfile);
  // A Dockerfile's own ignore file takes the place of the context's.
  const ownFiles = dockerfiles.map((path) => join(root, `${path}.dockerignore`));
  return [...new Set(ownFiles.map((path) => (existsSync(path) ? path : join(root, ".dockerignore"))))];
}

/** `COPY . .` would put the session records in the image. */
function hideFromDocker(path: string, statePaths: string[], clientPaths: string[], isOwn: IsOwn): Placement[] {
  const rules = linesOf(readIfPresent(path) ?? "");
  if (rules.includes(FIRST_LINE))
    rules.splice(rules.indexOf(FIRST_LINE), rules.indexOf(LAST_LINE) - rules.indexOf(FIRST_LINE));
  const isMissing = (each: string): boolean => !dockerIgnores(rules, each);
  // The clients' files hold nothing private, and are no reason to change a file of the person's.
  const missing = isOwn(path) ? [...statePaths, ...clientPaths, ".dockerignore"] : statePaths.filter(isMissing);
  if (missing.length === 0) return [];
  const lines = [FIRST_LINE, ...missing, LAST_LINE].join("\n");
  return [{ path, format: "text", lines, purpose: `keep ${missing.join(" and ")} out of Docker images` }];
}

/** Hatchling packs all that the top `.gitignore` and `.hgignore` do not name, and only the second is free to use. */
function hideFromHatch(root: string, paths: string[]): Placement[] {
  if (!readIfPresent(join(root, "pyproject.toml"))?.includes("hatchling.build")) return [];
  const lines = [FIRST_LINE, "syntax: glob", ...paths.map((path) => `/${path}`)].join("\n");
  return [{ path: join(root, ".hgignore"), format: "text", lines, purpose: "keep the state out of Python packages" }];
}

/** The ignore files for one checkout. `files` are those that agentstate puts in it, with absolute paths. */
export async function ignoreFiles(
  { folder, history, project }: Location,
  root: string,
  files: string[],
  isOwn: IsOwn,
): Promise<Placement[]> {
  const fromRoot = (path: string): string => relative(root, path).replaceAll(sep, "/");
  const ownPaths = (placements: Placement[]): string[] =>
    [...new Set(placements.map(({ path }) => path))].filter(isOwn);
  const besideSkills = [...hideFromBiome(root, files.filter(isOwn)), ...hideFromCargo(root, files.filter(isOwn))];
  const own = [...new Set([...files, ...ownPaths(besideSkills)])].filter(isOwn);
  const dockerIgnoreFiles = await findDockerIgnoreFiles(root);
  const ownDockerFiles = dockerIgnoreFiles.filter(isOwn);
  const forPackers = [...own, ...ownDockerFiles].flatMap((file) => hideFromPackers(root, file, isOwn));
  const clientPaths = [...own, ...ownPaths(forPackers)].map(fromRoot);
  const statePaths = [folder, history, storeFolder(project)].filter((path) => isInside(root, path)).map(fromRoot);
  const allButState = [...clientPaths, ...ownDockerFiles.map(fromRoot)];
  // npm's kin leave `.git` out by themselves, but setuptools does not. A worktree has no state folder.
  const stateFolder = statePaths.filter((path) => path === fromRoot(folder));
  return [
    ...besideSkills,
    ...forPackers,
    ...dockerIgnoreFiles.flatMap((path) => hideFromDocker(path, statePaths, clientPaths, isOwn)),
    ...hideFromHatch(root, [...statePaths, ...allButState]),
    ...(stateFolder.length > 0 ? hideFromFilesList(root, stateFolder, allButState) : []),
    ...(stateFolder.length > 0 ? hideFromSetuptools(root, statePaths, allButState) : []),
  ];
}
