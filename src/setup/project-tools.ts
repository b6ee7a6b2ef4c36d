// Keeps the files that agentstate makes away from the project's packers, formatters and linters. The state's own folder
// has its settings in store/tool-settings.ts.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Placement } from "../agents/install.ts";
import type { Location } from "../store/location.ts";
import { BIOME_SETTINGS } from "../store/tool-settings.ts";
import { readIfPresent } from "../system/files.ts";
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

/** npm, pnpm and Yarn read an ignore file in every folder. Those in the top folder are the project's own. */
function hideFromPackers(root: string, file: string, isOwn: IsOwn): Placement[] {
  const folder = dirname(file);
  if (folder === root) return [];
  // They read `.gitignore` only where there is no `.npmignore`.
  const path = join(folder, existsSync(join(folder, ".npmignore")) ? ".npmignore" : ".gitignore");
  const isIgnored = linesOf(readIfPresent(path) ?? "").some((line) => line === "*" || line === basename(file));
  if (!isOwn(path) && (isIgnored || !existsSync(join(root, "package.json")))) return [];
  // Yarn 2 and later start the first pattern at the package's top. Only they understand the second.
  const lines = `/${basename(file)}\n./${basename(file)}`;
  return [{ path, format: "text", lines, purpose: `keep ${basename(file)} out of npm packages` }];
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

/** `COPY . .` would put the session records in the image. */
function hideFromDocker(root: string, statePaths: string[], clientPaths: string[], isOwn: IsOwn): Placement[] {
  if (!readdirSync(root).some((name) => /^(Docker|Container)file(\.|$)|\.Dockerfile$/.test(name))) return [];
  const path = join(root, ".dockerignore");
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
export function ignoreFiles({ folder, history }: Location, root: string, files: string[], isOwn: IsOwn): Placement[] {
  const fromRoot = (path: string): string => relative(root, path).replaceAll(sep, "/");
  const forBiome = hideFromBiome(root, files.filter(isOwn));
  const own = [...new Set([...files, ...forBiome.map(({ path }) => path)])].filter(isOwn);
  const forPackers = own.flatMap((file) => hideFromPackers(root, file, isOwn));
  const ownIgnoreFiles = new Set(forPackers.map(({ path }) => path).filter(isOwn));
  const clientPaths = [...own, ...ownIgnoreFiles].map(fromRoot);
  const statePaths = [folder, history].filter((path) => isInside(root, path)).map(fromRoot);
  const forDocker = hideFromDocker(root, statePaths, clientPaths, isOwn);
  const dockerPaths = forDocker
    .map(({ path }) => path)
    .filter(isOwn)
    .map(fromRoot);
  const forHatch = hideFromHatch(root, [...statePaths, ...clientPaths, ...dockerPaths]);
  return [...forBiome, ...forPackers, ...forDocker, ...forHatch];
}
