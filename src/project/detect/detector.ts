import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { ifPresent } from "../../system/files.ts";
import { parse as parseJsonc } from "../../system/jsonc.lib.ts";
import { parse as parseToml } from "../../system/toml.lib.ts";

/** What the files of one language or build tool suggest. */
export interface Suggestion {
  install?: string[];
  build?: string[];
  /** As a person would type them. */
  test?: string[];
  /** The same tests with the flags that make them go on after a failure, where they need any. */
  testToEnd?: string[];
  /** Linters and type checkers that only read. */
  lint?: string[];
}

export type Detector = (files: ProjectFiles) => Suggestion | undefined;

export type Table = Record<string, unknown>;

export const when = (condition: unknown, ...commands: string[]): string[] => (condition ? commands : []);

/** The table at a path of keys. A manifest may hold anything there, and what is no table counts as an empty one. */
export function tableAt(value: unknown, ...keys: string[]): Table {
  if (typeof value !== "object" || value === null) return {};
  const [key, ...rest] = keys;
  return key === undefined ? (value as Table) : tableAt((value as Table)[key], ...rest);
}

const SKIPPED_FOLDER = /^(?:\..*|node_modules|vendor|venv|target|build|dist)$/;

/** Reads a project's files by their paths from its root. */
export class ProjectFiles {
  /** The manifests that were asked for and could not be parsed. */
  readonly unreadable = new Set<string>();

  constructor(private readonly root: string) {}

  has(...paths: string[]): boolean {
    return paths.some((path) => existsSync(join(this.root, path)));
  }

  /** The file's text without a byte order mark, or nothing if there is no such file. */
  read(path: string): string {
    const file = join(this.root, path);
    if (!ifPresent(() => statSync(file))?.isFile()) return "";
    const bytes = readFileSync(file);
    if (bytes.includes(0)) this.unreadable.add(path);
    return new TextDecoder().decode(bytes);
  }

  readJson(path: string): Table {
    const text = this.read(path);
    const errors: Parameters<typeof parseJsonc>[1] = [];
    const value = parseJsonc(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    if (errors.length === 0) return tableAt(value);
    this.unreadable.add(path);
    return {};
  }

  readToml(path: string): Table {
    const text = this.read(path);
    try {
      return text ? tableAt(parseToml(text)) : {};
    } catch {
      this.unreadable.add(path);
      return {};
    }
  }

  /** The paths of the files in `folder`, and up to `depth` folders below it, whose names match. */
  find(folder: string, pattern: RegExp, depth = 0): string[] {
    const entries = ifPresent(() => readdirSync(join(this.root, folder), { withFileTypes: true })) ?? [];
    const paths = entries.flatMap((entry) => {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (!entry.isDirectory()) return pattern.test(entry.name) ? [path] : [];
      return depth > 0 && !SKIPPED_FOLDER.test(entry.name) ? this.find(path, pattern, depth - 1) : [];
    });
    return paths.sort();
  }

  /** How to start a script of the project's. A copy from Windows has lost the permission to run. */
  commandFor(script: string): string {
    return statSync(join(this.root, script)).mode & 0o100 ? `./${script}` : `sh ${script}`;
  }
}
