import fc from "fast-check";
import { expect, test } from "vitest";
import { followChecks } from "../../src/grading/definitions/machinery.ts";
import { detectCommands, findUnreadableManifests } from "../../src/project/commands.ts";
import { configure, doTask } from "../support/evaluator.ts";
import { createProject, createSandbox, writeFiles } from "../support/sandbox.ts";

const manifest = (rest = {}) => JSON.stringify({ scripts: { test: "vitest" }, dependencies: { a: "1" }, ...rest });
const VENV = "python3 -m venv .venv";
const PIP = ".venv/bin/python -m pip install";
const PYTEST = "python -m pytest --continue-on-collection-errors";
const PROJECT = '[project]\nname = "p"\n';
const CTEST = "cmake --build build && ctest --test-dir build --output-on-failure";

function folderWith(files) {
  const folder = createSandbox().env.TMPDIR;
  writeFiles(folder, files);
  return folder;
}

const PROJECTS = [
  [{ "package.json": manifest(), "package-lock.json": "" }, ["npm ci"], ["npm test"]],
  [{ "package.json": manifest() }, ["npm install --no-package-lock"], ["npm test"]],
  [{ "package.json": manifest(), "pnpm-lock.yaml": "" }, ["pnpm install"], ["pnpm test"]],
  [{ "package.json": manifest({ packageManager: "yarn@4.0.0" }) }, ["yarn install"], ["yarn test"]],
  [{ "package.json": manifest(), "bun.lock": "" }, ["bun install"], ["bun run test"]],
  [{ "package.json": '{"scripts": {"test": "echo \\"Error: no test specified\\" && exit 1"}}' }, [], []],
  [{ "package.json": "{ broken" }, [], []],
  [
    { "package.json": '{"scripts": {"pretest": "tsc", "test": "pnpm -r test"}}', "pnpm-workspace.yaml": "" },
    ["pnpm install"],
    ["pnpm run pretest", "pnpm -r --no-bail run test"],
  ],
  [{ "package.json": '{"scripts": {"test": "turbo run test"}}' }, [], ["npx turbo run test --continue"]],
  [{ "deno.jsonc": '// Tasks\n{"tasks": {"test": {"command": "deno test -A"},}}' }, [], ["deno task test"]],
  [{ "deno.json": "{}", "src/a_test.ts": "" }, [], ["deno test --allow-all"]],
  [{ "deno.json": "{}", "a.test.ts": "", "package.json": '{"scripts": {"test": "jest"}}' }, [], ["npm test"]],
  [{ "pyproject.toml": "[tool.pytest]", "uv.lock": "" }, ["uv sync"], [`uv run ${PYTEST}`]],
  [
    { "pyproject.toml": '[dependency-groups]\ndocs = ["sphinx"]\ntests = ["pytest"]\n', "uv.lock": "" },
    ["uv sync --group tests"],
    [`uv run ${PYTEST}`],
  ],
  [
    { "pyproject.toml": '[tool.poetry.group.test.dependencies]\npytest = "*"\n' },
    ["poetry install --with test"],
    [`poetry run ${PYTEST}`],
  ],
  [{ "requirements.txt": "flask\npytest" }, [VENV, `${PIP} -r requirements.txt pytest`], [`.venv/bin/${PYTEST}`]],
  [{ "requirements/test.txt": "pytest" }, [VENV, `${PIP} -r requirements/test.txt pytest`], [`.venv/bin/${PYTEST}`]],
  [
    { "pyproject.toml": `${PROJECT}[project.optional-dependencies]\ndev = ["ruff"]\ntests = ["pytest"]\n` },
    [VENV, `${PIP} -e '.[tests]' pytest`],
    [`.venv/bin/${PYTEST}`],
  ],
  [
    { "pyproject.toml": `${PROJECT}[dependency-groups]\ndev = ["pytest"]\n` },
    [VENV, `${PIP} 'pip>=25.1'`, `${PIP} -e . --group dev pytest`],
    [`.venv/bin/${PYTEST}`],
  ],
  [
    { "setup.py": "", "setup.cfg": "[options.extras_require]\ntesting =\n  pytest\n[aliases]\ntest = pytest\n" },
    [VENV, `${PIP} -e '.[testing]' pytest`],
    [`.venv/bin/${PYTEST}`],
  ],
  [
    { "setup.py": "setup(extras_require={'test': ['mock']})", "tests/test_a.py": "", "tests/__init__.py": "" },
    [VENV, `${PIP} -e '.[test]'`],
    [".venv/bin/python -m unittest discover"],
  ],
  [
    { "setup.py": "", "tox.ini": "[testenv]\ndeps = pytest\n" },
    [VENV, `${PIP} tox`, ".venv/bin/python -m tox -e py --notest"],
    [".venv/bin/python -m tox -e py"],
  ],
  [{ "pytest.ini": "[pytest]\naddopts = -q -x\n" }, [], [`${PYTEST.replace("python", "python3")} --maxfail=0`]],
  [{ "setup.cfg": "", "tests/test_a.py": "" }, [], ["python3 -m unittest discover -s tests"]],
  [{ "pyproject.toml": "[tool.ruff]\n", "tests/a.test.js": "" }, [], []],
  [{ "Cargo.toml": "", "go.mod": "" }, [], ["cargo test --no-fail-fast", "go test ./..."]],
  [
    { "Cargo.toml": '[package]\nname = "a"\n[workspace]\nmembers = ["b"]\n' },
    [],
    ["cargo test --workspace --no-fail-fast"],
  ],
  [{ "CMakeLists.txt": "include(CTest)\n", Makefile: "test:\n\t./demo\n" }, [], [`cmake -S . -B build && ${CTEST}`]],
  [
    { "CMakeLists.txt": 'option(A_BUILD_TESTS "Tests" OFF)\nif(A_BUILD_TESTS)\n  ENABLE_TESTING()\nendif()\n' },
    [],
    [`cmake -S . -B build -DA_BUILD_TESTS=ON && ${CTEST}`],
  ],
  [{ "CMakeLists.txt": "# enable_testing()\n" }, [], []],
  [{ "pom.xml": "", "build.gradle": "" }, [], ["mvn test --batch-mode --fail-at-end"]],
  [{ "pom.xml": "", mvnw: "not executable" }, [], ["sh mvnw test --batch-mode --fail-at-end"]],
  [{ "settings.gradle.kts": "", gradlew: "#!/bin/sh" }, [], ["./gradlew test --continue --no-daemon"]],
  [{ "My App.sln": '"A.Tests", "test\\A.Tests.csproj"', "A.csproj": "" }, [], ["dotnet test 'My App.sln'"]],
  [{ "A.csproj": '<Project Sdk="Microsoft.NET.Sdk" />' }, [], []],
  [{ Gemfile: "", ".rspec": "" }, ["bundle install"], ["bundle exec rspec"]],
  [{ Gemfile: "", Rakefile: "Rake::TestTask.new" }, ["bundle install"], ["bundle exec rake test"]],
  [{ Gemfile: "gem 'jekyll'" }, [], []],
  [{ "composer.json": "{}", "phpunit.xml.dist": "" }, ["composer install --no-interaction"], ["vendor/bin/phpunit"]],
  [
    { "composer.json": '{"scripts": {"lint": "pint", "phpstan": "phpstan", "test": ["phpunit"]}}' },
    ["composer install --no-interaction"],
    ["composer run-script phpstan", "composer run-script test"],
  ],
  [{ Makefile: "test := 1\ncheck: all\n\ttrue\ninstall:\n\tcp a /usr/bin\n" }, [], ["make -k check"]],
  [{ "README.md": "", "package.json/is-a-folder": "" }, [], []],
];

test.each(PROJECTS)("%j is installed with %j and checked with %j", (files, install, checks) => {
  expect(detectCommands(folderWith(files))).toMatchObject({ install, checks });
  const fromWindows = Object.entries(files).map(([path, text]) => [
    path,
    text.startsWith("#!") ? text : `\ufeff${text.replaceAll("\n", "\r\n")}`,
  ]);
  expect(detectCommands(folderWith(Object.fromEntries(fromWindows)))).toMatchObject({ install, checks });
});

test.each([
  [{ test: "jest", lint: "eslint .", typecheck: "tsc" }, ["run lint", "run typecheck", "test"]],
  [{ test: "jest", lint: "eslint . --fix", typecheck: "tsc -w" }, ["test"]],
  [{ test: "jest", lint: "biome check --write", "lint:check": "biome check" }, ["run lint:check", "test"]],
  [{ test: "jest", lint: "run-s lint:*", "lint:js": "eslint .", "lint:style": "prettier -w ." }, ["test"]],
  [{ test: "jest", lint: "eslint .", prelint: "prettier --write ." }, ["test"]],
  [{ test: "jest", lint: "vue-cli-service lint" }, ["test"]],
  [{ test: "jest", lint: "vue-cli-service lint --no-fix" }, ["run lint", "test"]],
  [{ test: "pnpm lint && vitest", lint: "eslint ." }, ["test"]],
  [{ test: "jest", pretest: "npm run -s lint", lint: "eslint ." }, ["test"]],
  [{ test: "xo && ava", lint: "xo" }, ["test"]],
  [{ test: 'concurrently "npm:test:*"', "test:types": "tsc", "test:unit": "jest" }, ["test"]],
  [{ test: "jest", lint: "eslint . && npm run typecheck", typecheck: "tsc" }, ["run lint", "test"]],
  [{ test: "jest", lint: "tsc", typecheck: "tsc" }, ["run typecheck", "test"]],
  [{ test: "jest --watchAll", "test:ci": "jest" }, ["run test:ci"]],
  [{ test: "ng test --watch=false" }, ["test"]],
  [{ test: "jest", types: "tsc --noEmit", tsc: "tsc" }, ["run types", "test"]],
  [{ lint: "eslint ." }, ["run lint"]],
])("of the scripts %j, the checks are %j", (scripts, checks) => {
  const folder = folderWith({ "package.json": JSON.stringify({ scripts }) });
  expect(detectCommands(folder).checks).toEqual(checks.map((words) => `npm ${words}`));
});

test("whatever a manifest holds, only known words get into a command", () => {
  const folder = folderWith({});
  const scripts = fc.dictionary(fc.oneof(fc.constantFrom("test", "lint", "tsc", "build"), fc.string()), fc.jsonValue());
  const manifests = fc.oneof(fc.jsonValue(), fc.record({ scripts, tasks: scripts, packageManager: fc.jsonValue() }));
  fc.assert(
    fc.property(manifests, (value) => {
      for (const name of ["package.json", "deno.json", "composer.json"])
        writeFiles(folder, { [name]: JSON.stringify(value) });
      for (const command of Object.values(detectCommands(folder)).flat())
        expect(command).toMatch(/^(?:npm|deno|composer) (?:run |task |run-script )?(?:test|lint|tsc|build|install.*)$/);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test("a manifest that cannot be read is named", () => {
  const files = { "pyproject.toml": "[project", "requirements.txt": Buffer.from("\ufeffpytest", "utf16le") };
  expect(findUnreadableManifests(folderWith(files))).toEqual(["pyproject.toml", "requirements.txt"]);
});

test("init says that it found no tests, and why, until the person sets the checks", async () => {
  const project = await createProject({ files: { "package.json": "{ broken" }, init: false });
  expect(await project.ok("init")).toMatch(/package.json is malformed.*No test command was found/s);
  await project.ok("config", "checks", "[]");
  expect(await project.ok("init")).not.toContain("No test command");

  const linted = await createProject({ files: { "package.json": '{"scripts": {"lint": "eslint"}}' }, init: false });
  expect(await linted.ok("init")).toContain(`agentstate config checks '["npm run lint","COMMAND"]'`);
});

test("an empty install list installs nothing, and an edit to it waits for approval like any other", async () => {
  const files = { "package.json": '{"dependencies": {"dep": "file:dep"}}', "dep/package.json": "{}" };
  const project = await createProject({ files });
  await project.ok("config", "install", "[]");
  await project.ok("init");
  expect((await project.run("doctor", "--checks")).stderr).not.toContain("install:");

  await project.ok("config", "install", "--unset");
  await doTask(project, { work: "" }, "--check", "test -e work");
  configure(project, "install: []");
  expect(await project.ok("review")).toContain("install");
});

test("doctor --checks says how many tests ran", async () => {
  const suite = 'const { test } = require("node:test"); test("a", () => {}); test("b", () => {}); test.skip("c");';
  const files = { "package.json": '{"scripts": {"test": "node --test"}}', "a.test.js": suite };
  const project = await createProject({ files });
  expect((await project.run("doctor", "--checks")).stdout).toContain("2 tests ran, and 1 skipped.");
  project.write({ "a.test.js": null });
  expect((await project.run("doctor", "--checks")).stdout).toContain("`npm test` ran nothing");
});

test.each([
  ["composer.json", { "composer.json": '{"scripts": {"test": ["@unit"], "unit": "SUITE"}}' }],
  ["deno.jsonc", { "deno.jsonc": '// Tasks\n{"tasks": {"test": "deno task unit", "unit": {"command": "SUITE"}}}' }],
  ["Makefile", { Makefile: "test:\n\tSUITE\n" }],
  ...["pnpm", "bun"].map((manager) => [
    "app/package.json",
    {
      "package.json": `{"packageManager": "${manager}@1.0.0", "scripts": {"test": "turbo test"}}`,
      "app/package.json": '{"scripts": {"test": "SUITE"}}',
    },
  ]),
])("weakening %s is seen through the check that was proposed", async (path, files) => {
  const { changes } = await followChecks(detectCommands(folderWith(files)).checks, {
    before: async (name) => files[name],
    after: async (name) => files[name]?.replace("SUITE", "true"),
    isAdded: () => false,
    named: () => Object.keys(files),
  });
  expect([...changes.keys()]).toEqual([path]);
});
