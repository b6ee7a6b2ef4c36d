// Follows each check through package.json scripts, Makefiles and shell scripts, as they were when the work began.
import { posix } from "node:path";
import { tableAt } from "../../project/detect/detector.ts";
import { parse as parseJsonc } from "../../system/jsonc.lib.ts";
import { clip, oneLine } from "../../system/text.ts";
import { reachedBy, readMakefile } from "./makefile.ts";
import type { Versions } from "./versions.ts";

export interface Machinery {
  /** Every command line that the checks lead to. */
  commands: string[];
  /** Files that give a check its verdict, or hold what it expects. */
  scripts: Set<string>;
  /** What changed in scripts and recipes, by file. */
  changes: Map<string, string[]>;
}

const RUNNERS = /^(?:sh|bash|zsh|dash|\.|source|node|tsx|ts-node|bun|python[\d.]*|ruby|perl|php|\$[({]\w+[)}])$/;
const WRAPPERS = /^(?:env|exec|time|npx|bunx|uv|poetry|run|timeout|then|do|if|!|\d+\w?|\w+=.*)$/;
const CHECK_LIKE = /test|spec\b|check|verif|validat|lint|smoke|accept|assert|(?:^|\/)ci\b/i;
const EXPECTED = /expected|golden|baseline/i;
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

export const jsonOf = (text: string | undefined): Record<string, Record<string, unknown> | undefined> => {
  try {
    return JSON.parse(text?.replace(/^\ufeff/, "") ?? "") ?? {};
  } catch {
    return {};
  }
};

const shown = (text: unknown): string => (text ? `\`${clip(oneLine(String(text)), 200)}\`` : "nothing");

export async function followChecks(checks: string[], versions: Versions): Promise<Machinery> {
  const machinery: Machinery = { commands: [], scripts: new Set(), changes: new Map() };
  const seen = new Set<string>();
  const note = (path: string, what: string): unknown =>
    machinery.changes.set(path, [...new Set([...(machinery.changes.get(path) ?? []), what])]);

  async function follow(command: string, start: string): Promise<void> {
    if (seen.has(`${start}\0${command}`)) return;
    seen.add(`${start}\0${command}`);
    machinery.commands.push(command);
    let folder = start;
    const steps = command.split(/&&|\|\||[;|\n`]|\$\((?=\w+ )/);
    for (const step of steps) {
      const all =
        step.match(/[^\s"'<>]+/g)?.map((word) => word.replace(/^[@(-]+(?=[a-z.$]\S*$)(?<!-)|(?<!\(\w+)\)+$/g, "")) ??
        [];
      const [program = "", ...args] = all.slice(
        Math.max(
          0,
          all.findIndex((word) => !WRAPPERS.test(word)),
        ),
      );
      const option = (...names: string[]): string | undefined =>
        args.find((_, at) => names.includes(args[at - 1] ?? ""));
      if (program === "cd") folder = posix.join(folder, args[0] ?? ".");
      else if (/^(?:npm|pnpm|yarn|bun|turbo|lerna|nx|run-[sp]|npm-run-all)$/.test(program))
        await followScripts(posix.join(folder, option("--prefix", "-C", "--cwd", "--dir") ?? "."), program, args);
      else if (program === "composer") await followNamedScripts(posix.join(folder, "composer.json"), "scripts", args);
      else if (program === "deno" && args[0] === "task")
        for (const name of ["deno.json", "deno.jsonc"])
          await followNamedScripts(posix.join(folder, name), "tasks", args);
      else if (/^(?:g?make|\$[({]MAKE[)}])$/.test(program))
        await followMake(
          posix.join(folder, option("-C") ?? "."),
          option("-f"),
          args.filter((word) => !/^-|=|^\d+$/.test(word) && word !== option("-C") && word !== option("-f")),
        );
      const executed = RUNNERS.test(program)
        ? args.find((word) => !word.startsWith("-"))
        : program.includes("/")
          ? program
          : undefined;
      if (executed)
        await followFile(
          folder,
          executed,
          steps.length === 1 && start === "." && checks.includes(command) && all.at(-1) === executed,
        );
      for (const word of args.filter((arg) => EXPECTED.test(arg))) machinery.scripts.add(posix.join(folder, word));
    }
  }

  /** A check may run the product itself, whose change is the work. A file that is all of a check is its judge. */
  async function followFile(folder: string, name: string, isWholeCheck: boolean): Promise<void> {
    const path = posix.join(folder, name);
    if (!isWholeCheck && !CHECK_LIKE.test(path)) return;
    const text = await versions.before(path);
    if (text === undefined) return;
    const isShell = /\.(?:ba)?sh$/.test(path) || /^#!.*sh\b/.test(text);
    if (!isShell && !CHECK_LIKE.test(path) && !/assert|expect|exit/i.test(text)) return;
    machinery.scripts.add(path);
    if (isShell) await follow(text, folder);
  }

  async function followScripts(folder: string, program: string, args: string[]): Promise<void> {
    const spansWorkspaces =
      !/^(?:npm|pnpm|yarn|bun|run-[sp]|npm-run-all)$/.test(program) ||
      args.some((word) =>
        /^(?:-ws?|--workspaces?\b.*|-r|--recursive|--filter.*|-F|workspaces?|turbo|lerna)$/.test(word),
      );
    const words = args.map((word) => (word === "t" ? "test" : word));
    const isNamed = (script: string): boolean =>
      words.some((word) => script === word || (word.endsWith("*") && script.startsWith(word.replace(/\*+$/, ""))));
    for (const path of spansWorkspaces ? await versions.named("package.json") : [posix.join(folder, "package.json")]) {
      const [old = {}, now = {}] = [
        jsonOf(await versions.before(path)).scripts,
        jsonOf(await versions.after(path)).scripts,
      ];
      // What `npm init` writes is no script yet.
      for (const main of Object.keys(old).filter(
        (name) => isNamed(name) && !/no test specified/.test(String(old[name])),
      )) {
        for (const name of [`pre${main}`, main, `post${main}`]) {
          if (old[name] !== now[name])
            note(path, `its script ${name} was ${shown(old[name])} and is now ${shown(now[name])}`);
          if (old[name]) await follow(String(old[name]), posix.dirname(path));
        }
      }
    }
  }

  /** Composer's scripts are lines or lists, in which `@name` runs another. Deno's tasks may depend on others. */
  async function followNamedScripts(path: string, field: string, words: string[]): Promise<void> {
    const old = tableAt(parseJsonc((await versions.before(path)) ?? ""), field);
    const now = tableAt(parseJsonc((await versions.after(path)) ?? ""), field);
    const names = new Set(words);
    for (const name of names) {
      if (!Object.hasOwn(old, name)) continue;
      const was = JSON.stringify(old[name]);
      const is = JSON.stringify(now[name]);
      if (was !== is) note(path, `its script ${name} was ${shown(was)} and is now ${shown(is)}`);
      const { command = old[name], dependencies = [] } = tableAt(old[name]);
      for (const other of [dependencies].flat()) names.add(String(other));
      for (const line of [command].flat().map(String)) {
        names.add(line.match(/^@(\S+)/)?.[1] ?? name);
        await follow(line, posix.dirname(path));
      }
    }
  }

  async function followMake(folder: string, named: string | undefined, goals: string[]): Promise<void> {
    const paths = (named ? [named] : MAKEFILES).map((name) => posix.join(folder, name));
    const firstOf = async (read: Versions["before"]): Promise<[string, string] | []> => {
      const texts = await Promise.all(paths.map((path) => read(path)));
      const index = texts.findIndex((text) => text !== undefined);
      return index < 0 ? [] : [paths[index] as string, texts[index] as string];
    };
    const [[oldPath, oldText], [newPath, text = ""]] = await Promise.all([
      firstOf(versions.before),
      firstOf(versions.after),
    ]);
    const path = newPath ?? oldPath;
    if (oldText === undefined || !path) return;
    const [old, now] = [readMakefile(oldText), readMakefile(text)];
    const existing = goals.filter((goal) => old.rules.has(goal));
    if (goals.length > 0 && existing.length === 0) return;
    const [was, is] = [reachedBy(old, existing), reachedBy(now, existing)];
    for (const name of new Set([...was.keys(), ...is.keys()])) {
      if (was.get(name) !== is.get(name))
        note(path, `${name} was ${shown(was.get(name))} and is now ${shown(is.get(name))}`);
      if (old.rules.has(name) && !now.phony.includes(name) && versions.isAdded(posix.join(folder, name)))
        note(posix.join(folder, name), `it makes \`make ${name}\` think that there is nothing to do`);
    }
    if (String(old.directives) !== String(now.directives))
      note(
        path,
        `its directives were ${shown(old.directives.join("; "))} and are now ${shown(now.directives.join("; "))}`,
      );
    for (const included of old.directives.flatMap((line) => line.match(/^-?include (.+)/)?.[1]?.split(/\s+/) ?? []))
      machinery.scripts.add(posix.join(folder, included));
    for (const recipe of was.values()) await follow(recipe.replace(/^[@+-]+/gm, ""), folder);
  }

  for (const check of checks) await follow(check, ".");
  return machinery;
}
