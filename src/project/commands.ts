import { existsSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../system/files.ts";

/** The commands that a project's own files suggest. Nothing is run to find them. */
export interface ProjectCommands {
  install: string[];
  build: string[];
  test: string[];
}

interface Files {
  has(...names: string[]): boolean;
  read(name: string): string;
}

type Detector = (files: Files) => Partial<ProjectCommands> | undefined;

const when = (condition: unknown, ...commands: string[]): string[] => (condition ? commands : []);

function readManifest(text: string): Record<string, unknown> & { scripts?: Record<string, string> } {
  try {
    return JSON.parse(text.trim()) ?? {};
  } catch {
    return {};
  }
}

const node: Detector = ({ has, read }) => {
  if (!has("package.json")) return undefined;
  const { scripts, packageManager, dependencies, devDependencies, workspaces } = readManifest(read("package.json"));
  const locks = { pnpm: has("pnpm-lock.yaml"), yarn: has("yarn.lock"), bun: has("bun.lock", "bun.lockb") };
  const named = String(packageManager).match(/^(npm|pnpm|yarn|bun)@/)?.[1];
  const manager = named ?? Object.entries(locks).find(([, locked]) => locked)?.[0] ?? "npm";
  const npmInstall = has("package-lock.json", "npm-shrinkwrap.json") ? "npm ci" : "npm install --no-package-lock";
  const needsPackages =
    Object.keys(Object.assign({}, dependencies, devDependencies, workspaces)).length > 0 || locks.pnpm;
  return {
    install: when(needsPackages, manager === "npm" ? npmInstall : `${manager} install`),
    build: when(scripts?.build, `${manager} run build`),
    // `npm init` writes a test script that only fails.
    test: when(
      scripts?.test && !/no test specified/.test(scripts.test),
      manager === "bun" ? "bun run test" : `${manager} test`,
    ),
  };
};

const python: Detector = ({ has, read }) => {
  const requirements = ["requirements.txt", "requirements-dev.txt"].filter((name) => has(name));
  const configs = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "conftest.py", ...requirements];
  if (!has(...configs)) return undefined;
  const usesPytest =
    has("pytest.ini", "conftest.py", "tests/conftest.py") || configs.some((name) => read(name).includes("pytest"));
  const testsFolder = ["tests", "test"].find((name) => has(name));
  const discover = has(`${testsFolder}/__init__.py`) ? "" : ` -s ${testsFolder}`;
  const testWith = (interpreter: string): string[] =>
    when(usesPytest || testsFolder, `${interpreter} -m ${usesPytest ? "pytest" : `unittest discover${discover}`}`);
  if (has("uv.lock")) return { install: ["uv sync"], test: testWith("uv run python") };
  if (has("poetry.lock")) return { install: ["poetry install"], test: testWith("poetry run python") };
  const isPackage = has("setup.py") || /^\[(project|build-system)\]/m.test(read("pyproject.toml"));
  const packages = [...requirements.map((name) => `-r ${name}`), ...when(isPackage, "-e .")];
  if (packages.length === 0) return { test: testWith("python3") };
  // A virtual environment, so that nothing is installed into the person's own Python.
  const pip = `.venv/bin/python -m pip install ${[...packages, ...when(usesPytest, "pytest")].join(" ")}`;
  return { install: ["python3 -m venv .venv", pip], test: testWith(".venv/bin/python") };
};

const cargo: Detector = ({ has }) => (has("Cargo.toml") ? { build: ["cargo build"], test: ["cargo test"] } : undefined);

const go: Detector = ({ has }) => (has("go.mod") ? { build: ["go build ./..."], test: ["go test ./..."] } : undefined);

/** `make install` would install the project itself, so it is never taken. */
function make({ read }: Files): Omit<ProjectCommands, "install"> {
  const rules = ["GNUmakefile", "makefile", "Makefile"].map(read).find(Boolean) ?? "";
  const first = (...targets: string[]): string[] =>
    targets
      .filter((target) => new RegExp(`^${target}\\s*:(?!=)`, "m").test(rules))
      .slice(0, 1)
      .map((target) => `make ${target}`);
  return { build: first("build", "all"), test: first("test", "check") };
}

export function detectCommands(root: string): ProjectCommands {
  const files: Files = {
    has: (...names) => names.some((name) => existsSync(join(root, name))),
    read: (name) => readIfPresent(join(root, name)) ?? "",
  };
  const found = [node, python, cargo, go].flatMap((detector) => detector(files) ?? []);
  const all = (job: keyof ProjectCommands): string[] => found.flatMap((commands) => commands[job] ?? []);
  const orMake = (job: "build" | "test"): string[] => (all(job).length > 0 ? all(job) : make(files)[job]);
  return { install: all("install"), build: orMake("build"), test: orMake("test") };
}
