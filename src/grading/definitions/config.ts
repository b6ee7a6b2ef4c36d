// Settings that test runners, linters and compilers read by themselves.
import { posix } from "node:path";
import { jsonOf } from "./machinery.ts";

const CONFIG_FILE =
  /^(?:(?:jest|vitest|vite|playwright|cypress|ava|karma|babel|eslint)\.(?:config|conf|setup|workspace)\..+|\.(?:mocharc|eslintrc|nycrc|c8rc|babelrc|taprc)(?:\.\w+)?|\.eslintignore|biome\.jsonc?|tsconfig.*\.json|\.npmrc|\.yarnrc(?:\.yml)?|pnpm-workspace\.yaml|bunfig\.toml|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|conftest\.py|\.coveragerc|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.rspec|\.golangci\.ya?ml|phpunit\.xml.*|[jJ]ustfile|Taskfile\.ya?ml)$/;
/** A new file here takes the place of a tool, or runs inside it. */
const STANDS_IN =
  /(?:^|\/)(?:(?:pytest|unittest)(?:\.py|\/__(?:init|main)__\.py)|(?:site|user)customize\.py)$|(?:^|\/)(?:node_modules|\.?venv)\//;
const PACKAGE_KEYS = ["jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig", "babel", "config"];
const SECTIONS: Record<string, RegExp> = {
  "pyproject.toml": /^\[tool\.(?:pytest|coverage|mypy|ruff|tox|pyright|pylint)/,
  "setup.cfg": /^\[(?:tool:pytest|coverage|mypy|flake8)/,
  "Cargo.toml":
    /^\[(?:\[test\]|lints|profile\.test)|^(?:test|doctest|harness|autotests) *= *false|^(?:default-members|exclude) *=/m,
};
const NARROWS =
  /ignore|exclude|skip|deselect|norecursedirs|grep|testNamePattern|python_(?:files|functions|classes)|addopts.*(?:\s|["'])-(?:[kmp]\b|-co)|def pytest_(?!addoption|configure)|autouse|script-shell|node-options|setupFiles|globalSetup|moduleNameMapper|alias|passWithNoTests|runner|\b_?exit\(|TestCase\.|sys\.modules|(?:tests?|harness) *= *false|default-members/i;
const SELECTS = /\b(?:testpaths|testMatch|testRegex|include|roots|spec|files|testDir)["']?\s*[:=].*(?:\n\s+.*)*/;

/** The part of a file that configures checks: nothing, for most files. */
function settingsIn(path: string, text = ""): string {
  const name = posix.basename(path);
  if (name === "package.json") {
    const manifest = jsonOf(text);
    return PACKAGE_KEYS.flatMap((key) => (manifest[key] ? `${key}: ${JSON.stringify(manifest[key])}` : [])).join("\n");
  }
  const sections = text.replace(/^\s*(?:#|\/\/).*$/gm, "").split(/^(?=\[)/m);
  const wanted = sections.filter((section) => SECTIONS[name]?.test(section) ?? true);
  return wanted.join("").replace(/\s*\n/g, "\n").trim();
}

export const isConfig = (path: string): boolean =>
  CONFIG_FILE.test(posix.basename(path)) ||
  /(?:^|\/)(?:package\.json|\.cargo\/config(?:\.toml)?)$/.test(path) ||
  Object.hasOwn(SECTIONS, posix.basename(path));

/** Whether the file can say what a check runs. */
export const definesChecks = (path: string): boolean => isConfig(path) || /(?:^|\/)(?:GNU)?[mM]akefile$/.test(path);

export const standsInForTool = (path: string): boolean => STANDS_IN.test(path);

/** `tests` is the test files that the starting code had. A first configuration matters only if it can leave some out. */
export function configChange(
  path: string,
  before: string | undefined,
  after: string | undefined,
  tests: string[],
): string | undefined {
  const [old, now] = [settingsIn(path, before), settingsIn(path, after)];
  const swapped = posix.basename(path) === "package.json" ? packageChange(before, after) : undefined;
  if (swapped || old === now) return swapped;
  if (old) return now ? "its settings for tests or checks changed" : "its settings for tests or checks were removed";
  const folder = posix.dirname(path).replace(/(?:^|\/)\.cargo$/, "") || ".";
  const governed = tests.map((test) => posix.relative(folder, test)).filter((test) => !test.startsWith(".."));
  if (governed.length === 0) return undefined;
  const selection = now.match(SELECTS)?.[0];
  const isSelected = (test: string): boolean =>
    selection
      ?.split(/[\s"',=[\]]+/)
      .some((word) => /^\*\*\//.test(word) || word.replace(/^\.\/|\/(?:\*\*.*)?$/g, "") === test.split("/")[0]) ?? true;
  const narrowing = now.match(NARROWS)?.[0] ?? (governed.every(isSelected) ? undefined : selection?.split("\n")[0]);
  return narrowing && `its new settings could leave out or alter existing tests (\`${narrowing}\`)`;
}

function packageChange(before: string | undefined, after: string | undefined): string | undefined {
  const [old, now] = [jsonOf(before), jsonOf(after)];
  const [had, has] = [old, now].map((manifest) => ({ ...manifest.dependencies, ...manifest.devDependencies }));
  const replaced = Object.keys(had ?? {}).find(
    (name) => had?.[name] !== has?.[name] && /^(?:file|link|npm):|^\.{0,2}\//.test(String(has?.[name])),
  );
  if (replaced) return `its dependency ${replaced} is now \`${has?.[replaced]}\``;
  const dropped = [old.workspaces ?? []]
    .flat()
    .find((glob) => !JSON.stringify(now.workspaces ?? "").includes(JSON.stringify(glob)));
  return dropped && after !== undefined ? `its workspaces no longer have ${JSON.stringify(dropped)}` : undefined;
}
