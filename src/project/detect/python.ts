import { type ProjectFiles, type Suggestion, type Table, tableAt, when } from "./detector.ts";

const TEST_NAMES = ["test", "tests", "testing"];
const DEVELOPMENT_NAMES = ["dev", "develop", "development"];
const CONFIGS = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "tox.toml", "pytest.ini", "conftest.py"];

/** What a project says that its tests need, beyond what it needs to run. */
interface TestNeeds {
  extras: string[];
  groups: string[];
  requirementFiles: string[];
}

const listRequirementFiles = (name: string): string[] => [
  `requirements-${name}.txt`,
  `requirements_${name}.txt`,
  `${name}-requirements.txt`,
  `${name}_requirements.txt`,
  `requirements/${name}.txt`,
  `${name}/requirements.txt`,
];

function listExtras(files: ProjectFiles, pyproject: Table): string[] {
  const inSetupCfg = files.read("setup.cfg").match(/^\[options\.extras_require\]([\s\S]*?)(?=^\[|$(?![\s\S]))/m)?.[1];
  const inSetupPy = files.read("setup.py").match(/extras_require\s*=([\s\S]*)/i)?.[1];
  return [
    ...Object.keys(tableAt(pyproject, "project", "optional-dependencies")),
    ...Object.keys(tableAt(pyproject, "tool", "poetry", "extras")),
    ...Object.keys(tableAt(pyproject, "tool", "setuptools", "dynamic", "optional-dependencies")),
    ...(inSetupCfg?.match(/^[\w-]+(?=\s*[=:])/gm) ?? []),
    ...(inSetupPy?.match(/(?<=["'])[\w-]+(?=["']\s*:)/g) ?? []),
  ];
}

/** Those for development often bring in far more, so they are taken only where none is named for the tests. */
function findTestNeeds(files: ProjectFiles, pyproject: Table): TestNeeds | undefined {
  const extras = listExtras(files, pyproject);
  const groups = Object.keys({
    ...tableAt(pyproject, "dependency-groups"),
    ...tableAt(pyproject, "tool", "poetry", "group"),
  });
  return [TEST_NAMES, DEVELOPMENT_NAMES]
    .map((names) => ({
      extras: names.filter((name) => extras.includes(name)),
      groups: names.filter((name) => groups.includes(name)),
      requirementFiles: names.flatMap(listRequirementFiles).filter((path) => files.has(path)),
    }))
    .find((needs) => Object.values(needs).flat().length > 0);
}

/** `configs` is the text of all the files that could name the test runner. */
function findTests(files: ProjectFiles, configs: string, python: string): Pick<Suggestion, "test" | "testToEnd"> {
  if (configs.includes("pytest") || files.has("pytest.ini", "conftest.py", "tests/conftest.py", "test/conftest.py")) {
    const stopsEarly = /addopts\s*=\s*(?:\[[^\]]*|.*)(?:(?<=[\s"'=])-x\b|--exitfirst|--maxfail)/.test(configs);
    const flags = ["--continue-on-collection-errors", ...when(stopsEarly, "--maxfail=0")];
    return { test: [`${python} -m pytest`], testToEnd: [`${python} -m pytest ${flags.join(" ")}`] };
  }
  if (files.read("manage.py").includes("django")) return { test: [`${python} manage.py test`] };
  const folder = ["tests", "test", ""].find((name) => files.find(name, /^test.*\.py$/, name ? 2 : 0).length > 0);
  if (folder === undefined) return {};
  const start = folder === "" || files.has(`${folder}/__init__.py`) ? "" : ` -s ${folder}`;
  return { test: [`${python} -m unittest discover${start}`] };
}

const withFlag = (flag: string, values: string[] = []): string[] => values.map((value) => `${flag} ${value}`);

export function detectPython(files: ProjectFiles): Suggestion | undefined {
  const pyproject = files.readToml("pyproject.toml");
  const needs = findTestNeeds(files, pyproject);
  const requirementFiles = [
    ...when(files.has("requirements.txt"), "requirements.txt"),
    ...(needs?.requirementFiles ?? []),
  ];
  if (!files.has(...CONFIGS, ...requirementFiles)) return undefined;
  const configs = [...CONFIGS, ...requirementFiles].map((path) => files.read(path)).join("\n");

  if (files.has("uv.lock")) {
    const install = ["uv sync", ...withFlag("--extra", needs?.extras), ...withFlag("--group", needs?.groups)];
    return { install: [install.join(" ")], ...findTests(files, configs, "uv run python") };
  }
  if (files.has("poetry.lock") || "poetry" in tableAt(pyproject, "tool")) {
    const install = ["poetry install", ...withFlag("--extras", needs?.extras), ...withFlag("--with", needs?.groups)];
    return { install: [install.join(" ")], ...findTests(files, configs, "poetry run python") };
  }

  // A virtual environment, so that nothing is installed into the person's own Python.
  const systemPython = process.platform === "win32" ? "python" : "python3";
  const python = process.platform === "win32" ? ".venv/Scripts/python" : ".venv/bin/python";
  const makeVenv = `${systemPython} -m venv .venv`;
  const pip = `${python} -m pip install`;

  // Tox is slower, as it builds the package for each run. It is used where it alone knows what the tests need.
  const hasTox = /^\[testenv\]/m.test(configs) || files.has("tox.toml") || "tox" in tableAt(pyproject, "tool");
  if (hasTox && !needs) {
    const tox = `${python} -m tox -e py`;
    return { install: [makeVenv, `${pip} tox`, `${tox} --notest`], test: [tox] };
  }

  const isPackage = files.has("setup.py") || "project" in pyproject || "build-system" in pyproject;
  const editable = needs?.extras.length ? `-e '.[${needs.extras.join(",")}]'` : "-e .";
  const packages = [
    ...withFlag("-r", requirementFiles),
    ...when(isPackage, editable),
    ...withFlag("--group", needs?.groups),
  ];
  if (packages.length === 0) return findTests(files, configs, systemPython);
  const tests = findTests(files, configs, python);
  const runner = when(tests.test?.[0]?.endsWith("pytest"), "pytest");
  const upgradePip = when(needs?.groups.length, `${pip} 'pip>=25.1'`);
  return { install: [makeVenv, ...upgradePip, [pip, ...packages, ...runner].join(" ")], ...tests };
}
